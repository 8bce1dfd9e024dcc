"""Telling whom a clause of narration is about: the character, or somebody else."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from offscript.inputs import Persona
from offscript.inputs.descriptions import describes_a_narrator, introduced_name


class Who(Enum):
    CHARACTER = auto()
    OTHER = auto()
    UNCLEAR = auto()


_TITLES = (
    "captain|commander|dame|doctor|dr|father|general|king|lady|lord|maester|master|miss|mr|mrs|ms"
    "|prince|princess|professor|queen|ser|sergeant|sir|sister"
)
_NOT_NAMES = {*_TITLES.split("|"), "the", "of", "van", "von", "de", "jr", "and"}
_PEOPLE = (
    rf"{_TITLES}|aunt|barkeep|bartender|boy|brother|child|clerk|client|cousin|customer|dad|daughter"
    "|driver|figure|friend|girl|grandfather|grandmother|guard|guy|herald|husband|innkeeper|kid|lad"
    "|man|merchant|mom|mother|mum|neighbou?r|nurse|officer|partner|priest|robot|servant|soldier"
    "|someone|somebody|son|stranger|student|teacher|uncle|waiter|waitress|wife|woman"
)
_SAYS = (
    r"(?:add|admit|announce|answer|ask|bark|call|continue|crie|cry|declare|echo|explain|growl|hiss"
    r"|insist|intone|mumble|murmur|mutter|read|repeat|replie|reply|scream|shout|snap|state|whisper"
    r"|write|yell|chirp|interrupt)(?:t?e?d|e?s)?|says?|said|tells?|told|wrote|speaks|spoke"
)
SPEECH_VERB = re.compile(rf"\b(?:{_SAYS})\b")
_A_PERSON = re.compile(
    r"(?i)(?:(?:an?|the|my|your|his|her|their|one|another) (?:[\w-]+ ){0,2})?"
    rf"(?:{_PEOPLE})\b(?!['’]s)"
)
_A_THING = re.compile(
    r"(?i)(?:an?|the|this|that|these|those|it|its|there|no|not|nothing|something|every|each|one"
    r"|some|just|only|my|your|what|maybe)\b"
)
_NAME_AND_VERB = re.compile(
    r"(?:[A-Z][\w'-]+(?<!ed)(?<!ing) ){1,3}(?!was\b)"
    r"(?:[a-z]{2,}(?:ed|s)|ran|sat|stood|came|took|shook|went|gave|put|set|said|spoke|held|drew"
    r"|threw|let|made|didn)\b"
)
_OPENING_WORDS = re.compile(
    r"(?i)(?:\W+|(?:and|but|then|still|now|so|at last|finally|(?:\w{4,}ly(?=,)))\b)*"
)
_OPENING_CLAUSE = re.compile(
    r"(?i)(?:\w+ing|with|without|after|before|as|when|for|at|in|on|behind|from)\b[^,]{0,80}, "
)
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

    def is_called(self, name: str) -> bool:
        """Returns True if one name is the other or a part of it. A shared surname is not enough."""
        own, other = (set(_parts_of(spelling.lower())) for spelling in (self.name, name))
        return bool(own and other) and (own <= other or other <= own)

    def subject_of(self, clause: str, before: Who | None = None) -> Who | None:
        """Returns whom a clause is about, or None for a thing. `before` is who acted last."""
        clause = clause[_length_of(_OPENING_WORDS, clause) :]
        clause = clause[_length_of(_OPENING_CLAUSE, clause) :]
        first = re.match(r"[^\W\d_]+", clause)
        if first is None:
            return None
        word = first[0].lower()
        if self.name_pattern.match(clause) or word == "i":
            return Who.CHARACTER
        if word == "you":
            return Who.OTHER
        if word in _PRONOUNS:
            return self._meant_by(_PRONOUNS[word], before)
        if _A_PERSON.match(clause):
            # "The old woman" may be the character, but "a boy" and "my aunt" never are.
            return Who.UNCLEAR if word == "the" or not self.name else Who.OTHER
        if _A_THING.match(clause) or not first[0].istitle():
            return None
        # A name, or only the capital of a first word: "Pip ran up", but "Rain fell".
        return Who.UNCLEAR if _NAME_AND_VERB.match(clause) else None

    def sayer_in(self, tag: str, before: Who | None) -> Who | None:
        """Returns who speaks, by a tag such as "she said" or "said the guard"."""
        tag = tag.strip()
        if inverted := SPEECH_VERB.match(tag):
            tag = f"{tag[inverted.end() :].strip(' .,')} {inverted[0]}"
        subject = self.subject_of(f"{tag} ", before)
        if subject in (Who.CHARACTER, Who.OTHER) or not SPEECH_VERB.search(tag):
            return subject
        is_named = tag[:1].isupper() and not _A_THING.match(tag) and not _starts_with_pronoun(tag)
        if self.name and not self.narrates and is_named:
            return Who.OTHER
        if subject is None and re.match(r"(?i)\W*(?:an?|the|my|your|it)\b", tag):
            return Who.UNCLEAR if self.narrates else Who.OTHER
        return subject

    def _meant_by(self, pronoun: str, before: Who | None) -> Who:
        if self.narrates:
            return Who.UNCLEAR
        if self.pronoun and pronoun != self.pronoun:
            return Who.UNCLEAR if pronoun == "they" else Who.OTHER
        return Who.CHARACTER if before in (None, Who.CHARACTER) else Who.UNCLEAR


def _starts_with_pronoun(text: str) -> bool:
    return text.partition(" ")[0].lower() in _PRONOUNS


def _length_of(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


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
    return re.compile(rf"\b(?:(?i:{_TITLES})\.? )?(?:{spellings})(?: (?:{spellings}))*\b")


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
