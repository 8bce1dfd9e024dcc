"""What a persona says of its character, as plain clauses in the first person."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from offscript.inputs import Persona
from offscript.inputs.prompts.orders import is_an_order
from offscript.suites.interview.lexicon import attributes, compiled
from offscript.suites.interview.persons import uncontracted, verb_after_i, with_my
from offscript.text.claims import MOST_STATEMENTS, without_dialogue
from offscript.text.sentences import split_sentences
from offscript.text.speakers import Speaker, speaker_of

_LONGEST = 600  # Of a statement. A longer one is read no further.
_MOST_CHARACTERS = 100_000
_ASIDES = r"\b(?:also|really|always|often|usually|only|still|now|currently|just|absolutely|very) "
_FINITE = (
    r"(?:(?:never|rarely) )?(?:<verb>(?:e?s)?|\w+ies|is|am|are|has|does|do|cannot|<past_verb>)\b"
)
_THIRD_PERSON = r"(?:(?:never|rarely) )?(?:<verb>e?s|(?:carr|stud|fl)ies|is|has|does|cannot|was)\b"
_OTHER_NAMES = r"(?:[A-Z][a-z]+ (?:van|von|de|da) )?"  # Before the name that labels it.
_PARTICIPLES = {"carrying": "carry", "wearing": "wear", "living": "live", "working": "work"}
_PASSIVE = r"(?:born|raised|brought up|created|built)\b"
# Age: 24, Age = 24, Age("24") or Ann's age= "24".
_ATTRIBUTE = re.compile(
    r"^[\W\d]*(?:[^:=()]{1,40}?'s ?)?([A-Za-z ]{0,25}?)[*_ ]*(?:[:=]|\((?=\"))(.*)"
)
_NO_VALUE = re.compile(r"(?i)n/?a|none|no|unknown|not specified|tb[ad]|varies|\W+")
_HEADING = re.compile(r"^\s*(?:#+\s*(.{1,60})|\W*(\w[\w ]{1,30}):\W*)$")


@dataclass(frozen=True)
class Statement:
    text: str  # As the persona has it.
    clauses: list[str]  # Empty if it is not plainly about the character.
    heading: str = ""


def statements_in(persona: Persona) -> list[Statement]:
    """Returns the persona's name, facts and description, without its orders to the model."""
    speaker = speaker_of(persona)
    found = [Statement(f"Name: {speaker.name}", [f"my name is {speaker.name}"])]
    if not speaker.name or speaker.narrates:
        found = []
    for fact in persona.facts:
        found += _Reader(speaker, fact).statements()
    texts = (persona.description, persona.system_prompt or "", *persona.standing_notes)
    for text in () if speaker.narrates else texts:
        found += _Reader(speaker, text).statements()
    of_the_scene = _Reader(speaker, persona.scenario, is_a_scene=True).statements()
    found += (statement for statement in of_the_scene if statement.clauses)
    return list({statement.text: statement for statement in found}.values())[:MOST_STATEMENTS]


