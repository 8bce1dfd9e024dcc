"""Saving a mark at once, and bringing the run's review up to date behind it."""

import asyncio
from typing import Any

from offscript.api.reviewing import update_review
from offscript.errors import OffscriptError
from offscript.reporting.reviews import review_lines
from offscript.runs.marks import labels_of, saved_marks
from offscript.runs.review import UNMARKED, read_review
from offscript.serving.run_index import RunIndex, RunLocation


class Reviewer:
    def __init__(self, index: RunIndex) -> None:
        self._index = index
        self._tasks: dict[RunLocation, asyncio.Task[None]] = {}
        self._problems: dict[RunLocation, str] = {}

    def catch_up(self, place: RunLocation) -> asyncio.Task[None]:
        if place not in self._tasks or self._tasks[place].done():
            self._tasks[place] = asyncio.create_task(self._updating(place))
        return self._tasks[place]

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks.values())

    async def _updating(self, place: RunLocation) -> None:
        try:
            while saved_marks(place.folder):
                await asyncio.to_thread(lambda: update_review(self._index.open(place).run, {}))
            self._problems.pop(place, None)
        except OffscriptError as error:
            self._problems[place] = f"Your marks are saved, but the review is behind: {error}"

    def state(self, place: RunLocation) -> dict[str, Any]:
        """Returns every mark, and what the review says so far."""
        run = self._index.open(place).on_disk
        saved = saved_marks(place.folder)  # First, as each goes only once the review has it.
        review = read_review(place.folder, run.results)
        marks = (review.marks if review else {}) | labels_of(saved, run.of_results)
        problem = self._problems.get(place, "")
        return {
            "marks": {name: label for name, label in marks.items() if label != UNMARKED},
            "lines": list(review_lines(review)) if review else [],
            "warnings": review.warnings if review else [],
            "updating": bool(saved) and not problem,
            "problem": problem,
        }
