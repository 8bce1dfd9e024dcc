"""Views of a stored run. They read nothing else."""

from offscript.report.html import render_html
from offscript.report.terminal import print_persona, print_prices, print_summary

__all__ = ["print_persona", "print_prices", "print_summary", "render_html"]
