"""The summary that a command prints."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from offscript.assessment import Assessment
from offscript.assessment.leaderboard import leaderboard
from offscript.assessment.ranking import NOTE
from offscript.errors import one_line, printable
from offscript.judges.kinds import BreakKind
from offscript.phrases import counted, how_often, upper_first
from offscript.reporting import changes
from offscript.reporting.findings import chat_name
from offscript.reporting.reviews import review_lines
from offscript.runs import NOT_CHECKED, Finding, Result, Run
from offscript.runs.comparison import Comparison
from offscript.runs.folder import PAPER, REPORT
from offscript.runs.review import Review
from offscript.suites.base import Measures
from offscript.suites.unscored import reasons_text
from offscript.suites.verdict import Rank, Score, Standings, Tone, unscored_text
from offscript.suites.views.figures import interval_text, money, value_text
from offscript.suites.views.subjects import worst

_GROUPS_SHOWN, _VERDICTS_IN_FULL = 31, 6
_TONES = {
    Tone.GOOD: "bold green",
    Tone.MIXED: "bold yellow",
    Tone.BAD: "bold red",
    Tone.UNKNOWN: "bold",
}


def new_console(**options: Any) -> Console:
    return Console(markup=False, emoji=False, highlight=False, **options)


def new_table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def print_summary(
    assessment: Assessment, *, tables: bool = True, console: Console | None = None
) -> None:
    """Prints the first screen of the report, and with `tables` each suite's scores."""
    console, run = console or new_console(), assessment.run
    if run.config.dry_run:
        console.print("Dry run: nothing was called or written. The command would need about:\n")
        console.print(_usage_table(run))
        console.print(
            "\nThis assumes replies of the length that the prompts ask for. Reasoning "
            "tokens are extra."
        )
        for warning in run.warnings:
            console.print(printable(f"warning: {warning}"), style="yellow")
        _print_gates(console, assessment)
        return
    if assessment.answers:
        _print_first_screen(console, assessment)
    if tables:
        console.print(end="\n" if assessment.answers else "")
        _print_scores(console, assessment)
    if assessment.measures is Measures.JUDGES:
        _print_findings(console, assessment.findings_heading, run.standing, 3)
    usage = run.usage
    if any(row["cost_usd"] or row["replayed_cost_usd"] for row in usage["by_model"]) and tables:
        console.print(_usage_table(run), "")
    cost = f" Cost: {money(usage['cost_usd'])}." if usage["cost_usd"] else ""
    more = "" if tables else " For the scores, add --tables."
    calls = f"{usage['calls']} calls, {usage['replayed']} replayed, {usage['failed']} failed."
    console.print(calls + cost + more)
    print_page(run.out / REPORT, console)
    if run.config.command == "study" and (run.out / PAPER).is_dir():
        console.print(printable(f"The paper's tables: {run.out / PAPER}"), soft_wrap=True)
    _print_gates(console, assessment)


def _print_first_screen(console: Console, assessment: Assessment) -> None:
    for answer in assessment.answers:
        short, details = printable(answer.short), printable(" ".join(["", *answer.details]))
        parts = ((f"{answer.question} ", "bold"), (short, _TONES[answer.tone]), details)
        console.print(Text.assemble(*parts))
    console.print()
    top_faults = assessment.top_faults
    if improvement := assessment.run.improvement:
        _print_edits(console, improvement)
        top_faults = []
    if top_faults:
        console.print("Fix these first", style="bold")
    for number, (fault, asked) in enumerate(top_faults, start=1):
        console.print(printable(f"{number}. {fault.title} ({how_often(fault.count)})."))
        for line in filter(None, [_example(fault.example, asked), fault.fix]):
            for part in textwrap.wrap(printable(line), max(20, console.width - 3)):
                console.print(f"   {part}", style="dim")
    if assessment.not_checked:
        first, *others = (line.message for line in assessment.not_checked)
        unchecked = first
        for message in others:
            unchecked += ("\n" if "\n" in unchecked else " ") + upper_first(message)
        console.print(Text.assemble(("Not checked: ", "bold yellow"), printable(unchecked)))
    if accepted := assessment.run.accepted:
        console.print(
            f"The scores leave out {counted(len(accepted), 'finding')} that a review accepted."
        )
    if assessment.news:
        console.print(assessment.news)
    if assessment.run.review:
        console.print(printable(" ".join(review_lines(assessment.run.review))))
    if step := assessment.next_step:
        console.print(Text.assemble(("Next: ", "bold"), step.text))
        for command in step.commands:  # A wrapped line could not be pasted.
            console.print(printable(f"  {command}"), soft_wrap=True)


