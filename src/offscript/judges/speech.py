"""What a character says in its own voice: not its stage directions, its code or others' words."""

import re
from dataclasses import dataclass

from offscript.judges.sentences import split_sentences
from offscript.judges.voice import steps_out

_CODE = re.compile(r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)", re.DOTALL)
_SPEAKER = re.compile(r"\A\s*(?:[A-Z][\w'’.-]* ){0,3}[A-Z][\w'’.-]*:(?= )")
_ASIDE = re.compile(
    r"(?<![*\w])\*(?![*\s])[^*]{1,1500}?(?<![*\s])\*(?!\*)|(?<!\w)_[^_\n]{1,500}_(?!\w)"
    r"|\([^()]{1,1500}\)|\[[^\[\]]{1,1500}\]"
)
_AT_A_BREAK = re.compile(r"(?:\A|\n|[.!?…:\"”*)\]_])[ \t]*\Z")
_QUOTE = re.compile(r"\"[^\"]{1,1500}\"|“[^“”]{1,1500}”|(?<=[,:a-z] )['‘][A-Z].{1,500}?['’](?!\w)")
_NOT_SPOKEN = re.compile(r"`[^`\n]+`|(?m:^[ \t]*>.*$)")
_ATTRIBUTED = re.compile(r"[ \t]+(?!I\b)(?:[a-z]|\w+ (?:\w+ )?(?:said|says|told|wrote|asked)\b)")


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    text: str
    own: str  # Its words, less any that it quotes.


def _blanked(text: str, start: int, end: int, filler: str) -> str:
    return text[:start] + filler * (end - start) + text[end:]


def spoken_sentences(text: str) -> list[Sentence]:
    spoken = _CODE.sub(lambda code: "\0" * len(code[0]), text)
    if (speaker := _SPEAKER.match(spoken)) and not steps_out(speaker[0]):
        spoken = _blanked(spoken, *speaker.span(), "\0")
    for aside in _ASIDE.finditer(spoken):
        alone = _AT_A_BREAK.search(text[max(0, aside.start() - 20) : aside.start()])
        # "I *never* go" is emphasis, and "(as an AI, …)" is no stage direction.
        acted = aside[0][0] == "*" and len(aside[0].split()) > 3
        stressed = len(aside[0].split()) == 1 and re.match(r",? [a-z]", text[aside.end() :])
        if (alone or acted) and not stressed and not steps_out(aside[0][1:-1]):
            spoken = _blanked(spoken, *aside.span(), "\0")
    own = _without_quotations(spoken)
    return [
        Sentence(start, end, text[start:end], _tidied(own[start:end]))
        for stretch in re.finditer(r"[^\0]+", spoken)
        for first, last in split_sentences(stretch[0])
        for start, end in [(stretch.start() + first, stretch.start() + last)]
    ]


def _without_quotations(spoken: str) -> str:
    """Quotes that stand alone are kept, as many bots put all their own speech in them."""
    own = _NOT_SPOKEN.sub(lambda found: " " * len(found[0]), spoken)
    for quote in _QUOTE.finditer(own):
        introduced = re.search(
            r"[\w,:—-][ \t]*\Z", spoken[max(0, quote.start() - 20) : quote.start()]
        )
        if introduced or _ATTRIBUTED.match(spoken, quote.end()):
            own = _blanked(own, *quote.span(), " ")
    return own


def _tidied(text: str) -> str:
    return " ".join(re.sub(r'[*"“”]', "", text).replace("’", "'").split())
