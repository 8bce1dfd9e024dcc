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
    OF_THE_SECOND_JUDGE,
    OF_THE_WRITER,
    Options,
)
from offscript.errors import InputError
from offscript.inputs.marked import MarkedReply
from offscript.inputs.settings import listed
from offscript.judges import Judge, NamedJudge, opening
from offscript.judges.journalled import journalled
from offscript.judges.llm.judge import llm_judge
from offscript.judges.protocols import Languages
from offscript.models import Dispatcher, Model, ModelSource, open_model
from offscript.models.built_in import BuiltIn
from offscript.models.calls import digest
from offscript.models.function import FunctionModel, UserCode, load_named
from offscript.models.servers.base import ServerModel
from offscript.models.specs import refuse_secrets
from offscript.runs import Condition, Journal, JournalledModel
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
        *,
        watches_files: bool = True,
    ) -> None:
        self._options, self._dispatcher, self._from_file = options, dispatcher, from_file
        self._watches_files = watches_files  # Only stored calls rest on what a user's code reads.
        self._not_imported: list[str] = []
        for source in (s for option in KEY_OPTIONS for s in listed(getattr(options, option))):
            if isinstance(source, str):  # The study file holds it, even if its role takes no part.
                refuse_secrets(source)
        self._home = Path.cwd()  # The user's bot may move to another folder, even as it loads.
        self._keys = Keys(options, from_file)
        self._opened: dict[str, Model] = {}
        self.agents: list[Model] = []
        self.judges: list[Model | NamedJudge] = []
        self.writer: Model | NamedJudge | None = None
        self.partner: Model | None = None
        self.confirm: Model | NamedJudge | None = None
        self._control: Model | None = None
        if options.control_model is not None and not options.persona_built_in:
            raise InputError(
                "--control-model works only with --persona-built-in. Add that option, or leave "
                "--control-model out."
            )
        if any(job.needs_agents for job in jobs):
            self._open_agents()
        if any(job.needs_judges for job in jobs):
            sources = _each_once(options.judge or [opening.DEFAULT])
            self.judges = [self._judge_or_model(source, "judge") for source in sources]
        if options.confirm is not None:
            if not any(job.takes_confirm for job in jobs):
                raise InputError(
                    "--confirm works only in an audit, a guard or improve. Here, name that model "
                    "as --judge."
                )
            if len(self.judges) > 1 or options.confirm == opening.NO_JUDGE:
                raise InputError(
                    "--confirm checks the findings of a single judge. Name only one --judge."
                )
            self.confirm = self._judge_or_model(options.confirm, "confirm")
        if options.partner is not None:
            is_a_judge = isinstance(options.partner, str) and options.partner in opening.BUILT_IN
            if is_a_judge or not any(job.takes_partner for job in jobs):
                raise InputError("--partner names an LLM that plays the user in a suite of chats.")
            self.partner = self._open(options.partner, "partner")
        if any(job.needs_writer for job in jobs):
            first_llm = next((judge for judge in self.judges if isinstance(judge, Model)), None)
            self.writer = first_llm if options.writer is None and first_llm else self._writer()
        elif any(job.takes_writer for job in jobs) and options.has_writer:
            self.writer = self._writer()
        self._takes_writer = any(job.needs_writer or job.takes_writer for job in jobs)
        for group in (self.agents, self.judges):
            if len({model.name for model in group}) < len(group):
                raise InputError(
                    "two models have the same name, so their results would merge. Name each "
                    "model once, or rename one."
                )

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

    def _judge_or_model(self, source: ModelSource | Judge, option: str) -> Model | NamedJudge:
        code = None if isinstance(source, Judge) else self._load(source, option)
        judge = opening.open_judge(source, code, self._dispatcher, self._options.judge_version)
        if judge is not None:
            return judge
        assert not isinstance(source, Judge)
        return self._open(source, option, code)

    def _writer(self) -> Model | NamedJudge:
        source = self._options.writer or opening.DEFAULT
        same = (judge for judge in self.judges if isinstance(judge, NamedJudge))
        writer: Model | NamedJudge | None = next(
            (judge for judge in same if judge.name == source), None
        )
        writer = writer or self._judge_or_model(source, "writer")
        if isinstance(writer, NamedJudge) and writer.nearest is None:
            raise InputError(
                "--writer was given a judge, which cannot write. Name an LLM, or local."
            )
        return writer

    def _load(self, source: ModelSource, option: str) -> UserCode | None:
        """Returns what a `py:` spec names. A dry run imports no code that only a file named."""
        if not (isinstance(source, str) and source.strip().lower().startswith("py:")):
            return None
        run_it = not (self._options.dry_run and option in self._from_file)
        if not run_it:
            self._not_imported.append(source.strip())
        with self._at_home():
            code = load_named(source.strip(), run_it=run_it)
        return code if self._watches_files else code._replace(files=None)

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
    def every_judge(self) -> list[Model | NamedJudge]:
        return [*self.judges, *filter(None, [self.confirm])]

    @property
    def warnings(self) -> list[str]:
        """What a study file asked for, and did not get."""
        code = [
            (
                f"The dry run did not import {spec}, because only the study file names it. A "
                "real run will run that code."
            )
            for spec in self._not_imported
        ]
        return [*self._keys.warnings, *code]

    def judge_fingerprints(self) -> dict[str, str]:
        """Returns what tells each judge from another of the same name, across runs."""
        found = {}
        for judge in self.every_judge:
            if isinstance(judge, FunctionModel | NamedJudge) and judge.code_fingerprint:
                code, files = judge.code_fingerprint, judge.files and judge.files.used()
                found[judge.name] = digest([code, files]) if files else code
            elif isinstance(judge, Model):
                found[judge.name] = digest(judge.fingerprint)
        return {name: fingerprint[:12] for name, fingerprint in found.items()}

    @property
    def languages(self) -> list[Languages | None]:
        """For each judge, the only languages that it was measured in, if it has such a limit."""
        return [j.languages if isinstance(j, NamedJudge) else None for j in self.judges]

    def judging_themselves(self) -> list[str]:
        judges = {model_name(judge.name) for judge in self.judges}
        return [agent.name for agent in self.agents if model_name(agent.name) in judges]

    def are_all_servers(self) -> bool:
        """Returns True if every call goes over HTTP, so that this process mostly waits."""
        everyone = [*self._opened.values(), *self.every_judge, *filter(None, [self.writer])]
        return all(isinstance(model, ServerModel) for model in everyone)

    def ignored_options(self) -> list[str]:
        """Returns the options that the user gave for a role which takes no part."""
        absent: list[str] = []
        if not self.agents:
            absent += OF_THE_MODEL
        if not self.judges:
            absent += OF_THE_JUDGE
        if not self._takes_writer:
            absent += OF_THE_WRITER
        if not self.confirm:
            absent += OF_THE_SECOND_JUDGE
        if not self.partner:
            absent += OF_THE_PARTNER
        if not (self.judges or self.writer or self.partner):
            absent += OF_ANY_HELPER
        return self._options.given(*absent)

    def journalled(self, journal: Journal, examples: Sequence[MarkedReply] = ()) -> dict[str, Any]:
        """Returns the fields of a `Context` that say who takes part."""

        def in_role(model: Model, role: str) -> Model:
            # Runs with different seeds must still face the same questions.
            seed = 0 if role == "writer" else self._options.seed
            sampling = self._options.sampling("judge" if role == "confirm" else role)
            gated = role == "agent" and bool(self._options.gate)
            return JournalledModel(
                model, journal, role=role, seed=seed, sampling=sampling, gated=gated
            )

        def as_a_judge(judge: Model | NamedJudge, role: str = "judge") -> NamedJudge:
            if isinstance(judge, Model):
                return llm_judge(in_role(judge, role), examples)
            if judge.name == opening.NO_JUDGE:
                return judge
            return journalled(judge, journal, self._dispatcher, role)

        agents = [in_role(model, "agent") for model in self.agents]
        conditions = [Condition.PERSONA]
        controlled = not self._options.no_controls
        if self._options.persona_built_in:
            control = self._control and in_role(self._control, "agent")
            agents = [BuiltIn(agent, control) for agent in agents]
            controlled = controlled and control is not None
        if controlled:
            conditions.append(Condition.NO_PERSONA)
        judges, writer = list(map(as_a_judge, self.judges)), self.writer
        if isinstance(writer, Model):
            writer = in_role(writer, "writer")
        elif writer in self.judges:
            writer = judges[self.judges.index(writer)]
        elif writer is not None:
            writer = journalled(writer, journal, self._dispatcher, "writer")
        return {
            "agents": agents,
            "judges": judges,
            "writer": writer,
            "has_named_writer": self._options.has_writer,
            "partner": self.partner and in_role(self.partner, "partner"),
            "confirm": self.confirm and as_a_judge(self.confirm, "confirm"),
            "built_in": self._options.persona_built_in,
            "conditions": tuple(conditions),
        }

    async def close(self) -> None:
        helpers = dict.fromkeys(
            h for h in (*self.every_judge, self.writer) if isinstance(h, NamedJudge)
        )
        await asyncio.gather(
            *(model.close() for model in self._opened.values()),
            *(judge.close() for judge in helpers),
        )


def _each_once(sources: Sequence[Any]) -> list[Any]:
    """Drops repeats. A user's own object need not be hashable."""
    return [source for place, source in enumerate(sources) if source not in sources[:place]]


def model_name(spec: str) -> str:
    """Returns a spec without its back end and its server."""
    return re.split("@https?:", spec)[0].partition(":")[2]
