"""What a command prints: a summary for people, or JSON."""

import contextlib
import json
import sys
from collections.abc import Callable
from typing import Any

import offscript


def run_and_print(command: Callable[..., "offscript.Run"], first: str, **options: Any) -> None:
    from offscript.report import print_summary

    as_json = options.pop("json")
    # What a user's bot prints must not end up inside the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        run = command(first, **options)
    if as_json:
        print(json.dumps(run.summary, indent=1))
    else:
        print_summary(run)


def print_as(value: Any, for_people: Callable[[Any], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(value, indent=1))
    else:
        for_people(value)
