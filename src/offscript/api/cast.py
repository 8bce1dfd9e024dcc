"""The models and judges of one command."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from offscript.api.options import Options
from offscript.errors import InputError
from offscript.judges import Judge, LlmJudge, LocalJudge
from offscript.models import Model, ModelSource, Traffic, open_model
from offscript.models.built_in import BuiltIn
from offscript.runs import Journal, JournalledModel
from offscript.suites import Job


class Cast:
    """Everything is checked on creation, before a folder is made or a call is paid for."""

    def __init__(self, jobs: Sequence[Job], options: Options, traffic: Traffic) -> None:
        self._options, self._traffic = options, traffic
        self._opened: dict[str, Model] = {}
        self.agents: list[Model] = []
        self._local: LocalJudge | None = None
        self.judges: list[Model | LocalJudge] = []
        self.writer: Model | LocalJudge | None = None
        self.partner: Model | None = None
        self._control: Model | None = None
        if options.control_model is not None and not options.persona_built_in:
            raise InputError("--control-model goes with --persona-built-in. Add that.")
        if any(job.needs_agents for job in jobs):
            if not options.model:
                raise InputError(
                    "name the model to test with --model, such as "
                    "hf:HuggingFaceTB/SmolLM2-360M-Instruct, openai:NAME or py:bot.py:reply."
                )
            self.agents = [
                self._open(source, options.model_version, options.api_key_env)
                for source in dict.fromkeys(options.model)
            ]
            if options.control_model is not None:
                self._control = self._open(
                    options.control_model, options.model_version, options.api_key_env
                )
        if options.partner is not None:
            if options.partner == "local" or not any(job.takes_partner for job in jobs):
                raise InputError("--partner names an LLM that plays the user in the drift suite.")
            self.partner = self._open(
                options.partner, options.judge_version, options.judge_api_key_env
            )
        if any(job.needs_judges for job in jobs):
            self.judges = [self._helper(each) for each in dict.fromkeys(options.judge or ["local"])]
        if any(job.needs_writer for job in jobs):
            first_llm = next((each for each in self.judges if isinstance(each, Model)), None)
            given = options.writer
            self.writer = (
                first_llm if given is None and first_llm else self._helper(given or "local")
            )
        elif any(job.takes_writer for job in jobs) and options.writer not in (None, "local"):
            self.writer = self._helper(options.writer or "")
        for group in (self.agents, self.judges):
            if len({each.name for each in group}) < len(group):
                raise InputError("two models have the same name, so their results would merge.")

    def _helper(self, source: ModelSource) -> Model | LocalJudge:
        if source != "local":
            return self._open(source, self._options.judge_version, self._options.judge_api_key_env)
        self._local = self._local or LocalJudge(self._traffic)
        return self._local

    def judging_themselves(self) -> list[str]:
        judges = {model_name(judge.name) for judge in self.judges}
        return [agent.name for agent in self.agents if model_name(agent.name) in judges]

    def _open(self, source: ModelSource, version: str | None, key_variable: str | None) -> Model:
        if key_variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", key_variable):
            raise InputError("--api-key-env takes a variable's name, such as MY_KEY, not the key.")
        model = open_model(source, self._traffic, version=version, key_variable=key_variable)
        if not self._options.dry_run:
            model.preflight()
        # A model in two roles is loaded once, and what its server refuses is learnt once.
        return self._opened.setdefault(f"{model.name} {model.fingerprint} {key_variable}", model)

    def journalled(self, journal: Journal) -> dict[str, Any]:
        """The fields of a `Bench` that say who takes part."""

        def in_role(model: Model, role: str) -> Model:
            # Runs with different seeds must still face the same questions.
            seed = 0 if role == "writer" else self._options.seed
            sampling = self._options.sampling(role)
            return JournalledModel(model, journal, role=role, seed=seed, sampling=sampling)

        agents = [in_role(model, "agent") for model in self.agents]
        controlled = not self._options.no_controls
        if self._options.persona_built_in:
            control = self._control and in_role(self._control, "agent")
            agents = [BuiltIn(agent, control) for agent in agents]
            controlled = controlled and control is not None
        judges: list[Judge] = [
            LlmJudge(in_role(each, "judge")) if isinstance(each, Model) else each
            for each in self.judges
        ]
        if self._local is not None:
            self._local.instruments.use(
                journal, "judge" if self._local in self.judges else "writer"
            )
        writer = in_role(self.writer, "writer") if isinstance(self.writer, Model) else self.writer
        return {
            "agents": agents,
            "judges": judges,
            "writer": writer,
            "partner": self.partner and in_role(self.partner, "partner"),
            "built_in": self._options.persona_built_in,
            "conditions": ("persona", "no_persona") if controlled else ("persona",),
        }

    async def close(self) -> None:
        local = [self._local.instruments.close()] if self._local else []
        await asyncio.gather(*(model.close() for model in self._opened.values()), *local)


def model_name(spec: str) -> str:
    """A spec without its back end and its server."""
    return re.split("@https?:", spec)[0].partition(":")[2]
