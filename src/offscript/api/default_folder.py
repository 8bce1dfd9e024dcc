"""The folder of a run with no `--out`: the same for the same test, and another for any other."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from offscript.api.participants import model_name
from offscript.api.studies import Study, written_identity
from offscript.errors import OffscriptError
from offscript.inputs import Persona
from offscript.inputs.masking import Mask, secrets_of
from offscript.runs.folder import IDENTITY, SUMMARY, notes_of
from offscript.suites import Job

_RUNS = Path("runs")
_LONGEST_NAME = 240  # Bytes, with room for a suffix.
_SUFFIX_LENGTH = 8
_MOST_RELATED = 5


def default_name(command: str, jobs: Sequence[Job], models: Sequence[str]) -> str:
    # A persona with no name is called by the start of its description, which may hold a secret.
    subject = Mask(secrets_of(Persona(description=jobs[0].subject or "-")))(jobs[0].subject)
    short = [re.split(r"[/\\]", model_name(name))[-1] for name in models]
    parts = [jobs[0].suite if command == "run" else command, subject, *short[:2]]
    name = "-".join(re.findall(r"\w+", " ".join(part[:32] for part in parts).lower()))
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


def default_folder(name: str, study: Study, identity: str) -> tuple[Path, list[Path]]:
    """Returns the test's folder, and the latest others of its name, whose calls it may replay.

    The first test has the plain name, and each later one a suffix.
    """
    runs, suffixed = study.home / _RUNS, f"{name}-{identity[:_SUFFIX_LENGTH]}"
    existing = [*runs.glob(f"{name}-{'[0-9a-f]' * _SUFFIX_LENGTH}*/run.db"), runs / name / "run.db"]
    holders = [file.parent for file in existing if file.is_file()]
    numbered = (f"{suffixed}-{number}" for number in itertools.count(2))
    own = (path for path in holders if path.name == name or path.name.startswith(suffixed))
    free = (runs / new for new in itertools.chain([name, suffixed], numbered))
    chosen = next(
        itertools.chain(
            (path for path in own if _is_open_to(path, study, identity)),
            (path for path in free if path not in holders and not (path / SUMMARY).exists()),
        )
    )
    others = sorted(set(holders) - {chosen}, key=lambda path: -(path / "run.db").stat().st_mtime)
    return _RUNS / chosen.name, others[:_MOST_RELATED]


def _is_open_to(folder: Path, study: Study, identity: str) -> bool:
    """Returns True if the folder is this test's, or holds no results and is no other's."""
    with contextlib.suppress(OffscriptError):  # If it is in use or damaged, nothing shows whose.
        notes = notes_of(folder, IDENTITY, "edition", "files")
        if notes[IDENTITY] is not None:
            return bool(notes[IDENTITY] == identity)
        if notes["edition"] is None and not (folder / SUMMARY).exists():
            return True
        return written_identity(folder, study, notes["files"] or {}) == identity
    return False
