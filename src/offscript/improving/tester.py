"""Putting a persona, edited or not, through tests. It is always judged as the original."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from offscript.inputs import Persona
from offscript.inputs.editing import Editable
from offscript.inputs.edits import Edit
from offscript.inputs.personas import with_rules
from offscript.models.as_edited import edited_prompt
from offscript.models.variants import AtTemperature
from offscript.runs import SPEAKER
from offscript.suites import Better, Context, Job, Output, Size, Suite
from offscript.suites.trials import Trial, Trials


class Failures(NamedTuple):
    failed: float
    of: int


@dataclass(frozen=True, kw_only=True)
class Tester:
    context: Context
    persona: Persona  # The original, with any --rules.
    source: Editable
    rules: Persona | None
    suites: Sequence[Suite]
    size: Size
    searched: Sequence[Suite]  # Those of `suites` that the search asks. The rest look for harm.
    has_own_temperature: bool = False  # The user has set one.

    def edited(self, edit: Edit) -> Persona:
        return with_rules(self.source.persona(edit), self.rules).drawn()

    def trials_of(self, suite: str) -> Trials | None:
        return next((known.trials for known in self.searched if known.name == suite), None)

    def failures_in(self, output: Output) -> dict[tuple[str, str], Failures]:
        """Returns the failures by suite and metric. What is unscored fails too."""
        found = {}
        for row in output.results:
            trials = self.trials_of(row.suite)
            if (
                trials
                and row.metric in trials.metrics
                and row.labels.keys() <= {*SPEAKER, "condition"}
            ):
                share = (row.value or 0) if row.better == Better.LOWER else 1 - (row.value or 0)
                failed = share * row.n + row.unscored
                found[row.suite, row.metric] = Failures(failed, row.n + row.unscored)
        return found

    def calls(self, trial: Trial) -> int:
        return sum(s.trials.calls(self.persona, trial) for s in self.searched if s.trials)

    def jobs(self, trial: Trial, only: Collection[str] | None = None) -> list[Job]:
        return trial_jobs(
            self.persona, [s for s in self.searched if not only or s.name in only], trial
        )

    async def both(self, jobs: Sequence[Job], edit: Edit) -> tuple[Output, Output]:
        """Returns the outputs without the edit and with it. Side by side, they fill the batches."""
        before, after = await self.context.each([None, edit], lambda own: self.run(jobs, own))
        return before, after

    async def run(self, jobs: Sequence[Job], edit: Edit | None = None) -> Output:
        edited = self.edited(edit) if edit else None
        agents = self.context.agents
        for temperature in edit.temperatures[-1:] if edit else ():
            agents = [AtTemperature(agent, temperature) for agent in agents]
        context = replace(self.context, edited=edited, agents=agents)
        found = Output.merged(await context.each(jobs, lambda job: job.run(context)))
        # A case's logged reply is no answer of this bot's.
        found.exchanges = [reply for reply in found.exchanges if reply.with_persona]
        found.units = [unit for unit in found.units if unit.with_persona]
        if edited:
            found.exchanges = [
                replace(reply, system=edited_prompt(reply.system, self.persona, edited))
                for reply in found.exchanges
            ]
        return found


def trial_jobs(persona: Persona, suites: Sequence[Suite], trial: Trial) -> list[Job]:
    jobs = (suite.trials.job({persona.label: persona}, trial) for suite in suites if suite.trials)
    return list(filter(None, jobs))


def only_of(output: Output, suites: Collection[str]) -> Output:
    tables = ("exchanges", "units", "results", "findings")
    kept: dict[str, Any] = {
        name: [e for e in getattr(output, name) if e.suite in suites] for name in tables
    }
    return Output(**kept)
