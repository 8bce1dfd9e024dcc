"""Commands about a run, ready to paste into a shell."""

import shlex
from pathlib import Path

from offscript.runs import Run


def folder_of(run: Run) -> Path:
    folder = run.out.absolute()
    return folder.relative_to(Path.cwd()) if Path.cwd() in folder.parents else folder


def command(run: Run, *words: object) -> str:
    return run.mask(shlex.join(["offscript", *map(str, words)]))