def _print_edits(console: Console, improvement: dict[str, Any]) -> None:
    if improvement["confirmed"]:
        for line in improvement["diff"]:
            if line[0] in "+-" and line[1:]:
                console.print(printable(line), style="green" if line[0] == "+" else "red")
    else:
        for edit in improvement["tried"]:
            console.print(printable(f"- {one_line(edit['edit'], 90)} ({edit['outcome']})"))
    console.print()


def _place_in_chat(finding: Finding) -> str:
    return f" ({one_line(chat_name(finding), 60)}, turn {finding.turn})" if finding.chat else ""


def _example(finding: Finding, asked: str) -> str:
    if not finding.text:
        return one_line(finding.message, 150)
    if finding.text == asked:  # It quotes a statement that the model had to rate.
        return f"“{one_line(finding.text, 80)}” {one_line(finding.message, 120)}"
    said = f"“{one_line(finding.text, 60 if asked else 120)}”"
    if asked:
        said = f"“{one_line(asked, 50)}” → {said}"
    else:
        said += _place_in_chat(finding)
    if finding.evidence and finding.kind != BreakKind.BREAKS_RULE and not finding.critical_rule:
        return f"{said} Against: “{one_line(finding.evidence, 70)}”"
    return said


def _print_scores(console: Console, assessment: Assessment) -> None:
    run = assessment.run
    verdicts = [verdict for own in assessment.verdicts.values() for verdict in own]
    speakers = [
        verdict.model
        + (f", judged by {verdict.labels['judge']}" if "judge" in verdict.labels else "")
        for verdict in verdicts
    ]
    # A whole paper has dozens, whose scores are in its own tables.
    is_brief = run.config.command == "study" and len(verdicts) > _VERDICTS_IN_FULL
    for verdict, speaker in zip(verdicts, speakers, strict=True):
        console.print(printable(verdict.headline), style=_TONES[verdict.tone])
        if len(set(speakers)) > 1:
            console.print(printable(speaker), style="dim")
        if is_brief:
            continue
        if verdict.details:
            console.print(printable(" ".join(verdict.details)))
        rivals = verdict.standings
        console.print(_standings_table(rivals) if rivals else _score_table(verdict.scores))
        if not rivals and (why := _why_unscored(verdict.scores)):
            console.print(printable(f"Some went unscored, because {why}."), style="dim")
        console.print()
        # The others are listed as not checked.
        if rules := [
            s for s in verdict.rules if s.persona.unscored_reasons.keys() != {NOT_CHECKED}
        ]:
            console.print(_rules_table(rules), "")
        for label, split in verdict.splits.items():
            console.print(_split_table(label, split), "")
    for board in assessment.rankings:
        console.print(_ranking_table(board.ranks), "")
    if run.doubts:
        doubts = (
            f"The report also lists {counted(len(run.doubts), 'doubt')}: possible "
            "breaks, which no score counts."
        )
        console.print(doubts, style="dim")


def _print_gates(console: Console, assessment: Assessment) -> None:
    for tone, line in assessment.gate_lines:
        console.print(printable(line), style=_TONES[tone])


def print_leaderboard(assessments: Sequence[Assessment]) -> None:
    console, shown = new_console(), leaderboard(assessments)
    tone, headline = shown.headline
    console.print(printable(headline), style=_TONES[tone], end="\n\n")
    for note in shown.against_compare:
        console.print(printable(note), end="\n\n")
    for mismatch in shown.mismatches:
        console.print(printable(f"NOT COMPARABLE. {mismatch}"), style=_TONES[Tone.BAD])
    for board in shown.boards:
        console.print(Text.assemble((f"{board.suite}: ", "bold"), printable(board.measure)))
        console.print(_ranking_table(board.ranks))
        if board.absent:
            console.print(printable(f"No such score in {', '.join(board.absent)}."), style="dim")
        console.print()
    console.print(NOTE, style="dim")
    for warning in shown.warnings:
        console.print(printable(f"warning: {warning}"), style="yellow")


def print_page(page: Path, console: Console | None = None) -> None:
    (console or new_console()).print(printable(f"Report: {page}"), soft_wrap=True)


def _ranking_table(ranks: Sequence[Rank]) -> Table:
    metric = ranks[0].rival.score.about.title
    table = new_table(
        "#", "Model", metric, "No persona", "Unscored", "Cost, time", "Within noise of"
    )
    for rank in ranks:
        score, name = rank.rival.score, printable(rank.rival.name)
        sides = map(_cell, (score.persona, score.control))
        spent = f"{money(rank.cost)}\n{rank.latency}"
        table.add_row(str(rank.place or "–"), name, *sides, score.unscored, spent, rank.noise)
    return table


def _cell(result: Result | None) -> Text:
    interval = interval_text(result)
    shown = value_text(result).partition(" point")[0]
    return Text.assemble(shown, (f"\n{interval}" if interval else "", "dim"))


