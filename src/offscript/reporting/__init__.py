"""Views of a stored run. They read nothing else."""

from offscript.reporting.html import render_html
from offscript.reporting.inputs import print_chats, print_draft, print_personas, print_prices
from offscript.reporting.markdown import comparison_markdown, run_markdown
from offscript.reporting.pages import write_page
from offscript.reporting.sizes import print_sizes
from offscript.reporting.terminal import (
    print_comparison,
    print_leaderboard,
    print_page,
    print_review,
    print_summary,
)

__all__ = [
    "comparison_markdown",
    "print_chats",
    "print_comparison",
    "print_draft",
    "print_leaderboard",
    "print_page",
    "print_personas",
    "print_prices",
    "print_review",
    "print_sizes",
    "print_summary",
    "render_html",
    "run_markdown",
    "write_page",
]
