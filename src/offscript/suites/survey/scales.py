"""The answers that a questionnaire allows: from 2 to 11 whole numbers, with words for some."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from offscript import content
from offscript.errors import InputError
from offscript.runs import Unit

_MOST_POINTS = 11
_STRAY = 0.002  # An answer that is rarer is taken for a slip or a code, and no end of the scale.
_MANY_ANSWERS = 500  # Among so many, an end that nobody chose is no part of the scale.
_MANY_ZEROS = 0.02


@dataclass(frozen=True)
class Scale:
    low: int = 1
    high: int = 5
    labels: tuple[str, ...] = ()  # The user's own words, from low to high.

    def __str__(self) -> str:
        return f"{self.low} to {self.high}"

    @classmethod
    def parse(cls, given: str) -> Self:
        """Reads "7", "0-10" or "Never; Sometimes; Often"."""
        if ends := re.fullmatch(r"\s*(?:(\d{1,2})\s*(?:-|–|to|\.\.)\s*)?(\d{1,2})\s*", given):
            scale = cls(int(ends[1] or 1), int(ends[2]))
        else:
            labels = tuple(filter(None, map(str.strip, re.split(r"[;|]", given))))
            scale = cls(1, len(labels), labels)
        if not 2 <= len(scale.points) <= _MOST_POINTS:
            raise InputError(
                '--scale: give 2 to 11 points, as "1-7", "0-10" or "Never; Sometimes; Often".'
            )
        return scale

    @classmethod
    def of(cls, unit: Unit) -> Self:
        return cls(*unit.detail.get("scale", ()))

    @classmethod
    def shown_by(cls, counts: Mapping[int, int]) -> Self | None:
        """Returns the scale that these answers point to, or None if 0 may be an answer or none."""
        total = sum(counts.values())
        common = {answer for answer, count in counts.items() if count > max(1, _STRAY * total)}
        top = max(common, default=5)
        is_plain = top <= _MOST_POINTS and set(range(1, top + 1)) <= counts.keys()
        if counts.get(0, 0) > _MANY_ZEROS * total and top != 5:
            return cls(0, top) if is_plain and top in (1, 10) else None
        is_another = top > 5 or (top > 1 and total >= _MANY_ANSWERS and max(counts) == top)
        return cls(1, top) if is_plain and is_another else cls()

    @property
    def points(self) -> range:
        return range(self.low, self.high + 1)

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def is_usual(self) -> bool:
        return (self.low, self.high) == (1, 5)

    def on_five(self, answer: float) -> float:
        """Returns the answer on the scale from 1 to 5 that traits are stated on."""
        return 1 + 4 * (answer - self.low) / (self.high - self.low)

    def options(self, kind: str) -> dict[str, str]:
        """Returns each answer with its wording. `kind` is agreement or accuracy."""
        five, count = content.beside(__file__, "wording")["scales"][kind], len(self.points)
        words = {2: [five[1], five[3]], 3: five[1:4], 4: [*five[:2], *five[3:]], 5: five}.get(count)
        if words is None:
            between = (five[2] if point == self.middle else "" for point in self.points[1:-1])
            words = [five[0], *between, five[-1]]
        return dict(zip(map(str, self.points), self.labels or words, strict=True))
