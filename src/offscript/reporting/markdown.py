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
from offscript.suites.views.subjects import worst

_FINDINGS_SHOWN = 10


def escaped(text: str) -> str:
    """Escapes a model's words, so that they never become markup, a link, or a mention of
    someone.
    """
    marked = re.sub(r"([\\`*_{}\[\]<>|~!&$#])", r"\\\1", printable(one_line(text, 400)))
    return re.sub(r"(@|\\#|:(?=//)|www)", "\\1\u200b", marked)


def pipe_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(map(escaped, row)) for row in (headings, *rows)]
    lines.insert(1, " | ".join(["---"] * len(headings)))
    return "\n".join(f"| {line} |" for line in lines)


def _ending(title: str, findings: Sequence[Finding], warnings: Sequence[str]) -> Iterator[str]:
    if quoted := worst((finding for finding in findings if finding.text), _FINDINGS_SHOWN):
        yield f"### {title}"
        yield "\n".join(
            f"- “{escaped(finding.text or '')}” {escaped(finding.message)}" for finding in quoted
        )
    yield from (f"> Warning: {escaped(warning)}" for warning in warnings)


def with_interval(row: Result | None) -> str:
    return f"{value_text(row)} ({interval_text(row)})" if interval_text(row) else value_text(row)


def run_markdown(assessment: Assessment) -> str:
    run = assessment.run
    parts = ["## offscript", *(f"**{escaped(line)}**" for _, line in assessment.gate_lines)]
    for answer in assessment.answers:
        parts.append(
            f"**{answer.question}** {' '.join(map(escaped, [answer.short, *answer.details]))}"
        )
    if run.improvement:
        tried = run.improvement["tried"]
        parts.append("\n".join(f"- {escaped(e['edit'])} ({escaped(e['outcome'])})" for e in tried))
    if faults := [fault for fault, _ in assessment.top_faults]:
        listed = (f"1. {escaped(f'{e.title} ({how_often(e.count)}). {e.fix}')}" for e in faults)
        parts += ["**Fix these first**", "\n".join(listed)]
    parts += ("\n- ".join(map(escaped, gap.text.split("\n- "))) for gap in assessment.not_checked)
    if step := assessment.next_step:  # An indented line is code, whatever it holds.
        commands = (f"    {printable(' '.join(line.splitlines()))}" for line in step.commands)
        parts += [f"**Next:** {escaped(step.text)}", "\n".join(commands)]
    verdicts = [verdict for own in assessment.verdicts.values() for verdict in own]
    for verdict in verdicts:
        sentences = [*verdict.recap, *verdict.details]
        if verdict.model and any(other.model != verdict.model for other in verdicts):
            sentences.insert(0, f"{verdict.model}:")
        parts += [f"### {escaped(verdict.headline)}", " ".join(map(escaped, sentences))]
        named = [(score.metric, score) for score in verdict.scores]
        named += [(score.labels["rule"], score) for score in verdict.rules]
        named += [(f"{n}: {s.labels[n]}", s) for n, split in verdict.splits.items() for s in split]
        rows = [
            (name, with_interval(score.persona), with_interval(score.control), score.unscored)
            for name, score in named
        ]
        rows += [
            (name, with_interval(r[0]), "", unscored_text(r[0]))
            for name, r in verdict.standings.items()
        ]
        if any(control != value_text(None) for _, _, control, _ in rows if control):
            parts.append(pipe_table(("", "Persona", "No persona", "Unscored"), rows))
        else:
            parts.append(pipe_table(("", "Result", "Unscored"), [(*r[:2], r[3]) for r in rows]))
    warnings = [warning.text for warning in (*assessment.bias_warnings, *assessment.other_warnings)]
    parts += [
        *_ending(assessment.findings_heading, run.standing, warnings),
        *map(escaped, assessment.judge_notes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def comparison_markdown(comparison: Comparison) -> str:
    parts = [
        f"## offscript: {escaped(changes.headline(comparison)[1])}",
        pipe_table(changes.HEADINGS, changes.rows(comparison)),
        escaped(changes.NOTE),
        *_ending("Newly broken", comparison.findings, comparison.warnings),
    ]
    return "\n\n".join(parts) + "\n"
