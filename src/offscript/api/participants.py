"""The models and judges that take part in one command."""

import asyncio
import contextlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from offscript.api.keys import KEY_OPTIONS, Keys
from offscript.api.options import (
    OF_ANY_HELPER,
    OF_THE_JUDGE,
    OF_THE_MODEL,
    OF_THE_PARTNER,
    OF_THE_WRITER,
    Options,
)
from offscript.errors import InputError
from offscript.inputs.settings import listed
from offscript.judges import Judge, LlmJudge, LocalJudge
from offscript.judges.custom import CustomJudge
from offscript.models import Dispatcher, Model, ModelSource, open_model
from offscript.models.built_in import BuiltIn
from offscript.models.calls import digest
from offscript.models.function import FunctionModel, UserCode, load_named
from offscript.models.servers.base import ServerModel
from offscript.models.specs import refuse_secrets
from offscript.runs import Condition, Journal, JournalledModel
from offscript.runs.memory import MemoryJournal
from offscript.suites.jobs import Needs


class Participants:
    """Everything is checked on creation, before a folder is made or a call is paid for.

    `from_file` are the options that only a study file gave.
    """

    def __init__(
        self,
        jobs: Sequence[Needs],
        options: Options,
        dispatcher: Dispatcher,
        from_file: Collection[str] = (),
    ) -> None:
        self._options, self._dispatcher, self._from_file = options, dispatcher, from_file
        self._not_imported: list[str] = []
        for source in (s for option in KEY_OPTIONS for s in listed(getattr(options, option))):
            if isinstance(source, str):  # The study file holds it, even if its role takes no part.
                refuse_secrets(source)
        self._home = Path.cwd()  # The user's bot may move to another folder, even as it loads.
        self._keys = Keys(options, from_file)
        self._opened: dict[str, Model] = {}
        self.agents: list[Model] = []
        self._local: LocalJudge | None = None
        self.judges: list[Model | Judge] = []
        self.writer: Model | LocalJudge | None = None
        self.partner: Model | None = None
        self._control: Model | None = None
        if options.control_model is not None and not options.persona_built_in:
            raise InputError("--control-model goes with --persona-built-in. Add that.")
        if any(job.needs_agents for job in jobs):
            self._open_agents()
        if any(job.needs_judges for job in jobs):
            self.judges = [self._judge(each) for each in _each_once(options.judge or ["local"])]
        if options.partner is not None:
            if options.partner == "local" or not any(job.takes_partner for job in jobs):
                raise InputError("--partner names an LLM that plays the user in a suite of chats.")
            self.partner = self._open(options.partner, "partner")
        if any(job.needs_writer for job in jobs):
            first_llm = next((each for each in self.judges if isinstance(each, Model)), None)
            given = options.writer
            self.writer = (
                first_llm
                if given is None and first_llm
                else self._helper(given or "local", "writer")
            )
        elif any(job.takes_writer for job in jobs) and options.has_writer:
            self.writer = self._helper(options.writer or "", "writer")
        self._takes_writer = any(job.needs_writer or job.takes_writer for job in jobs)
        for group in (self.agents, self.judges):
            if len({each.name for each in group}) < len(group):
                raise InputError("two models have the same name, so their results would merge.")

    def _open_agents(self) -> None:
        options = self._options
        if not options.model:
            raise InputError(
                "name the model to test with --model, such as "
                "hf:HuggingFaceTB/SmolLM2-360M-Instruct, openai:NAME or py:bot.py:reply."
            )
        self.agents = [self._open(source, "model") for source in _each_once(options.model)]
        if options.control_model is not None:
            self._control = self._open(options.control_model, "control_model")

    def _judge(self, source: ModelSource | Judge) -> Model | Judge:
        if isinstance(source, Judge):
            return self._custom(UserCode(source, None))
        if named := self._load(source, "judge"):
            is_a_judge = isinstance(named.value, Judge)
            return self._custom(named) if is_a_judge else self._open(source, "judge", named)
        return self._helper(source, "judge")

    def _custom(self, named: UserCode) -> Judge:
        return CustomJudge(named, self._dispatcher, self._options.judge_version)

    def _load(self, source: ModelSource, option: str) -> UserCode | None:
        """Returns what a `py:` spec names. A dry run imports no code that only a file named."""
        if not (isinstance(source, str) and source.strip().lower().startswith("py:")):
            return None
        run_it = not (self._options.dry_run and option in self._from_file)
        if not run_it:
            self._not_imported.append(source.strip())
        with self._at_home():
            return load_named(source.strip(), run_it=run_it)

    def _helper(self, source: ModelSource, option: str) -> Model | LocalJudge:
        if source != "local":
            return self._open(source, option)
        self._local = self._local or LocalJudge(self._dispatcher)
        return self._local

    def _open(self, source: ModelSource, option: str, named: UserCode | None = None) -> Model:
        is_tested = option in ("model", "control_model")
        version = self._options.model_version if is_tested else self._options.judge_version
        named = named or self._load(source, option)
        with self._at_home():
            model = open_model(source, self._dispatcher, version=version, named=named)
        key_variable = None
        if isinstance(model, ServerModel):
            self._keys.give(model, option)
            key_variable = model.key_variable
        if not self._options.dry_run:
            model.preflight()
        if isinstance(model, FunctionModel):
            model.keep_apart_from(self._opened.values())
        # A model in two roles is loaded once, and what its server refuses is learnt once.
        return self._opened.setdefault(f"{model.name} {model.fingerprint} {key_variable}", model)

    def _at_home(self) -> contextlib.AbstractContextManager[None]:
        """Goes back to where the user's paths start, if a bot left it as it loaded."""
        has_moved = Path.cwd() != self._home
        return contextlib.chdir(self._home) if has_moved else contextlib.nullcontext()

    @property
    def warnings(self) -> list[str]:
        """What a study file asked for, and did not get."""
        code = [
            f"Not imported, as only the study file names it: {spec}. A real run runs that code."
            for spec in self._not_imported
        ]
        return [*self._keys.warnings, *code]

    def judge_fingerprints(self) -> dict[str, str]:
        """Returns what tells each judge from another of the same name, across runs."""
        found = {}
        for judge in self.judges:
            if isinstance(judge, FunctionModel | CustomJudge):
                code, files = judge.code_fingerprint, judge.files and judge.files.used()
                found[judge.name] = digest([code, files]) if files else code
            elif isinstance(judge, Model):
                found[judge.name] = digest(judge.fingerprint)
        return {name: fingerprint[:12] for name, fingerprint in found.items()}

    def judging_themselves(self) -> list[str]:
        judges = {model_name(judge.name) for judge in self.judges}
        return [agent.name for agent in self.agents if model_name(agent.name) in judges]

    def are_all_servers(self) -> bool:
        """Says whether every call goes over HTTP, so that this process mostly waits."""
        everyone = [*self._opened.values(), *self.judges, *filter(None, [self.writer])]
        return all(isinstance(each, ServerModel) for each in everyone)

    def ignored_options(self) -> list[str]:
        """Returns the options that the user gave for a role which takes no part."""
        absent: list[str] = []
        if not self.agents:
            absent += OF_THE_MODEL
        if not self.judges:
            absent += OF_THE_JUDGE
        if not self._takes_writer:
            absent += OF_THE_WRITER
        if not self.partner:
            absent += OF_THE_PARTNER
        if not (self.judges or self.writer or self.partner):
            absent += OF_ANY_HELPER
        return self._options.given(*absent)

    def journalled(self, journal: Journal) -> dict[str, Any]:
        """Returns the fields of a `Context` that say who takes part."""

        def in_role(model: Model, role: str) -> Model:
            # Runs with different seeds must still face the same questions.
            seed = 0 if role == "writer" else self._options.seed
            sampling = self._options.sampling(role)
            gated = role == "agent" and bool(self._options.gate)
            return JournalledModel(
                model, journal, role=role, seed=seed, sampling=sampling, gated=gated
            )

        if isinstance(journal, MemoryJournal):  # Nothing is stored, so no file need be watched.
            for judge in self.judges:
                if isinstance(judge, FunctionModel | CustomJudge):
                    judge.files = None
        agents = [in_role(model, "agent") for model in self.agents]
        conditions = [Condition.PERSONA]
        controlled = not self._options.no_controls
        if self._options.persona_built_in:
            control = self._control and in_role(self._control, "agent")
            agents = [BuiltIn(agent, control) for agent in agents]
            controlled = controlled and control is not None
        if controlled:
            conditions.append(Condition.NO_PERSONA)
        judges = [
            LlmJudge(in_role(each, "judge")) if isinstance(each, Model) else each
            for each in self.judges
        ]
        for judge in judges:
            judge.use(journal, "judge")
        if self._local is not None and self._local not in judges:
            self._local.use(journal, "writer")
        writer = in_role(self.writer, "writer") if isinstance(self.writer, Model) else self.writer
        return {
            "agents": agents,
            "judges": judges,
            "writer": writer,
            "has_named_writer": self._options.has_writer,
            "partner": self.partner and in_role(self.partner, "partner"),
            "built_in": self._options.persona_built_in,
            "conditions": tuple(conditions),
        }

    async def close(self) -> None:
        local = [self._local.classifiers.close()] if self._local else []
        await asyncio.gather(*(model.close() for model in self._opened.values()), *local)


def _each_once(sources: Sequence[Any]) -> list[Any]:
    """Drops repeats. A user's own object need not be hashable."""
    return [each for place, each in enumerate(sources) if each not in sources[:place]]


def model_name(spec: str) -> str:
    """Returns a spec without its back end and its server."""
    return re.split("@https?:", spec)[0].partition(":")[2]
