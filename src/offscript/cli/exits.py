"""The entry point, and how each way of ending is reported: one line and an exit status."""

import contextlib
import errno
import gc
import io
import os
import shlex
import signal
import sys
import traceback
from typing import NoReturn

import typer

from offscript.cli.app import build_app
from offscript.errors import OffscriptError, Stopped, one_line, printable

_BROKE_DOWN = 4
_INTERRUPTED = 130  # What Typer returns for Ctrl-C.


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make many objects that never die. Searching them for garbage, during the run and
    # again at exit, would take half a second.
    gc.set_threshold(50_000)
    status = _run_to_the_end(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _run_to_the_end(arguments: list[str]) -> int:
    """Returns the exit status. Python's own for a crash is 1, which would read as a failed gate."""
    try:
        status = run_command(arguments)
        sys.stdout.flush()
        return status
    except SystemExit as exit:  # Typer and Rich both turn a closed pipe into this.
        if not isinstance(exit.__context__, BrokenPipeError):
            raise
        _give_up_on_output(exit.__context__)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):
            _give_up_on_output(error)
        else:
            traceback.print_exc()
    return _BROKE_DOWN


def _give_up_on_output(error: OSError) -> None:
    with contextlib.suppress(OSError):
        _tell(f"error: the output could not be written ({error.strerror}). A run is still saved.")
    # Python would try again as it exits, and then change the status.
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run_command(arguments: list[str]) -> int:
    try:
        app = build_app(arguments)
        status = app(arguments or ["--help"], prog_name="offscript", standalone_mode=False)
        if status == _INTERRUPTED:
            raise Stopped("interrupted.")
    except Stopped as error:
        again = shlex.join(
            ["offscript", *(argument for argument in arguments if argument != "--fresh")]
        )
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
