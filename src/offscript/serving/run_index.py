"""The runs in a folder, as the viewer lists and opens them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

from offscript.assessment import assess
from offscript.assessment.review.sheet import markable_ids
from offscript.errors import OffscriptError, printable
from offscript.models.calls import digest
from offscript.phrases import counted, joined
from offscript.reporting import render_html
from offscript.reporting.browsing import Browser
from offscript.reporting.html import edition_of
from offscript.runs import Run, read_run
from offscript.runs.folder import PROGRESS, REPORT, UnderWay, peek_at
from offscript.runs.lock import is_being_written
from offscript.runs.review import REVIEW
from offscript.suites.verdict import Tone

_DEEPEST, _MOST_OPEN = 4, 6
_Version = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class RunLocation:
    """Requests name a run by its key, so no path of theirs ever reaches the disk."""

    folder: Path
    name: str

    @property
    def key(self) -> str:
        return digest(self.name)[:12]

    def version(self, *names: str) -> _Version:
        files = (self.folder / name for name in ("run.db", *names))
        return tuple((s.st_mtime_ns, s.st_size) for s in (f.stat() for f in files if f.exists()))


@dataclass(frozen=True)
class ListedRun:
    key: str
    name: str
    tone: Tone = Tone.UNKNOWN
    verdict: str = ""
    progress: str = ""
    is_finished: bool = False
    about: list[str] = field(default_factory=list)


class OpenRun:
    """One run's results. Each part is read when it is first needed."""

    def __init__(self, place: RunLocation) -> None:
        self._place, self.on_disk = place, peek_at(place.folder)

    @cached_property
    def run(self) -> Run:
        return read_run(self._place.folder)

    @cached_property
    def browser(self) -> Browser:
        return Browser(assess(self.run), self._place.name)

    @cached_property
    def _findings(self) -> set[str]:
        return set(map(self.on_disk.id_of, chain(self.on_disk.findings, self.on_disk.doubts)))

    @cached_property
    def _replies(self) -> set[str]:
        return markable_ids(self.run)

    def can_mark(self, name: str) -> bool:
        return name in self._findings or name in self._replies

    def report(self) -> str:
        """Returns the stored report if it is of these results, as a large one takes seconds."""
        file = self._place.folder / REPORT
        stored = file.read_bytes().decode(errors="replace") if file.is_file() else ""
        if f' data-edition="{edition_of(self.on_disk)}"' in stored[:200]:
            return stored
        return render_html(assess(read_run(self._place.folder)))


class RunIndex:
    def __init__(self, root: Path) -> None:
        self.root, self._places = root, dict[str, RunLocation]()
        self._opened = lru_cache(_MOST_OPEN)(lambda place, _: OpenRun(place))
        self._finished = lru_cache(4096)(lambda place, _: _finished(place))

    def places(self) -> list[RunLocation]:
        """Returns the runs, the newest first."""
        names = {f: f.relative_to(self.root).as_posix() for f in _run_folders(self.root, _DEEPEST)}
        found = [
            RunLocation(f, printable(f.resolve().name if n == "." else n)) for f, n in names.items()
        ]
        self._places = {place.key: place for place in found}
        return sorted(found, key=lambda place: place.version(), reverse=True)

    def find(self, key: str) -> RunLocation | None:
        if key not in self._places:
            self.places()
        place = self._places.get(key)
        return place if place and self._holds(place) else None

    def _holds(self, place: RunLocation) -> bool:
        """A link may have been put in since the folder was listed."""
        is_inside = place.folder.resolve().is_relative_to(self.root.resolve())
        return is_inside and _is_a_run(place.folder)

    def open(self, place: RunLocation) -> OpenRun:
        return self._opened(place, place.version())

    def listing(self) -> list[ListedRun]:
        return list(map(self._listed, self.places()))

    def _listed(self, place: RunLocation) -> ListedRun:
        try:
            listed = self._finished(place, place.version(REVIEW))
        except UnderWay as under_way:
            calls = f"{counted(under_way.calls, 'call')} made"
            progress = f"Under way: {_progress(place) or calls}."
            return ListedRun(place.key, place.name, progress=progress)
        except OffscriptError as error:
            return ListedRun(place.key, place.name, verdict=str(error))
        if is_being_written(place.folder):
            progress = f"Running again: {_progress(place) or 'starting'}. Its last result was:"
            return replace(listed, progress=progress)
        return listed


def _is_a_run(folder: Path) -> bool:
    """False if one of its files is a link, which could lead out of the viewer's folder."""
    return (folder / "run.db").is_file() and not any(map(Path.is_symlink, folder.iterdir()))


def _run_folders(folder: Path, depth: int) -> Iterator[Path]:
    if not os.access(folder, os.R_OK | os.X_OK):
        return
    if _is_a_run(folder):
        yield folder
    for inner in folder.iterdir() if depth else ():
        if inner.is_dir() and not inner.is_symlink() and not inner.name.startswith("."):
            yield from _run_folders(inner, depth - 1)


def _progress(place: RunLocation) -> str:
    try:
        return (place.folder / PROGRESS).read_text("utf-8", "replace")[:200]
    except FileNotFoundError:
        return ""


def _finished(place: RunLocation) -> ListedRun:
    run = peek_at(place.folder)
    # An audit's verdict needs none of its replies. The others go through theirs many times.
    assessment = assess(read_run(place.folder) if run.config.models else run)
    config = assessment.run.config
    if answers := assessment.answers:
        tone, verdict = answers[0].tone, f"{answers[0].question} {answers[0].short}"
        verdict = " ".join([verdict, *answers[0].details[:1]])
    else:
        own = [verdict for own in assessment.verdicts.values() for verdict in own]
        tone, verdict = (own[0].tone, own[0].headline) if own else (Tone.UNKNOWN, "")
    made = datetime.fromtimestamp((place.folder / "run.db").stat().st_mtime)
    about = [
        joined(config.suites) if config.command == "run" else config.command,
        joined(config.models) if config.models else "",
        counted(len(run.standing), "finding"),
        "" if not run.gates else "gates passed" if run.passed else "a gate FAILED",
        f"{made:%Y-%m-%d %H:%M}",
    ]
    return ListedRun(place.key, place.name, tone, verdict, "", True, list(filter(None, about)))
