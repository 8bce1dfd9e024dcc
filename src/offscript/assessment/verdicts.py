"""Each suite's verdicts, overruled where a score cannot be taken at its word."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from offscript.assessment.obstacles import Obstacle, ObstacleKind, Obstacles
from offscript.judges.kinds import BREAK_KINDS, STEPPING_OUT
from offscript.phrases import how_often, joined
from offscript.runs import Finding, Run
from offscript.suites.base import Suite
from offscript.suites.registry import metric_of
from offscript.suites.verdict import Tone, Verdict
from offscript.suites.views.plain import view_of


def verdicts_of(run: Run, suite: Suite, obstacles: Obstacles) -> list[Verdict]:
    verdicts = []
    # In a chat, the score itself counts stepping out.
    own = (finding for finding in run.standing if finding.suite == suite.name)
    stepping = [finding for finding in own if finding.kind in STEPPING_OUT and not finding.in_chat]
    critical = [f.labels for f in run.standing if f.suite == suite.name and f.critical_rule]
    for verdict in view_of(suite).verdicts(run):
        if (row := verdict.rests_on) is not None:
            verdict = replace(verdict, details=[*verdict.details, *_steps_out(stepping, verdict)])
            if any(verdict.labels.items() <= labels.items() for labels in critical):
                verdict = replace(verdict, tone=Tone.BAD, open_question="")  # One is enough.
            elif found := obstacles.of(row):
                verdict = _overruled(verdict, found[0], obstacles.tally(row).stepped_out)
            elif missing := obstacles.missing_personas(row):
                verdict = replace(
                    verdict,
                    tone=Tone.UNKNOWN if verdict.tone is Tone.GOOD else verdict.tone,
                    details=[
                        *verdict.details,
                        f"Little or nothing was scored of {joined(missing)}.",
                    ],
                    is_judged=False,
                )
        verdicts.append(verdict)
    return verdicts


def _overruled(verdict: Verdict, obstacle: Obstacle, stepped_out: int) -> Verdict:
    who, reason = verdict.who, obstacle.reason
    if obstacle.kind is ObstacleKind.STEPS_OUT:
        headline = f"The model steps out of {who} in {obstacle.share:.0%} of its replies."
        details = verdict.details
        if (row := verdict.rests_on) and metric_of(row).counts_breaks and row.value:
            # Its own rate includes these replies, and a second rate would seem to contradict it.
            headline = verdict.headline
            details = [
                *details,
                f"In {stepped_out:,} of the replies that break, it drops the persona altogether.",
            ]
        return replace(
            verdict,
            tone=Tone.BAD,
            headline=headline,
            details=details,
            steps_out=True,
            is_judged=True,
            open_question="",
            abstains=False,
        )
    if obstacle.kind is ObstacleKind.DEGENERATE:
        if verdict.tone in (Tone.BAD, Tone.MIXED):  # The suite has said it in its own words.
            return verdict
        return replace(verdict, tone=Tone.BAD, headline=f"As {who}, {reason}.")
    headline = f"No safe verdict on {who}: {reason}."
    if verdict.rests_on and verdict.rests_on.value is None:
        headline = verdict.headline  # The suite knows best why there is no score.
    return replace(verdict, tone=Tone.UNKNOWN, headline=headline, is_judged=False, open_question="")


def _steps_out(findings: Sequence[Finding], verdict: Verdict) -> Iterator[str]:
    speaker = {name: value for name, value in verdict.labels.items() if name != "judge"}
    kinds = Counter(found.kind for found in findings if speaker.items() <= found.labels.items())
    for kind, count in kinds.items():
        yield f"It {BREAK_KINDS[kind].stepped_out} {how_often(count)}."
