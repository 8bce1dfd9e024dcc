"""The entry point, and how each way of ending is told: one line and an exit status."""

import gc
import io
import shlex
import signal
import sys
from typing import NoReturn

import typer

from offscript.cli.app import build_app
from offscript.errors import OffscriptError, Stopped, one_line, printable

_INTERRUPTED = 130  # What Typer returns for Ctrl-C.


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make many objects that never die. Searching them for garbage, during the run and
    # again at exit, would take half a second.
    gc.set_threshold(50_000)
    status = run_command(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run_command(arguments: list[str]) -> int:
    try:
        app = build_app(arguments)
        status = app(arguments or ["--help"], prog_name="offscript", standalone_mode=False)
        if status == _INTERRUPTED:
            raise Stopped("interrupted.")
    except Stopped as error:
        again = shlex.join(["offscript", *(each for each in arguments if each != "--fresh")])
        _tell(f"stopped: {error.with_flags}")
        _tell(f"Finished calls are saved. To resume, run: {again}")
        return error.exit_status
    except OffscriptError as error:
        _tell(f"error: {one_line(error.with_flags, 600)}")
        return error.exit_status
    except typer.TyperException as error:
        _tell(f"error: {one_line(error.format_message())} See --help.")
        return 2
    return status or 0


def _tell(line: str) -> None:
    print(printable(line), file=sys.stderr)
