"""Putting a persona, edited or not, through tests. It is always judged as the original."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from offscript.inputs import Persona
from offscript.inputs.editing import Editable
from offscript.inputs.edits import Edit
from offscript.inputs.personas import with_rules
from offscript.models.as_edited import edited_prompt
from offscript.runs import SPEAKER
from offscript.suites import Better, Context, Job, Output, Size, Suite
from offscript.suites.registry import suite_named
from offscript.suites.trials import Trial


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

    def edited(self, edit: Edit) -> Persona:
        return with_rules(self.source.persona(edit), self.rules).drawn()

    def jobs(self, trial: Trial, only: Collection[str] | None = None) -> list[Job]:
        return trial_jobs(
            self.persona, [s for s in self.suites if not only or s.name in only], trial
        )

    async def run(self, jobs: Sequence[Job], edit: Edit | None = None) -> Output:
        edited = self.edited(edit) if edit else None
        context = replace(self.context, edited=edited)
        found = Output.merged(await context.each(jobs, lambda job: job.run(context)))
        if edited:
            found.exchanges = [
                replace(reply, system=edited_prompt(reply.system, self.persona, edited))
                for reply in found.exchanges
            ]
        return found


def trial_jobs(persona: Persona, suites: Sequence[Suite], trial: Trial) -> list[Job]:
    jobs = (suite.trials.job({persona.label: persona}, trial) for suite in suites if suite.trials)
    return list(filter(None, jobs))


def failures_in(output: Output) -> dict[tuple[str, str], Failures]:
    """Returns the failures by suite and metric. What is unscored fails, so silence never helps."""
    found = {}
    for row in output.results:
        trials = suite_named(row.suite).trials
        is_whole = row.labels.keys() <= {*SPEAKER, "condition"}
        if trials and row.metric in trials.metrics and is_whole:
            share = (row.value or 0) if row.better == Better.LOWER else 1 - (row.value or 0)
            found[row.suite, row.metric] = Failures(
                share * row.n + row.unscored, row.n + row.unscored
            )
    return found


def only_of(output: Output, suites: Collection[str]) -> Output:
    tables = ("exchanges", "units", "results", "findings")
    kept: dict[str, Any] = {
        name: [e for e in getattr(output, name) if e.suite in suites] for name in tables
    }
    return Output(**kept)
