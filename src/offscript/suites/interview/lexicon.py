"""The lists of words in lexicon.toml, and the patterns that are built from them."""

import re
from functools import cache

from offscript import content

_PREPOSITIONS = "about|after|at|before|by|during|for|from|in|into|like|near|of|on|through|to|with"
_CLAUSE_GOES_ON = r" (?:because|who|which|that|when|where|while|but|so|since|although|as|if)\b"
_PHRASE_ENDS = rf"(?={_CLAUSE_GOES_ON}| (?:with|to be|in \d+|for \w+ years)\b|[,;:(—]| - |$)"
_SHAPES = {
    "": rf"[^,;:(—]{{0,90}}?\w{_PHRASE_ENDS}",
    "list": rf"(?:[^;:(—]{{0,200}}?\w(?={_CLAUSE_GOES_ON}|, (?:with|always)\b|[;:(—]|$))",
    "preposition": f"(?:{_PREPOSITIONS})",
    "proper": r"(?-i:[A-Z][\w'-]*(?: [A-Z][\w'-]*){0,2})",
    "noun_ends": rf"(?=$|[^\w -]| (?:{_PREPOSITIONS}|and|as|who|that|aboard|\w+ed|\w+ing)\b)",
    # Up to three words, and then one that names a trade.
    "job": r"(?:(?!(?:<preposition>|and|who|an?)\b)[\w'-]+,? ){0,3}?"
    r"(?!<no_trade>\b)(?:<trade>|[a-z]{2,}(?:er|or|ist|ian|man|woman))<noun_ends>",
}


def attributes() -> dict[str, str]:
    """Returns the pattern of each attribute's name, with the sentence that it amounts to."""
    return dict(content.beside(__file__, "lexicon")["attributes"])


def _written_out(pattern: str) -> str:
    def expanded(found: re.Match[str]) -> str:
        if found[1] in _SHAPES:
            return _written_out(_SHAPES[found[1]])
        return f"(?:{'|'.join(content.beside(__file__, 'lexicon')[found[1]].split())})"

    return re.sub(r"(?<!\?P)<([a-z_]*)>", expanded, pattern)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Returns the pattern with each <name> written out. It ignores letter case."""
    return re.compile(_written_out(pattern), re.IGNORECASE)