class _Reader:
    """Reads one text in order, as "she" is the character only until somebody else comes up."""

    def __init__(self, speaker: Speaker, text: str, *, is_a_scene: bool = False) -> None:
        self._speaker, self._text = speaker, without_dialogue(text[:_MOST_CHARACTERS])
        self._is_about_it = self._is_opening = not is_a_scene
        self._pronoun = speaker.pronoun
        # In a card, "you" is the user. In a system prompt, it is the character.
        opens_with_you = re.match(r"(?i)\W*(?:you are|you['’]re|your name)\b", text)
        self._is_addressed = bool(opens_with_you) and not is_a_scene

    def statements(self) -> Iterator[Statement]:
        heading = ""
        for line in _lines(self._text):
            if titled := _HEADING.match(line):
                heading = titled[1] or titled[2]
            elif (listed := self._attribute(line[:_LONGEST])) is not None:
                is_anothers = compiled(r"\b(?:<relative>|<animal>|user|npcs?)\b").search(heading)
                yield Statement(line.strip(), [] if is_anothers else listed, heading)
            else:
                for sentence in (line[start:end] for start, end in split_sentences(line)):
                    clauses = self._sentence(sentence[:_LONGEST])
                    if clauses or _could_be_a_fact(sentence):
                        yield Statement(sentence, clauses, heading)

    def _attribute(self, line: str) -> list[str] | None:
        """Returns the clauses of a line such as "Age: 24", or None if it is no such line."""
        if not (found := _ATTRIBUTE.match(line.replace("’", "'"))):
            return None
        key = found[1].strip().lower()
        parts = (part.strip(' \t[](){}"*_.') for part in re.split(r",(?!\d)|\+|;", found[2]))
        values = [part for part in parts if part and not _NO_VALUE.fullmatch(part)]
        if key in ("", "personality", "persona"):  # Such lists also have entries like "loves tea".
            deeds = [value for value in values if compiled(_THIRD_PERSON).match(value)]
            deeds += (f"is {e}" for e in values if re.fullmatch(r"\d+ years old", e))
            nature = ", ".join(_temperament(value for value in values if value not in deeds))
            clauses = [clause for deed in deeds for clause in self._clauses(deed)]
            return [*clauses, f"I am {nature}"] if nature else clauses
        for names, sentence in attributes().items():
            if re.fullmatch(names, key):
                value = re.sub(r" years old$", "", ", ".join(values))
                return [sentence.format(value, key=key)] if value else []
        return None

    def _sentence(self, sentence: str) -> list[str]:
        text = " ".join(re.sub(r'[*#"\[\]]', "", uncontracted(sentence)).split()).rstrip(".! ")
        text = re.sub(_ASIDES, "", text, flags=re.IGNORECASE)
        is_opening, self._is_opening = self._is_opening, False
        if text.endswith("?") or is_an_order(sentence):
            return []
        if owned := self._after_its_possessive(text):
            self._is_about_it = not compiled(r"(?:\w+ )?(?:<relative>|<animal>)\b").match(owned)
            return [f"my {with_my(owned, self._pronoun)}"]
        if (predicate := self._after_its_subject(text)) is not None:
            self._is_about_it = True
            return self._clauses(predicate)
        if self._is_about_it and (predicate := _with_its_verb(text, is_opening=is_opening)):
            return self._clauses(predicate)
        if compiled(r"\bmy favou?rite\b").search(text):
            return [text]
        self._is_about_it = self._is_about_it and not _is_about_another_person(text)
        return []

    def _means_it(self, pronoun: str) -> bool:
        if pronoun == "you":
            means_it = self._is_addressed
        else:
            means_it = self._is_about_it and self._pronoun in ("", pronoun)
        if means_it:
            self._pronoun = pronoun
        return means_it

    def _after_its_possessive(self, text: str) -> str:
        first, _, rest = text.partition(" ")
        pronoun = {"her": "she", "his": "he", "their": "they", "your": "you"}.get(first.lower())
        if first.lower() == "my" or (pronoun and self._means_it(pronoun)):
            return rest
        named = self._speaker.name_pattern.match(text)
        return text[named.end() + 3 :] if named and text[named.end() :].startswith("'s ") else ""

    def _after_its_subject(self, text: str) -> str | None:
        first, _, rest = text.partition(" ")
        if first == "I":
            return rest
        if first.lower() in ("she", "he", "they", "you"):
            if not self._means_it(first.lower()):
                return None
            introduced = rf"^are (?:{self._speaker.name_pattern.pattern}), "
            return re.sub(introduced, "is ", rest)
        named = self._speaker.name_pattern.search(text)
        if not named or not re.fullmatch(_OTHER_NAMES, text[: named.start()]):
            return None
        rest = re.sub(r"^ [A-Z][a-z]+(?=[ ,])", "", text[named.end() :])  # A surname may follow.
        if aside := re.match(r"(?:, | \()(\d{1,3})[,)] ", rest):
            return f"is {aside[1]}; {rest[aside.end() :]}"
        return f"is {rest[2:]}" if rest.startswith(", ") else rest.strip()

    def _clauses(self, predicate: str) -> list[str]:
        """Returns a clause for each verb: "drinks tea and hates noise" has two."""
        predicate = with_my(predicate, self._pronoun)
        is_third_person = bool(re.match(r"(?:never )?\w+s\b", predicate))
        verb = _THIRD_PERSON if is_third_person and not predicate.startswith("was ") else _FINITE
        joint = r"(?:[,;]? (?:and|but)|[,;])"
        gap = rf"{joint} (?:I|s?he) |{joint} (?={verb} \w|(?:{'|'.join(_PARTICIPLES)}) |born )"
        if compiled(r"(?:is|am|are) (?:an?|the) ").match(predicate):
            gap += rf"|,? who (?={_FINITE})| (?=living |working )"
        elif compiled(r"\w+ to ").match(predicate) and not is_third_person:
            gap = rf"{joint} I "  # As in "I like to sing and play chess".
        parts = compiled(gap).split(predicate)
        return [_with_i(part) for part in parts if part.strip()]


