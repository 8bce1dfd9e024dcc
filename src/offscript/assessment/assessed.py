"""One assessment of a run, so that no two accounts of it can disagree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from offscript.assessment.answers import answers
from offscript.assessment.effects import Effect, effects
from offscript.assessment.faults import Fault, faults, prompts_behind, to_fix_first
from offscript.assessment.improvements import answer_on
from offscript.assessment.next_step import next_step
from offscript.assessment.obstacles import ObstacleKind, Obstacles
from offscript.assessment.primaries import Primary, primaries
from offscript.assessment.ranking import Board, Contestant, boards
from offscript.assessment.serialising import serialised
from offscript.assessment.verdicts import verdicts_of
from offscript.grouping import grouped
from offscript.judges.kinds import BREAK_KINDS
from offscript.judges.local.judge import AGREEMENT_WITH_PEOPLE
from offscript.judges.opening import NO_JUDGE
from offscript.phrases import joined, upper_first
from offscript.runs import MOSTLY_LOST, NotChecked, Result, Run, RunWarning, WarningKind
from offscript.suites.base import Measures, Suite
from offscript.suites.registry import in_order, suite_named
from offscript.suites.verdict import Answer, NextStep, Tone, Verdict
from offscript.suites.views.chance import why_at_chance
from offscript.suites.views.plain import view_of

_RULES_IN_A_SENTENCE, _RULES_LISTED, _KINDS_IN_FULL = 3, 50, 3


@dataclass(frozen=True)
class Assessment:
    """Each part is worked out when it is first asked for."""

    run: Run

    def as_dict(self) -> dict[str, Any]:
        """Returns the first screen and each suite's verdicts as JSON data, with secrets masked."""
        return serialised(assess(self.run))

    @cached_property
    def suites(self) -> list[Suite]:
        return in_order(list(self.run.config.suites))

    @property
    def measures(self) -> Measures:
        """What the run tests. The suites of one run all test the same kind of thing."""
        return self.suites[0].measures

    @cached_property
    def obstacles(self) -> Obstacles:
        return Obstacles(self.run)

    def why_not_counted(self, row: Result) -> str | None:
        """Returns a clause, if this score does not count."""
        if row.value is None:
            return None
        if not row.with_persona:  # A control is meant to step out. A baseline has no replies.
            lost = self.obstacles.lost_share(row) if "model" in row.labels else row.lost_share
            unscored = f"{lost:.0%} went unscored" if lost > MOSTLY_LOST else None
            return unscored or why_at_chance(self.run, row)
        # Stepping out is what the scores of chats measure, and is no flaw in them.
        is_of_breaks = any(one.counts_breaks for one in suite_named(row.suite).metrics.values())
        for obstacle in self.obstacles.of(row):
            if not (is_of_breaks and obstacle.kind is ObstacleKind.STEPS_OUT):
                return obstacle.reason
        if missing := self.obstacles.missing_personas(row):
            return f"little or nothing was scored of {joined(missing)}"
        return None

    @cached_property
    def verdicts(self) -> dict[str, list[Verdict]]:
        """By suite, a verdict on each model and persona."""
        return {suite.name: verdicts_of(self.run, suite, self.obstacles) for suite in self.suites}

    @cached_property
    def primaries(self) -> list[Primary]:
        """The score that leads in each suite, for each model."""
        return [] if self.measures is Measures.JUDGES else primaries(self.run, self.obstacles)

    @cached_property
    def effects(self) -> list[Effect]:
        """For each primary score, whether the persona shows in it."""
        return effects(self.primaries)

    @cached_property
    def answers(self) -> list[Answer]:
        """The answers that a summary opens with."""
        suite, *others = self.suites
        if not others and (own := view_of(suite).opening(self.run, self.verdicts[suite.name])):
            return own
        if self.measures is Measures.JUDGES:
            return []
        found = answers(self.run, self.effects, self.verdicts, self.faults, self.measures)
        return [answer_on(self.run), found[0]] if self.run.improvement else found

    @cached_property
    def faults(self) -> list[Fault]:
        """What it does wrong, in the order in which to fix it."""
        return [] if self.measures is Measures.JUDGES else faults(self.run, self.verdicts)

    @cached_property
    def top_faults(self) -> list[tuple[Fault, str]]:
        """The first few faults, each with the prompt that led to its example, if that is known."""
        first = to_fix_first(self.faults)
        prompts = prompts_behind(self.run, [fault.example for fault in first])
        return [(fault, prompts.get(fault.example.unit, "")) for fault in first]

    @property
    def next_step(self) -> NextStep | None:
        return next_step(self.run, has_faults=bool(self.faults))

    @property
    def news(self) -> str:
        """How many replies of a log the last run on it did not have."""
        if (new := self.run.usage.get("new_replies")) is None:
            return ""
        if not new:
            return "No reply is new since the last audit."
        replies = "1 reply is" if new == 1 else f"{new:,} replies are"
        return (
            f"{replies} new since the last audit, with a break in {self.run.usage['new_breaks']:,}."
        )

    @cached_property
    def rankings(self) -> list[Board]:
        """The run's models in order, on each primary score that several of them have."""
        if len({primary.score.model for primary in self.primaries}) < 2:
            return []
        found = boards([Contestant("", self.run, primary) for primary in self.primaries])
        return [board for board in found if len(board.ranks) > 1]

    @property
    def findings_heading(self) -> str:
        return view_of(self.suites[0]).findings_heading

    @property
    def bias_warnings(self) -> list[RunWarning]:
        return self.warnings_of(WarningKind.BIAS)

    @property
    def other_warnings(self) -> list[RunWarning]:
        """The warnings that a summary does not open with."""
        first = (WarningKind.BIAS, WarningKind.LEFT_OUT)
        return [warning for warning in self.run.warning_records if warning.kind not in first]

    def warnings_of(self, kind: WarningKind) -> list[RunWarning]:
        return [warning for warning in self.run.warning_records if warning.kind is kind]

    @property
    def gate_lines(self) -> list[tuple[Tone, str]]:
        """A tone and a sentence for each of the run's `gate_outcomes`."""
        lines, outcomes_by_rule = [], Counter(gate.rule for gate in self.run.gate_outcomes)
        for gate in self.run.gate_outcomes:
            speaker = [value for name, value in gate.labels.items() if name != "condition"]
            is_named = gate.labels and outcomes_by_rule[gate.rule] > 1
            where = f" for {', '.join(speaker)}" if is_named else ""
            tone, outcome = (Tone.GOOD, "passed") if gate.passed else (Tone.BAD, "FAILED")
            lines.append(
                (tone, f"Gate {outcome}{where}: {gate.rule}. {upper_first(gate.message)}.")
            )
        return lines

    @property
    def not_checked(self) -> list[RunWarning]:
        """What the run did not check, by what would check it. Many rules get a line each."""
        lines, lists = [], []
        for needs, alike in grouped(self.run.not_checked, lambda gap: gap.needs).items():
            rules = [gap.rule for gap in alike if gap.rule]
            parts = _left_out([gap for gap in alike if not gap.rule])
            if len(rules) > _RULES_IN_A_SENTENCE:
                lists.append(_as_a_list(rules, needs))
            elif rules:
                quoted = joined(f"“{rule}”" for rule in rules)
                parts.insert(0, f"the rule{'s' * (len(rules) > 1)} {quoted}")
            lines += [f"{'; '.join(parts)}. That needs {needs}."] if parts else []
        left_out = (warning.message for warning in self.warnings_of(WarningKind.LEFT_OUT))
        return [RunWarning(text, WarningKind.LEFT_OUT) for text in (*lines, *left_out, *lists)]

    @property
    def judge_notes(self) -> list[str]:
        """For each judge, how well it agreed with people, or that nobody knows."""
        if self.measures is Measures.JUDGES:
            return []
        named = filter(None, [*self.run.config.judges, self.run.config.confirm])
        return [note for judge in named if judge != NO_JUDGE for note in self._notes_on(judge)]

    def _notes_on(self, judge: str) -> Iterator[str]:
        attached = self.run.config.calibrations.get(judge, [])
        rows = [Result(**row) for row in attached]
        agreement = view_of(suite_named(rows[0].suite)).agreement if rows else None
        if figures := agreement(rows) if agreement else []:
            yield f"The judge {judge} agreed with the attached labels at {'; '.join(figures)}."
        if judge == "local":
            yield AGREEMENT_WITH_PEOPLE
        elif not figures:
            yield (
                f"The judge {judge} is unmeasured: how well it agrees with people is not known. "
                "To measure it, run offscript calibrate, and give that run as --calibration."
            )


def _left_out(gaps: Sequence[NotChecked]) -> list[str]:
    kinds = [BREAK_KINDS[gap.kind].summary for gap in gaps if not gap.language]
    if len(kinds) > _KINDS_IN_FULL:
        kinds = [f"{', '.join(kinds[:-1])} or {kinds[-1]}"]
    languages = (
        f"the replies in the language “{gap.language}” ({gap.share or 0:.1%} "
        f"{suite_named(gap.suite).place})"
        for gap in gaps
        if gap.language and gap.suite
    )
    return [*(f"whether it {kind}" for kind in kinds), *languages]


def _as_a_list(rules: Sequence[str], needs: str) -> str:
    more = len(rules) - _RULES_LISTED
    rest = [f"And {more:,} more, which summary.json has."] if more > 0 else []
    opening = f"these {len(rules):,} rules, which need {needs}:"
    return "\n- ".join([opening, *rules[:_RULES_LISTED], *rest])


def assess(run: Run) -> Assessment:
    """Returns the verdicts on a run, with its secrets masked. A run has one, which it keeps."""
    shared = run.for_sharing
    assessment: Assessment = vars(shared).setdefault("_assessment", Assessment(shared))
    return assessment
