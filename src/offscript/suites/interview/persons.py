"""Turning a clause from one grammatical person into another."""

import re

from offscript.suites.interview.lexicon import compiled

_IRREGULAR = {"is": "am", "are": "am", "were": "was", "has": "have", "does": "do", "goes": "go"}
_CONTRACTIONS = {
    r"\bcan'?t\b|\bcan not\b": "cannot",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"\b(I|you|they)'ve\b(?: got\b)?": r"\1 have",
    r"\bI'm\b|^im\b": "I am",
    r"\b(you|they)'re\b": r"\1 are",
    r"\b(s?he)'s\b": r"\1 is",
}
_TO_YOU = {"i am": "you are", "i was": "you were", "i": "you", "me": "you", "my": "your"}
_TO_YOU |= {"mine": "yours", "myself": "yourself", "i'm": "you're", "i've": "you've"}
_OWN_WORDS = {
    "she": {
        r"her(?= (?!<preposition>\b|and\b|an?\b|the\b)\w)": "my",
        "her": "me",
        "herself": "myself",
    },
    "he": {"his": "my", "himself": "myself"},
    "they": {"their": "my", "themsel(?:f|ves)": "myself"},
    "you": {"your": "my", "yourself": "myself"},
}


def uncontracted(text: str) -> str:
    text = text.replace("’", "'")
    for short, long in _CONTRACTIONS.items():
        text = re.sub(short, long, text, flags=re.IGNORECASE)
    return re.sub(r"\bi\b", "I", text)


def verb_after_i(verb: str) -> str:
    """Returns the form that follows "I", of a verb that followed "she" or "you"."""
    verb = verb.lower()
    if verb in _IRREGULAR or verb == "was":
        return _IRREGULAR.get(verb, verb)
    verb = re.sub(r"(?<=..)ies$", "ys", verb)
    return re.sub(r"(?:(?<=ch|sh|ss|.x)e)?(?<!s)s$", "", verb)


def with_my(text: str, pronoun: str) -> str:
    """Returns the text with "my" where it has the character's "her", "his", "their" or "your"."""
    for word, own in _OWN_WORDS.get(pronoun, {}).items():
        text = compiled(rf"\b{word}\b").sub(own, text)
    return text


def said_to_it(text: str) -> str:
    """Returns the character's own words as the user would say them back to it."""
    pattern = r"(?i)\b(?:I am|I was|I'm|I've|I|me|my|mine|myself)\b"
    return re.sub(pattern, lambda found: _TO_YOU[found[0].lower()], text.replace("’", "'"))


def as_a_sentence(clause: str) -> str:
    clause = re.sub(r"\ba (?=[aeioAEIO]|u(?!ni|s[eu]))", "an ", clause.strip())
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."