def _lines(text: str) -> list[str]:
    """Returns the lines, with a wrapped one made whole and each bracketed attribute apart."""
    text = re.sub(
        r",[ \t]*\n\s*(?=[a-z\"])|(?<=[a-z])[ \t]*\n(?=[a-z][^:\n]*$)", _joint, text, flags=re.M
    )
    text = re.sub(r"(?<=\"\))[ ,;]*(?=[A-Z]\w+\(\")|(?<=\])\s*(?=\[)|\{(?=\w)", "\n", text)
    text = re.sub(r"[;|,.] (?=[A-Z][a-z]+(?:'s)?(?: [a-z]+)?: )", "\n", text)
    return [line for line in text.splitlines() if line.strip()]


def _joint(found: re.Match[str]) -> str:
    return ", " if found[0].startswith(",") else " "


def _temperament(values: Iterator[str]) -> list[str]:
    return [
        word
        for value in values
        for word in compiled(r"(?<![\w-])<temperament>(?![\w-])").findall(value)
    ]


def _with_its_verb(fragment: str, *, is_opening: bool) -> str:
    """Returns the predicate of a sentence that has no subject, such as "Born in Leeds."."""
    lowered = fragment[:1].lower() + fragment[1:]
    if compiled(rf"(?:{_THIRD_PERSON}|grew up|{_PASSIVE}) ").match(lowered):
        return lowered
    is_a_label = is_opening and re.match(r"(?:an?|the) ", lowered)
    has_a_verb = re.search(
        r"\b(?:is|are|was|were|has)\b", re.split(r"\b(?:who|that)\b", lowered)[0]
    )
    is_its_nature = compiled(r"<temperament>(?:$|,| (?:and|yet|but) )").match(lowered)
    return f"is {lowered}" if (is_a_label or is_its_nature) and not has_a_verb else ""


def _with_i(predicate: str) -> str:
    found = re.match(r"(?i)((?:never|rarely) )?(\S+)(.*)", predicate.strip())
    assert found is not None
    adverb, verb, rest = (
        (found[1] or "").lower(),
        found[2].lower(),
        found[3].replace(" NOT ", " not "),
    )
    if compiled(_PASSIVE).match(verb + rest) and (verb != "built" or rest.startswith(" by")):
        return f"I was {verb}{rest}"
    return f"I {adverb}{_PARTICIPLES.get(verb) or verb_after_i(verb)}{rest}"


def _is_about_another_person(text: str) -> bool:
    other = r"(?!(?:It|This|That|There|The|An?)\b)<proper>,? (?:is|was|has|[a-z]+(?:s|ed))\b"
    return bool(compiled(rf"{other}|(?:the|an?) (?:\w+ )?<relative>\b").match(text))


def _could_be_a_fact(sentence: str) -> bool:
    is_for_the_site = re.match(r"(?i)\W*(?:genre|tags?|scenario)\b", sentence)
    is_a_question = sentence.endswith("?")
    return len(sentence.split()) > 1 and not (
        is_for_the_site or is_a_question or is_an_order(sentence)
    )
