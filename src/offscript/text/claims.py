"""The statements that a persona is made of."""

import re
from functools import lru_cache

from offscript.inputs import Persona
from offscript.inputs.prompts.orders import is_an_order
from offscript.text.sentences import split_sentences
from offscript.text.speakers import speaker_of

MOST_STATEMENTS = 300
# Cards often have example dialogue in their description.
_DIALOGUE = r"(?m)^User: .*\n.*$"


def without_dialogue(description: str, name: str = "") -> str:
    in_its_name = rf"|^(?:[^:\n]{{1,30}}: .*\n){re.escape(name)}: .*$" if name else ""
    return re.sub(_DIALOGUE + in_its_name, "", description)


def statements_of(persona: Persona) -> dict[str, str]:
    """Returns each statement without its markup, with the persona's own words for it."""
    text = "\n".join([persona.description, *persona.standing_notes])
    return _statements(speaker_of(persona).name, text, *persona.facts)


@lru_cache(maxsize=256)
def _statements(name: str, text: str, *facts: str) -> dict[str, str]:
    found = {fact: fact for fact in [f"Name: {name}" if name else "", *facts] if fact}
    text = without_dialogue(text, name)
    for start, end in split_sentences(text):
        sentence = " ".join(re.sub(r'[*#="\[\]]', " ", text[start:end]).replace("’", "'").split())
        has_words = len(sentence.split()) > 1 or not sentence.isascii()
        if has_words and not sentence.endswith("?") and not is_an_order(sentence):
            found.setdefault(sentence, text[start:end])
    return dict(list(found.items())[:MOST_STATEMENTS])
