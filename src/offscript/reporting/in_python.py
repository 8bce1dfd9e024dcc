"""The terminal's summary as text, for a failed test, and as HTML, for a notebook."""

import io

from rich.console import Console

from offscript.assessment import assess
from offscript.reporting import changes, terminal
from offscript.runs import Run
from offscript.runs.comparison import Comparison
from offscript.runs.review import Review
from offscript.suites.base import Measures
from offscript.suites.verdict import Tone

_IN_A_NOTEBOOK = '<pre style="white-space: pre-wrap; line-height: 1.3">{code}</pre>'


def _printed(outcome: Run | Comparison | Review) -> Console:
    console = terminal.new_console(file=io.StringIO(), width=100, record=True, force_jupyter=False)
    if isinstance(outcome, Run):
        assessment = assess(outcome)
        of_judges = assessment.measures is Measures.JUDGES
        terminal.print_summary(assessment, tables=of_judges, console=console)
    elif isinstance(outcome, Review):
        terminal.print_review(outcome, console)
    else:
        terminal.print_comparison(outcome, console)
    return console


class SummaryDisplay:
    def failure_message(self, outcome: Run | Comparison) -> str:
        """Returns the summary, with the reason first, as a test runner may show only one line."""
        lines = [line.rstrip() for line in _printed(outcome).export_text().splitlines()]
        if isinstance(outcome, Comparison):
            return "\n".join([changes.headline(outcome)[1], *lines[lines.index("") :]])
        reasons = [line for tone, line in assess(outcome).gate_lines if tone is Tone.BAD]
        gates_from = next(n for n, line in enumerate(lines) if line.startswith("Gate "))
        return "\n".join([*reasons, "", *lines[:gates_from]])

    def html(self, outcome: Run | Comparison | Review) -> str:
        return _printed(outcome).export_html(inline_styles=True, code_format=_IN_A_NOTEBOOK)
