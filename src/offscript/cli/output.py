"""What a command prints: a summary for people, or JSON."""

import contextlib
import json
import sys
from collections.abc import Callable
from typing import Any

import typer

import offscript
from offscript.errors import printable


def run_and_print(command: Callable[..., "offscript.Run"], first: object, **options: Any) -> None:
    """Runs a command and prints its summary. Exits with 1 if a gate failed."""
    as_json, markdown = options.pop("json"), options.pop("markdown")
    tables = options.pop("tables", True)  # Only a check leaves them out.
    # What a user's bot prints must not end up inside the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        run = command(first, **options)

    from offscript.assessment import assess
    from offscript.reporting import print_summary, run_markdown
    from offscript.suites.verdict import Tone

    if as_json:
        print(json.dumps(run.summary, indent=1))
    elif markdown and not run.config.dry_run:
        print(run_markdown(assess(run)), end="")
    else:
        print_summary(assess(run), tables=tables)
    if as_json:  # The summary for people says this itself.
        for tone, line in assess(run).gate_lines:
            if tone is not Tone.GOOD:
                print(printable(line), file=sys.stderr)
    if not run.passed:
        raise typer.Exit(1)


def print_as(value: Any, for_people: Callable[[Any], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(value, indent=1))
    else:
        for_people(value)
