"""The rules and the accepted findings that `--like` takes from an earlier check.

They come from that run's own copies. It may be someone else's, so no path that it names is opened.
"""

import base64
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offscript.api.options import Options
from offscript.errors import InputError
from offscript.inputs.accepted import files_of
from offscript.inputs.files import reading
from offscript.inputs.settings import listed
from offscript.runs import Run
from offscript.runs.folder import notes_of

COPIES = "copies"  # Its key in `run.db`, which alone may hold the secrets among the rules.
_CARRIED = {"rules": "rules", "accept": "accepted findings"}


def copies_of(options: Options) -> dict[str, list[dict[str, str]]]:
    """Returns the files that a later check would take over. A pipe cannot be read twice."""
    copies = {}
    for name in _CARRIED:
        paths = listed(getattr(options, name))
        files = [file for path in paths for file in files_of(path)]
        if files and all(file.is_file() for file in files):
            copies[name] = list(map(_copy_of, files))
    return copies


def _copy_of(file: Path) -> dict[str, str]:
    with reading(file):
        return {"name": file.name, "content": base64.b64encode(file.read_bytes()).decode()}


@contextlib.contextmanager
def carried_over(earlier: Run | None, options: Options) -> Iterator[tuple[Options, dict[str, Any]]]:
    """Gives the options with the earlier run's files where they name none, and what to record."""
    wanted = [n for n in _CARRIED if earlier and earlier.settings.get(n) and not options.given(n)]
    if earlier is None or not wanted:
        yield options, {}
        return
    copies = notes_of(earlier.out, COPIES)[COPIES] or {}
    for name in wanted:
        if name not in copies:
            raise InputError(
                f"--like: {earlier.out} holds no copy of its {_CARRIED[name]}. Name them with "
                f"--{name}."
            )
    with tempfile.TemporaryDirectory() as folder:
        update: dict[str, Any] = {}
        for name in wanted:
            files = tuple(_restored(copy, folder) for copy in copies[name])
            update[name] = files[0] if name == "rules" else files
        yield options.model_copy(update=update), {name: earlier.settings[name] for name in wanted}


def _restored(copy: dict[str, str], within: str) -> Path:
    path = Path(tempfile.mkdtemp(dir=within), Path(copy["name"]).name)
    with reading(path):
        path.write_bytes(base64.b64decode(copy["content"]))
    return path