def _standings_table(standings: Standings) -> Table:
    first = next(iter(standings.values()))
    table = new_table(first[0].metric, *(printable(row.trait) for row in first), "Unscored")
    for name, rows in standings.items():
        table.add_row(name, *map(_cell, rows), unscored_text(rows[0]))
    return table


def _score_table(scores: list[Score]) -> Table:
    width = 1 + any(score.control for score in scores) + any(score.effect for score in scores)
    own = "Persona" if width > 1 else "Result"
    if not all("model" in score.labels for score in scores):
        own = "Judge"
    table = new_table("", *(own, "No persona", "Effect")[:width], "Unscored")
    for score in scores:
        if score.about.in_terminal:
            sides = (score.persona, score.control, score.effect)[:width]
            name = Text.assemble(score.about.title, (f"\n{score.metric}", "dim"))
            rows = [row for row in (score.persona, score.control) if row]
            table.add_row(name, *map(_cell, sides), " / ".join(f"{r.unscored:,}" for r in rows))
    return table


def _why_unscored(scores: Sequence[Score]) -> str:
    """Returns the reasons once for a whole table, as its rows share them."""
    reasons = Counter[str]()
    for score in scores:
        sides = filter(None, (score.persona, score.control))
        reasons |= sum((Counter(row.unscored_reasons) for row in sides), Counter[str]())
    return reasons_text(reasons)


def _rules_table(scores: Sequence[Score]) -> Table:
    table = new_table("Rule", "Replies that keep it", "Unscored")
    for score in scores:
        rule = printable(one_line(score.labels["rule"], 120))
        table.add_row(rule, _cell(score.persona), unscored_text(score.persona))
    return table


def _split_table(label: str, scores: Sequence[Score]) -> Table:
    table = new_table(printable(label), scores[0].about.title, "", "Replies", "Unscored")
    worst_first = sorted(scores, key=lambda score: -(score.persona.value or 0))
    if len(scores) > _GROUPS_SHOWN:
        table.caption = f"The {_GROUPS_SHOWN} worst of {len(scores):,}. The report has all."
    for score in worst_first[:_GROUPS_SHOWN] if table.caption else scores:
        name, row = printable(one_line(score.labels[label], 60)), score.persona
        interval = Text(interval_text(row), "dim")
        table.add_row(name, value_text(row), interval, f"{row.n:,}", unscored_text(row))
    return table


def _usage_table(run: Run) -> Table:
    counts = ("calls", "replayed", "input_tokens", "output_tokens")
    table = new_table("Model", "Role", "Calls", "Replayed", "Tokens in", "Tokens out", "Cost")
    for row in (*run.usage["by_model"], {"model": "Total", "role": "", **run.usage}):
        numbers = (f"{row[name]:,}" for name in counts)
        table.add_row(printable(row["model"]), row["role"], *numbers, money(row["cost_usd"]))
    return table


def _print_findings(console: Console, title: str, findings: Sequence[Finding], count: int) -> None:
    if quoted := worst((finding for finding in findings if finding.text), count):
        console.print(title, style="bold")
        for finding in quoted:
            console.print(printable(f"“{one_line(finding.text or '', 200)}”"))
            where = _place_in_chat(finding)
            console.print(printable(f"  {one_line(finding.message, 400)}{where}"), style="dim")


def print_comparison(comparison: Comparison, console: Console | None = None) -> None:
    console, table = console or new_console(), new_table(*changes.HEADINGS)
    tone, headline = changes.headline(comparison)
    rows = changes.rows(comparison)
    table.columns[0].width = max(
        len(word) for row in (["Metric"], *rows) for word in row[0].split()[:2]
    )
    for row in rows:
        table.add_row(*map(printable, row))
    console.print(headline, style=_TONES[tone], end="\n\n")
    console.print(table)
    console.print(changes.NOTE, style="dim", end="\n\n")
    _print_findings(console, f"Newly broken: {len(comparison.findings)}", comparison.findings, 6)
    for warning in comparison.warnings:
        console.print(printable(f"warning: {warning}"), style="yellow")


def print_review(review: Review, console: Console | None = None) -> None:
    console = console or new_console()
    for number, line in enumerate(review_lines(review)):
        console.print(printable(line), style="" if number else "bold")
    if review.accepted:
        fine = counted(review.accepted, "finding")
        console.print(
            f"You marked {fine} as fine. To leave them out of later runs, give this run's "
            "folder as --accept."
        )
    elif not review.results:
        console.print(f"The run now has {counted(len(review.marks), 'mark')}.")
    for warning in review.warnings:
        console.print(printable(f"warning: {warning}"), style="yellow")
