"""A progress bar with the time left, and warnings as they arise, on standard error."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from offscript.errors import printable
from offscript.runs import RunWarning, WarningKind

_SECONDS_A_LOG_LINE = 15.0
_ESTIMATING = "estimating the time left"


class ProgressDisplay:
    def __init__(self, *, quiet: bool) -> None:
        self._warnings: set[RunWarning] = set()
        self._console = Console(stderr=True, quiet=quiet, soft_wrap=True)
        self._live = not quiet and (self._console.is_terminal or self._console.is_jupyter)
        self._bar = Progress(
            TextColumn("Asking and judging"),
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=None, left="")
        self._stage, self._total, self._done = "", 0, 0
        self._marks: list[tuple[float, int]] = []  # The time and the steps done, once a second.
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def begin(self, stage: str) -> None:
        """Starts the count again, for work whose whole length cannot be known."""
        self._stage, self._total, self._done, self._marks = f"{stage}: ", 0, 0, []
        self._bar.update(self._task, description=self._stage, completed=0)

    def expect(self, steps: int) -> None:
        self._total += steps
        self._bar.update(self._task, total=self._total, left=_ESTIMATING)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        now = time.monotonic()
        if not self._marks or now - self._marks[-1][0] >= 1:
            self._marks.append((now, self._done))
        if self._live:
            self._bar.update(self._task, completed=self._done, left=self._time_left(now))
        elif now - self._logged > _SECONDS_A_LOG_LINE:
            self._logged = now
            share = self._done / self._total
            self._console.print(f"{self._stage}{share:.0%} done, {self._time_left(now)}")

    def warn(self, message: str, kind: WarningKind = WarningKind.OTHER) -> None:
        self.add_warning(RunWarning(message, kind))

    def add_warning(self, warning: RunWarning) -> None:
        # The summary lists what was left out under a heading of its own.
        if warning not in self._warnings and warning.kind is not WarningKind.LEFT_OUT:
            style = "bold red" if warning.kind is WarningKind.BIAS else "yellow"
            self._console.print(Text(f"warning: {printable(warning.text)}", style=style))
        self._warnings.add(warning)

    @property
    def warnings(self) -> list[RunWarning]:
        return sorted(self._warnings, key=lambda warning: warning.text)

    def _time_left(self, now: float) -> str:
        # Replayed steps and the loading of models come first, and say nothing of the pace to come.
        if len(self._marks) < 3:
            return _ESTIMATING
        since, done_then = self._marks[max(1, len(self._marks) // 4)]
        seconds = (self._total - self._done) * (now - since) / max(1, self._done - done_then)
        return f"about {timedelta(seconds=round(seconds))} left"
