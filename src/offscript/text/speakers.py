"""What is known of the character whose replies are read, and how its name is recognised."""

import re
from dataclasses import dataclass
from functools import lru_cache

from offscript.inputs import Persona
from offscript.inputs.descriptions import describes_a_narrator, introduced_name

_TITLES = (
    "captain|commander|dame|doctor|dr|father|general|king|lady|lord|maester|master|miss|mr|mrs|ms"
    "|prince|princess|professor|queen|ser|sergeant|sir|sister"
)
_NOT_NAMES = {*_TITLES.split("|"), "the", "of", "van", "von", "de", "jr", "and"}
_LETTER = r"[^\W\u3040-\u9fff]"  # Of a script that puts spaces between words.
_PRONOUNS = {"she": "she", "her": "she", "he": "he", "his": "he", "they": "they", "their": "they"}


@dataclass(frozen=True)
class Speaker:
    """What is known of the character whose replies are read."""

    name: str = ""
    pronoun: str = ""  # "she" or "he", where its description settles that.
    narrates: bool = False  # It tells a story, and is none of the people in it.

    @property
    def name_pattern(self) -> re.Pattern[str]:
        return _name_pattern(self.name)

    def has_another_pronoun_than(self, tag: str) -> bool:
        """Returns True if the character is a "she" and the tag is "he says", or the reverse."""
        used = _PRONOUNS.get(tag.partition(" ")[0].lower(), "they")
        return bool(self.pronoun) and used not in (self.pronoun, "they")

    def is_called(self, name: str) -> bool:
        """Returns True if one name is the other or a part of it. A shared surname is not enough."""
        own, other = (set(_parts_of(spelling.lower())) for spelling in (self.name, name))
        return bool(own and other) and (own <= other or other <= own)


def _parts_of(name: str) -> list[str]:
    words = re.findall(r"[^\W_][\w'’-]*", name)
    return [word for word in words if word.lower() not in _NOT_NAMES] or words


@lru_cache(maxsize=256)
def _name_pattern(name: str) -> re.Pattern[str]:
    """Matches any part of the name, after any titles, and nothing if there is no name."""
    if not (parts := _parts_of(name)):
        return re.compile(r"(?!)")
    spellings = "|".join(
        re.escape(spelling)
        for part in parts
        for spelling in dict.fromkeys([part, part.capitalize(), part.upper()])
    )
    return re.compile(
        rf"(?<!{_LETTER})(?:(?i:{_TITLES})\.? )?(?:{spellings})(?: (?:{spellings}))*(?!{_LETTER})"
    )


def speaker_of(persona: Persona | None, name: str = "") -> Speaker:
    """Returns how the persona can be recognised in a text.

    `name` is what the log calls the character, for a persona that has none.
    """
    if persona is None:
        return Speaker(name)
    return _speaker(persona.name or name, persona.description)


@lru_cache(maxsize=256)
def _speaker(name: str, description: str) -> Speaker:
    # The first pronoun that opens a sentence: later ones are often about other people.
    pronoun = re.search(r"(?:^|[.!?] )(She|Her|He|His|They|Their)\b", description[:1000], re.M)
    settled = _PRONOUNS[pronoun[1].lower()] if pronoun else ""
    return Speaker(
        name=name or introduced_name(description),
        pronoun="" if settled == "they" else settled,
        narrates=describes_a_narrator(description),
    )
