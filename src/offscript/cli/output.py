"""What a command prints: a summary for people, or JSON."""

import contextlib
import json
import sys
from collections.abc import Callable
from typing import Any

import typer

import offscript


def run_and_print(command: Callable[..., "offscript.Run"], first: object, **options: Any) -> None:
    from offscript.reporting import print_summary, run_markdown

    forms = {name: options.pop(name) for name in ("json", "markdown")}
    # What a user's bot prints must not end up inside the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        run = command(first, **options)
    if options["dry_run"]:
        forms["markdown"] = False
    finish(run, print_summary, run_markdown, **forms)


def finish(
    outcome: Any,
    for_people: Callable[[Any], None],
    in_markdown: Callable[[Any], str],
    *,
    json: bool,
    markdown: bool,
) -> None:
    """Print a run or a comparison, and exit with 1 if it did not pass."""
    if markdown and not json:
        print(in_markdown(outcome), end="")
    else:
        print_as(outcome.summary if json else outcome, for_people, as_json=json)
    if not outcome.passed:
        raise typer.Exit(1)


def print_as(value: Any, for_people: Callable[[Any], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(value, indent=1))
    else:
        for_people(value)
