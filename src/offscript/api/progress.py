"""A progress bar with the time left, and warnings as they arise, on standard error."""

import contextlib
import time
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from offscript.errors import printable
from offscript.runs import RunWarning, WarningKind

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_SECONDS_A_LOG_LINE = 15.0
_ESTIMATING = "estimating the time left"


class ProgressDisplay:
    def __init__(self, *, quiet: bool, file: Path | None = None) -> None:
        self._file = file
        self._warnings: set[RunWarning] = set()
        self._console: Console | None = None
        self._bar: Progress | None = None
        if not quiet:
            from rich import console  # Slow to import, and a quiet run prints nothing.

            self._console = console.Console(stderr=True, soft_wrap=True)
            if self._console.is_terminal or self._console.is_jupyter:
                self._bar = _new_bar(self._console)
        self._stage, self._total, self._done = "", 0, 0
        self._marks: list[tuple[float, int]] = []  # The time and the steps done, once a second.
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        if self._file:
            self._file.unlink(missing_ok=True)

    def begin(self, stage: str) -> None:
        """Starts the count again, for work whose whole length cannot be known."""
        self._stage, self._total, self._done, self._marks = f"{stage}: ", 0, 0, []
        self._update_bar(description=self._stage, completed=0)

    def expect(self, steps: int) -> None:
        self._total += steps
        self._update_bar(total=self._total, left=_ESTIMATING)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        now = time.monotonic()
        if not self._marks or now - self._marks[-1][0] >= 1:
            self._marks.append((now, self._done))
            if self._file:
                with contextlib.suppress(OSError):  # The run matters more than the viewer's line.
                    self._file.write_text(self._line(now), "utf-8")
        if self._bar:
            self._update_bar(completed=self._done, left=self._time_left(now))
        elif now - self._logged > _SECONDS_A_LOG_LINE:
            self._logged = now
            self._print(self._line(now))

    def _line(self, now: float) -> str:
        return f"{self._stage}{self._done / max(1, self._total):.0%} done, {self._time_left(now)}"

    def warn(self, message: str, kind: WarningKind = WarningKind.OTHER) -> None:
        self.add_warning(RunWarning(message, kind))

    def add_warning(self, warning: RunWarning) -> None:
        # The summary lists what was left out under a heading of its own.
        if warning not in self._warnings and warning.kind is not WarningKind.LEFT_OUT:
            style = "bold red" if warning.kind is WarningKind.BIAS else "yellow"
            self._print(f"warning: {printable(warning.text)}", style)
        self._warnings.add(warning)

    @property
    def warnings(self) -> list[RunWarning]:
        return sorted(self._warnings, key=lambda warning: warning.text)

    def _update_bar(self, **fields: Any) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], **fields)

    def _print(self, line: str, style: str | None = None) -> None:
        if self._console:
            self._console.print(line, style=style, markup=False, emoji=False, highlight=False)

    def _time_left(self, now: float) -> str:
        # Replayed steps and the loading of models come first, and say nothing of the pace to come.
        if len(self._marks) < 3:
            return _ESTIMATING
        since, done_then = self._marks[max(1, len(self._marks) // 4)]
        seconds = (self._total - self._done) * (now - since) / max(1, self._done - done_then)
        return f"about {timedelta(seconds=round(seconds))} left"


def _new_bar(console: "Console") -> "Progress":
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("Asking and judging"),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=None, left="")
    return bar
