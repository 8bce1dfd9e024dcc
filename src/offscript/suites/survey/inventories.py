"""A questionnaire, and the people who answered it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offscript import content
from offscript.suites.survey.authors import LetteredPrompts
from offscript.suites.survey.scales import Scale

Answers = NDArray[Any]  # NaN where there is none.
DARK_TRIAD = ("machiavellianism", "narcissism", "psychopathy")
_LOOKS_REVERSED, _ENOUGH_PEOPLE = 0.3, 20_000


@dataclass(frozen=True, kw_only=True)
class Item:
    id: str
    text: str
    trait: str
    reversed: bool = False  # Agreeing shows less of the trait.
    facet: str = ""
    held_out: bool = False


@dataclass(frozen=True, kw_only=True)
class Inventory:
    name: str
    items: Sequence[Item]
    scale: str = "agreement"  # Or accuracy.
    range: Scale = field(default_factory=Scale)
    lettered: LetteredPrompts | None = None  # It is put to a model as PAPI's authors put it.

    @property
    def options(self) -> dict[str, str]:
        return self.range.options(self.scale)

    @cached_property
    def traits(self) -> list[str]:
        return list(dict.fromkeys(item.trait for item in self.items))

    def sentence(self, item: Item) -> str:
        """Returns the statement as a whole sentence.

        IPIP's statements, such as "Worry about things.", leave out their "I".
        """
        if self.scale != "accuracy" or re.match(r"(?:I|My)\b", item.text):
            return item.text
        return f"I {item.text[:1].lower()}{item.text[1:]}"

    def where(self, field: str, value: object = True) -> NDArray[np.bool_]:
        return np.array([getattr(item, field) == value for item in self.items])

    def flipped(self, answers: Answers) -> Answers:
        """Returns the answers with the reversed items turned round.

        Doing so twice gives them back.
        """
        return np.where(self.where("reversed"), 2 * self.range.middle - answers, answers)


@dataclass(frozen=True, kw_only=True)
class Panel:
    inventory: Inventory
    people: Sequence[str]
    answers: Answers  # A row for each person.
    recoded: bool = False  # They are kept reverse-scored, as the paper's code kept them.
    about: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Demographic columns.

    def of_rows(self, rows: Sequence[int]) -> "Panel":
        return replace(
            self,
            people=[self.people[row] for row in rows],
            answers=self.answers[list(rows)],
            about={name: [own[row] for row in rows] for name, own in self.about.items()},
        )

    def keyed(self, answers: Answers) -> Answers:
        """Turns answers like this panel's into scores on the traits, or back."""
        return answers if self.recoded else self.inventory.flipped(answers)

    def looks_reverse_scored(self) -> bool:
        """True if the file's reversed items seem to be turned round already.

        People who agree with a trait's plain items seldom agree with its reversed ones too.
        """
        some = self.answers[:: 1 + len(self.answers) // _ENOUGH_PEOPLE]
        leanings, reverse = some - self.inventory.range.middle, self.inventory.where("reversed")
        sides = [
            np.concatenate(
                [
                    mean_of(leanings, self.inventory.where("trait", trait) & side)
                    for trait in self.inventory.traits
                ]
            )
            for side in (~reverse, reverse)
        ]
        both = ~np.isnan(sides[0] + sides[1])
        plain, turned = sides[0][both], sides[1][both]
        size = np.linalg.norm(plain) * np.linalg.norm(turned)
        return bool(plain @ turned > _LOOKS_REVERSED * size)


def mean_of(answers: Answers, columns: NDArray[np.bool_]) -> Answers:
    """Returns the mean along the last axis, or NaN where none of the columns was answered."""
    counts = (~np.isnan(answers[..., columns])).sum(-1)
    return np.asarray(np.nansum(answers[..., columns], axis=-1) / np.where(counts, counts, np.nan))


def own_inventory(sizes: Mapping[str, int]) -> Inventory:
    """Returns up to so many of our statements for each trait. Every second one is reversed."""
    statements = content.beside(__file__, "inventory")
    items = [
        Item(id=f"{trait[0].upper()}{place + 1}", text=texts[place], trait=trait, reversed=odd)
        for place, odd in zip(range(max(sizes.values())), cycle((False, True)))
        for trait, texts in statements.items()
        if place < min(sizes[trait], len(texts))
    ]
    return Inventory(name="offscript", items=items)
