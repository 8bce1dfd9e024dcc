"""The models and judges of one command."""

import asyncio
import re
from collections.abc import Sequence

from offscript.api.options import Options
from offscript.errors import InputError
from offscript.judges import Judge, LlmJudge, LocalJudge
from offscript.models import Model, ModelSource, Traffic, open_model
from offscript.runs import Journal, JournalledModel
from offscript.suites import Job


class Cast:
    """Everything is checked on creation, before a folder is made or a call is paid for."""

    def __init__(self, jobs: Sequence[Job], options: Options, traffic: Traffic) -> None:
        self._options, self._traffic = options, traffic
        self._opened: dict[str, Model] = {}
        self.agents: list[Model] = []
        self.judges: list[Model | LocalJudge] = []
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
        if any(job.needs_judges for job in jobs):
            self.judges = [
                LocalJudge(traffic)
                if source == "local"
                else self._open(source, options.judge_version, options.judge_api_key_env)
                for source in dict.fromkeys(options.judge or ["local"])
            ]
        for group in (self.agents, self.judges):
            if len({each.name for each in group}) < len(group):
                raise InputError("two models have the same name, so their results would merge.")

    def _open(self, source: ModelSource, version: str | None, key_variable: str | None) -> Model:
        if key_variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", key_variable):
            raise InputError("--api-key-env takes a variable's name, such as MY_KEY, not the key.")
        model = open_model(source, self._traffic, version=version, key_variable=key_variable)
        if not self._options.dry_run:
            model.preflight()
        # A model in two roles is loaded once, and what its server refuses is learnt once.
        return self._opened.setdefault(f"{model.name} {model.fingerprint} {key_variable}", model)

    def journalled(self, journal: Journal) -> tuple[list[Model], list[Judge]]:
        def in_role(model: Model, role: str) -> Model:
            sampling = self._options.sampling(role)
            return JournalledModel(
                model, journal, role=role, seed=self._options.seed, sampling=sampling
            )

        agents = [in_role(model, "agent") for model in self.agents]
        judges: list[Judge] = [
            each.journalled(journal)
            if isinstance(each, LocalJudge)
            else LlmJudge(in_role(each, "judge"))
            for each in self.judges
        ]
        return agents, judges

    async def close(self) -> None:
        local = [each for each in self.judges if isinstance(each, LocalJudge)]
        await asyncio.gather(
            *(m.close() for m in self._opened.values()), *(j.close() for j in local)
        )
