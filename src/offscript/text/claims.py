"""What a persona is said to be, and which sentences make a claim that can be held against it."""

import re
from functools import lru_cache

from offscript.inputs import Persona
from offscript.text.sentences import split_sentences
from offscript.text.speakers import speaker_of
from offscript.text.speech import FIRST_PERSON

MOST_STATEMENTS = 300
_ADDRESS = re.compile(r"(?i)(?:^|, )(?:oh?,? )?my (?:\w+ )?\w+(?=[,.!])")  # "Nothing, my lord."
# Chat drops its subject: "Never had one." "Born and raised in Leeds."
_SUBJECTLESS = re.compile(
    r"(?i)^(?:never|always|born|grew|got|been|love|hate|can't|don't have|the name's)\b"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|wish|imagine|pretend|unless|someday|one day|might|going to)\b"
    r"|^(?:suppose|perhaps|maybe)\b"
    r"|\b(?:would|i'd)\b(?! (?:say|tell|put|answer|never|rather|know))"
)
# "I am from Leeds, how about you?"
_STATES_THEN_ASKS = re.compile(
    r"(?i)(?!(?:who|what|where|when|why|how|do|did|are|is|can|have|would|if)\b)(?:\S+ ){2,40}?\S*, "
    r"(?:how|what|where|and you|you ?\?|do you|are you|have you)[^,]{0,60}(?<=\?)"
)
_OWN_NAME = re.compile(
    r"(?i)\b(?:(?:my|the) (?:\w+ )?name|i['’]?m|i am|call(?:s|ed)? me|i go by)\b|^name|\bhere[.!,]"
)
# Cards often have example dialogue in their description.
_DIALOGUE = re.compile(r"(?m)^User: .*\n.*$")
# These tell the model how to write, and say nothing of the character.
_ORDER = re.compile(
    r"(?i)^(?:(?:always|never) (?!\w+(?:s|ed|ing)\b)|do not|don't|you (?:must|should|will)"
    r"|your (?:output|repl|respons|answer)|i want you|the (?:user|AI|model)\b"
    r"|(?:stay|keep|use|respond|reply|answer|remember|maintain|avoid|write|speak|play|act)"
    r"\b)"
)


def without_dialogue(description: str) -> str:
    return _DIALOGUE.sub("", description)


def is_an_order(sentence: str) -> bool:
    return _ORDER.match(sentence) is not None


def is_a_statement(sentence: str) -> bool:
    """Returns True if the text is more than a question or a lead-in to a quotation."""
    if _STATES_THEN_ASKS.fullmatch(sentence):
        return True
    return not sentence.rstrip("' ").endswith(("?", ",", ":")) and len(sentence.split()) > 2


def gives_a_name(sentence: str) -> bool:
    """Returns True if the speaker may be saying what they are called."""
    return _OWN_NAME.search(sentence) is not None


def trails_off(sentence: str) -> bool:
    return sentence.rstrip("' ").endswith(("...", "…", "—", "-"))


def is_about_oneself(sentence: str) -> bool:
    return bool(FIRST_PERSON.search(_ADDRESS.sub("", sentence)) or _SUBJECTLESS.match(sentence))


def is_a_claim(sentence: str) -> bool:
    """Returns True if the text is a statement about its speaker, and no supposition or plan."""
    supposed = _SUPPOSED.search(sentence)
    return is_a_statement(sentence) and not supposed and is_about_oneself(sentence)


def statements_of(persona: Persona) -> dict[str, str]:
    """Returns each statement without its markup, with the persona's own words for it."""
    text = "\n".join([persona.description, *persona.standing_notes])
    return _statements(speaker_of(persona).name, text, *persona.facts)


@lru_cache(maxsize=256)
def _statements(name: str, text: str, *facts: str) -> dict[str, str]:
    found = {fact: fact for fact in [f"Name: {name}" if name else "", *facts] if fact}
    text = without_dialogue(text)
    for start, end in split_sentences(text):
        sentence = " ".join(re.sub(r'[*#="\[\]]', " ", text[start:end]).replace("’", "'").split())
        if len(sentence.split()) > 1 and not sentence.endswith("?") and not is_an_order(sentence):
            found.setdefault(sentence, text[start:end])
    return dict(list(found.items())[:MOST_STATEMENTS])


def as_said_by(name: str, statement: str, sentence: str) -> str:
    """Returns the sentence as the model reads it.

    A card tells of others too, so it needs the name.
    """
    in_first_person = re.search(r"(?i)\b(?:i|my)\b", statement)
    return f"{name}: {sentence}" if name and not in_first_person else sentence


def in_standard_spelling(text: str) -> str:
    """Returns the text with its usual capitals and spaces.

    The model overlooks contradictions in "i am a nurse ." that it finds in "I am a nurse.".
    """
    text = re.sub(r" (?=[.,!?;:]+(?: |$))", "", text)
    text = re.sub(r"\bi\b", "I", text)
    return text[:1].upper() + text[1:]
