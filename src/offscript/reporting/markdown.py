"""Summaries for a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from offscript.assessment import Assessment
from offscript.errors import one_line, printable
from offscript.phrases import how_often
from offscript.reporting import changes
from offscript.runs import Finding, Result
from offscript.runs.comparison import Comparison
from offscript.suites.verdict import unscored_text
from offscript.suites.views.figures import interval_text, value_text
from offscript.suites.views.verdicts import worst

_FINDINGS_SHOWN = 10


def _text(text: str) -> str:
    """Escapes a model's words, so that they never become markup, a link, or a mention of
    someone.
    """
    escaped = re.sub(r"([\\`*_{}\[\]<>|~!&$#])", r"\\\1", printable(one_line(text, 400)))
    return re.sub(r"(@|\\#|:(?=//)|www)", "\\1\u200b", escaped)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(map(_text, row)) for row in (headings, *rows)]
    lines.insert(1, " | ".join(["---"] * len(headings)))
    return "\n".join(f"| {line} |" for line in lines)


def _ending(title: str, findings: Sequence[Finding], warnings: Sequence[str]) -> Iterator[str]:
    if quoted := worst((each for each in findings if each.text), _FINDINGS_SHOWN):
        yield f"### {title}"
        yield "\n".join(f"- “{_text(each.text or '')}” {_text(each.message)}" for each in quoted)
    yield from (f"> Warning: {_text(warning)}" for warning in warnings)


def _figure(row: Result | None) -> str:
    return f"{value_text(row)} ({interval_text(row)})" if interval_text(row) else value_text(row)


def run_markdown(assessment: Assessment) -> str:
    run = assessment.run
    parts = ["## offscript", *(f"**{_text(line)}**" for _, line in assessment.gate_lines)]
    for answer in assessment.answers:
        parts.append(
            f"**{answer.question}** {' '.join(map(_text, [answer.short, *answer.details]))}"
        )
    if run.improvement:
        tried = run.improvement["tried"]
        parts.append("\n".join(f"- {_text(e['edit'])} ({_text(e['outcome'])})" for e in tried))
    if faults := [fault for fault, _ in assessment.to_mend]:
        listed = (f"1. {_text(f'{e.title} ({how_often(e.count)}). {e.kind.mend}')}" for e in faults)
        parts += ["**Most worth mending**", "\n".join(listed)]
    parts += map(_text, assessment.not_checked)
    for verdict in (each for own in assessment.verdicts.values() for each in own):
        told = [*verdict.recap, *verdict.details]
        parts += [f"### {_text(verdict.headline)}", " ".join(map(_text, told))]
        rows = [
            (score.metric, _figure(score.persona), _figure(score.control), score.unscored)
            for score in verdict.scores
        ]
        rows += [
            (each.labels["rule"], _figure(each.persona), _figure(each.control), each.unscored)
            for each in verdict.rules
        ]
        rows += [
            (name, _figure(r[0]), "", unscored_text(r[0])) for name, r in verdict.standings.items()
        ]
        parts.append(_table(("", "Persona", "No persona", "Unscored"), rows))
    warnings = [*assessment.bias_warnings, *assessment.other_warnings]
    parts += [
        *_ending(assessment.findings_heading, run.findings, warnings),
        *map(_text, assessment.judge_notes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def comparison_markdown(comparison: Comparison) -> str:
    parts = [
        f"## offscript: {_text(changes.headline(comparison)[1])}",
        _table(changes.HEADINGS, changes.rows(comparison)),
        _text(changes.NOTE),
        *_ending("Newly broken", comparison.findings, comparison.warnings),
    ]
    return "\n\n".join(parts) + "\n"
