"""An assessment as JSON data of a bounded size. docs/reports.md lists the keys."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from offscript.assessment.ranking import Board
from offscript.phrases import upper_first
from offscript.runs import Result
from offscript.runs.records import as_dict
from offscript.suites.verdict import Score, Verdict
from offscript.suites.views.figures import interval_text, value_text
from offscript.suites.views.subjects import worst

if TYPE_CHECKING:
    from offscript.assessment.assessed import Assessment

FORMAT = 1
MAX_ENTRIES, MAX_CHARACTERS = 100, 2000  # Of any list, and of any text.
_FINDINGS_LISTED = 10
_Data = dict[str, Any]


def serialised(assessment: "Assessment") -> _Data:
    run = assessment.run
    gates = zip(run.gate_outcomes, assessment.gate_lines, strict=True)
    warnings = [*assessment.bias_warnings, *assessment.other_warnings]
    prompts = {fault.example.unit: prompt for fault, prompt in assessment.top_faults}
    data = {
        "format": FORMAT,
        **{name: getattr(run.config, name) for name in ("command", "dry_run", "models", "judges")},
        "personas": [persona["name"] for persona in run.personas],
        "passed": run.passed,
        # The failures come first, so that a long list never loses them for passes.
        "gates": [
            as_dict(gate) | {"text": text}
            for gate, (_, text) in sorted(gates, key=lambda pair: pair[0].passed)
        ],
        "warnings": [as_dict(warning) | {"text": warning.text} for warning in warnings],
        "answers": [vars(answer) for answer in assessment.answers],
        "faults": [
            {"title": fault.title, "kind": fault.kind.name, "rule": fault.rule}
            | {"critical": fault.is_critical}
            | {"count": fault.count, "suites": sorted(fault.suites), "fix": fault.fix}
            | {"example": as_dict(fault.example) | {"prompt": prompts.get(fault.example.unit)}}
            for fault in assessment.faults
        ],
        "not_checked": [
            upper_first(line) for gap in assessment.not_checked for line in gap.message.split("\n")
        ],
        "next_step": assessment.next_step and vars(assessment.next_step),
        "improvement": run.improvement,
        "review": run.review and list(map(_result, run.review.results)),
        "effects": [
            {"suite": effect.primary.suite, "name": effect.name, "outcome": effect.outcome}
            | {"tone": effect.tone, "score": _score(effect.primary.score)}
            for effect in assessment.effects
        ],
        "suites": [
            {"name": suite.name, "title": suite.title, "place": suite.place}
            | {"verdicts": list(map(_verdict, assessment.verdicts[suite.name]))}
            for suite in assessment.suites
        ],
        "rankings": list(map(_ranking, assessment.rankings)),
        "judge_notes": assessment.judge_notes,
        "findings": list(
            map(as_dict, worst((f for f in run.standing if f.text), _FINDINGS_LISTED))
        ),
        "totals": {name: len(getattr(run, name)) for name in ("findings", "doubts", "accepted")},
        "usage": run.usage,
    }
    omitted = Counter[str]()
    bounded = {key: _bounded(value, key, omitted) for key, value in data.items()}
    return bounded | {"omitted": dict(omitted)}


def _result(row: Result) -> _Data:
    return as_dict(row) | {"value_text": value_text(row), "interval_text": interval_text(row)}


def _score(score: Score) -> _Data:
    sides = {"persona": score.persona, "control": score.control, "effect": score.effect}
    return {
        "metric": score.metric,
        **{name: getattr(score.about, name) for name in ("title", "help", "is_share", "range")},
        "labels": score.labels,
        **{side: row and _result(row) for side, row in sides.items()},
    }


def _verdict(verdict: Verdict) -> _Data:
    plain = ("labels", "tone", "headline", "recap", "details")
    return {name: getattr(verdict, name) for name in plain} | {
        "scores": list(map(_score, verdict.scores)),
        "rules": list(map(_score, verdict.rules)),
        "standings": [
            {"name": name, "results": list(map(_result, rows))}
            for name, rows in verdict.standings.items()
        ],
    }


def _ranking(board: Board) -> _Data:
    ranks = [
        {"place": rank.place, "name": rank.rival.name, "within_noise_of": rank.level_with}
        | {"cost_of_1000_calls": rank.cost, "latency": rank.latency}
        | {"obstacle": rank.obstacle, "score": _score(rank.rival.score)}
        for rank in board.ranks
    ]
    return {"suite": board.suite, "measure": board.measure, "ranks": ranks}


def _bounded(value: Any, path: str, omitted: Counter[str]) -> Any:
    """Returns a copy in JSON's own types, cut to size. `omitted` gets the entries that were cut."""
    if isinstance(value, str):
        return str(value) if len(value) <= MAX_CHARACTERS else value[: MAX_CHARACTERS - 1] + "…"
    if isinstance(value, Mapping):
        return {str(key): _bounded(part, f"{path}.{key}", omitted) for key, part in value.items()}
    if isinstance(value, list | tuple):
        if len(value) > MAX_ENTRIES:
            omitted[path] += len(value) - MAX_ENTRIES
        return [_bounded(part, path, omitted) for part in value[:MAX_ENTRIES]]
    return value
