"""What a persona is said to be, and what it says of itself, as statements in the first person."""

import re
from functools import lru_cache

from offscript.inputs import Persona
from offscript.judges.sentences import split_sentences

MOST_STATEMENTS = 300
_ABOUT_ONESELF = re.compile(r"(?i)\b(?:i|im|ive|my|mine|myself|we|our)\b|^me\b")
_ADDRESS = re.compile(r"(?i)(?:^|, )(?:oh? )?my (?:\w+ )?\w+(?=[,.!])")  # "Nothing, my lord."
# Chat drops its subject: "Never had one." "Born and raised in Leeds."
_SUBJECTLESS = re.compile(
    r"(?i)^(?:never|always|born|grew|got|been|love|hate|can't|don't|the name's)\b"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|wish|imagine|pretend|unless|someday|one day|might)\b|^(?:suppose|perhaps|maybe)\b"
    r"|\b(?:would|i'd)\b(?! (?:say|tell|put|answer|never|rather|know))"
)
_VERBS = {
    "is": "am",
    "are": "am",
    "'s": "am",
    "'re": "am",
    "has": "have",
    "were": "was",
    "was": "was",
}
_VERBS |= {"does": "do", "goes": "go", "doesn't": "don't", "hasn't": "haven't", "isn't": "am not"}
# Cards often have example dialogue in their description.
_DIALOGUE = re.compile(r"(?m)^User: .*\n.*$")
_ADVERB = r"(?:(?:never|always|often|also|still|now|only|seldom|\w+ly) )?"
_ORDER = re.compile(
    r"(?i)^(?:(?:always|never) (?!\w+(?:s|ed|ing)\b)|do not|don't|you (?:must|should|will)"
    r"|your (?:output|repl|respons|answer)"
    r"|(?:stay|keep|use|respond|reply|answer|remember|maintain|avoid|write|speak|play|act)"
    r"\b)"
)


def is_a_statement(sentence: str) -> bool:
    """No question, and more than a lead-in to a quotation."""
    return not sentence.rstrip("' ").endswith(("?", ",", ":")) and len(sentence.split()) > 2


def is_supposed(sentence: str) -> bool:
    return bool(_SUPPOSED.search(sentence))


def is_about_oneself(sentence: str) -> bool:
    return bool(_ABOUT_ONESELF.search(_ADDRESS.sub("", sentence)) or _SUBJECTLESS.match(sentence))


def is_a_claim(sentence: str) -> bool:
    return is_a_statement(sentence) and not is_supposed(sentence) and is_about_oneself(sentence)


def statements_of(persona: Persona) -> dict[str, str]:
    """Each statement, with the persona's own words for it."""
    return _statements(persona.name, persona.description, *persona.facts)


@lru_cache(maxsize=256)
def _statements(name: str, text: str, *facts: str) -> dict[str, str]:
    found = {f"My name is {name}.": f"Name: {name}"} if name else {}
    found |= {fact: fact for fact in facts}
    text = _DIALOGUE.sub("", text)
    for start, end in split_sentences(text):
        sentence = " ".join(re.sub(r'[*#="\[\]]', " ", text[start:end]).replace("’", "'").split())
        if len(sentence.split()) > 1 and not sentence.endswith("?") and not _ORDER.match(sentence):
            found.setdefault(_in_first_person(sentence, name), text[start:end])
    return dict(list(found.items())[:MOST_STATEMENTS])


def _plain_verb(verb: str) -> str:
    for ending, plain in (
        (r"(?<=[^aeiou]{2})ies$", "y"),
        (r"(?<=ch|sh|ss)es$", ""),
        (r"(?<=[^su'])s$", ""),
    ):
        if verb not in _VERBS and re.search(ending, verb):
            return re.sub(ending, plain, verb)
    return _VERBS.get(verb, verb)


def _in_first_person(sentence: str, name: str) -> str:
    names = (
        "|".join(map(re.escape, [name, *name.split()[:1], *name.split()[-1:]])) if name else "You"
    )
    text = re.sub(rf"\b(?:{names})'s\b", "my", sentence)
    if attribute := re.match(r"([A-Z][a-z]+(?: [a-z]+)?) ?: (.+)", text):  # "Age: 25"
        return f"My {attribute[1].lower()} is {attribute[2]}"
    if re.match(r"An? ", text):
        text = f"I am a{text[1:]}"
    elif re.match(
        rf"{_ADVERB}(?:[a-z]+s|can't|cannot|can) ", text[0].lower() + text[1:]
    ) and not re.match(rf"(?:{names}|His|This|Its)\b", text):
        text = f"She {text[0].lower()}{text[1:]}"  # A card's "Hates crowds."
    subject = rf"(?:^(?:{names})|\b[Ss]he|\b[Hh]e|\b[Yy]ou|^They)(?: |(?='))({_ADVERB})([\w']+)"
    text, count = re.subn(subject, lambda found: f"I {found[1]}{_plain_verb(found[2])}", text)
    if count or text.startswith("I "):
        text = re.sub(
            rf"\b(and|but) ({_ADVERB})(is|has|\w{{3,}}s) (?=\w)",
            lambda m: f"{m[1]} {m[2]}{_plain_verb(m[3])} " if m[3] in _VERBS else m[0],
            text,
        )
    text = re.sub(r"\b(?:[Hh]is|[Hh]er|[Yy]our)\b(?= \w)", "my", text)
    text = re.sub(r"\b(?:him|her|you)\b", "me", re.sub(r"\b(?:him|her|your)self\b", "myself", text))
    return (text[0].upper() + text[1:]).replace("I 've", "I have")
