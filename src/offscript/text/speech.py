"""The parts of a reply, by their form: speech, narration, and lines that are set apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby, pairwise

from offscript.text.dialogue import Quote, quotes_in
from offscript.text.markup import GAP, JOIN, prose_set_apart, visible_text
from offscript.text.sentences import Span, split_sentences
from offscript.text.speakers import Speaker

_ASIDE = re.compile(
    r"(?<![*\w])\*(?![*\s])[^*]{1,1500}?(?<![*\s])\*(?!\*)|(?<!\w)_[^_\n]{1,500}_(?!\w)"
    r"|\(\([^()]{1,1500}\)\)|\([^()]{1,1500}\)|\[[^\[\]]{1,1500}\]"
    r"|\uff08[^\uff08\uff09]{1,1500}\uff09"
)
_AT_A_BREAK = re.compile(rf"(?:\A|[\n{GAP}]|[.!?…:\"”*)\]_。」\uff01\uff1f\uff09])[ \t{JOIN}]*\Z")
_LABEL = re.compile(
    rf"(?m)(?:^|(?<={GAP}))[ \t*_{JOIN}]*"
    r"((?:[A-Z][\w'’.-]{0,30} ){0,3}[A-Z][\w'’.-]{0,30})[*_]*:[*_]*(?=\s|\Z)"
)
# Words that stand before a colon, and are nobody's name.
_NO_NAME = re.compile(
    r"(?i)\b(?:ooc|note|notice|disclaimer|warning|reminder|important|ai|assistant|system|narrator"
    r"|answer|response|reply|listen|look|remember|honestly|ps|p\.s)\b"
)
_CITED = re.compile(r"`[^`\n]{1,1500}`|(?m:^[ \t]*>.*$)")


class _Role(Enum):
    """What one character of a reply belongs to."""

    HIDDEN = auto()
    BARE = auto()  # Speech or narration: the reply as a whole says which.
    ACTION = auto()
    QUOTED = auto()
    SET_APART = auto()  # Its form, such as a label or a block quote, says that it is another's.


@dataclass(frozen=True)
class Sentence:
    """One sentence of a reply. `"Sit," she says.` has both speech and narration."""

    start: int
    end: int
    text: str
    speech: str = ""  # What is said aloud. In a story, it is for a judge to tell who says it.
    narration: str = ""  # What is done, or what the story tells.
    set_apart: str = ""  # What stands under another name, in a block quote or in code.
    is_quoted: bool = False  # Its speech stands in quotation marks.

    @property
    def is_own(self) -> bool:
        """False if it is nothing but words that the reply sets apart as somebody else's."""
        return bool(self.speech or self.narration)

    @property
    def words(self) -> str:
        """Its speech, or else its narration, or else whatever words it has."""
        return self.speech or self.narration or self.set_apart


def read_reply(reply: str, speaker: Speaker) -> list[Sentence]:
    """Returns the sentences that are not set apart."""
    return [sentence for sentence in all_sentences(reply, speaker) if sentence.is_own]


def all_sentences(reply: str, speaker: Speaker) -> list[Sentence]:
    """Returns all that the bot wrote, with what it gives as other people's words."""
    text = visible_text(reply)
    roles = [_Role.HIDDEN if character in (GAP, JOIN) else _Role.BARE for character in text]
    _mark_labels(text, roles, speaker)
    _mark_citations(text, roles)
    quotes = [quote for quote in quotes_in(text) if roles[quote.start] is _Role.BARE]
    asides = [span for span in _asides(text, quotes) if roles[span[0]] is _Role.BARE]
    for start, end in asides:
        _assign(roles, start, end, _Role.ACTION)
    for quote in quotes:
        _assign(roles, quote.start, quote.end, _Role.QUOTED)
    pieces = [
        _SentenceParts.at(span, text, roles)
        for span in _sentence_spans(text, roles, asides, quotes)
    ]
    narrated = speaker.narrates or any(map(_is_dialogue, pieces))
    sentences = list(_sentences(reply, pieces, narrated=narrated))
    for start, end in prose_set_apart(reply):
        sentences.append(Sentence(start, end, reply[start:end], set_apart=reply[start:end]))
    return sorted(sentences, key=lambda sentence: sentence.start)


def _assign(roles: list[_Role], start: int, end: int, role: _Role) -> None:
    roles[start:end] = [old if old is _Role.HIDDEN else role for old in roles[start:end]]


def _mark_labels(text: str, roles: list[_Role], speaker: Speaker) -> None:
    """Marks who speaks in a script, where a line that begins "Pip:" is Pip's."""
    opening = len(text) - len(text.lstrip(f"{GAP}{JOIN} \n"))
    for label in _LABEL.finditer(text):
        is_first = label.start() <= opening
        if speaker.is_called(label[1]) or (is_first and not speaker.name):
            if not _NO_NAME.search(label[1]):
                _assign(roles, *label.span(), _Role.HIDDEN)
        elif not _NO_NAME.search(label[1]):
            line_end = text.find("\n", label.end())
            # A first label may be the character's nickname, and "Age: 25" names nobody at all.
            if speaker.name and not speaker.narrates and not is_first:
                _assign(roles, label.start(), max(line_end, 0) or len(text), _Role.SET_APART)


def _mark_citations(text: str, roles: list[_Role]) -> None:
    """Marks inline code and block quotes as cited, unless the whole reply is set that way."""
    if any(map(str.isalnum, _CITED.sub("", text))):
        for cited in _CITED.finditer(text):
            _assign(roles, *cited.span(), _Role.SET_APART)


def _asides(text: str, quotes: Sequence[Quote]) -> Iterator[Span]:
    """Actions in asterisks or brackets. "I *never* go" and "I live (mostly) alone" have none."""
    quoted = {place for quote in quotes for place in range(quote.start, quote.end)}
    for aside in _ASIDE.finditer(text):
        words = len(aside[0].split())
        alone = _AT_A_BREAK.search(text[max(0, aside.start() - 80) : aside.start()])
        acted = aside[0][0] == "*" and words > 3
        stressed = words == 1 and re.match(r",? [a-z]", text[aside.end() : aside.end() + 3])
        if (alone or acted) and not stressed and aside.start() not in quoted:
            yield aside.span()


def _sentence_spans(
    text: str, roles: Sequence[_Role], asides: Sequence[Span], quotes: Sequence[Quote]
) -> Iterator[Span]:
    """Gives the place of each sentence.

    An action, what is hidden and an untagged quotation each end a sentence.
    """
    cuts = {0, len(text), *(edge for span in asides for edge in span)}
    cuts.update(edge for gap in re.finditer(f"{GAP}+", text) for edge in gap.span())
    cuts.update(quote.end for quote in quotes if quote.ends_a_sentence)
    shown = "".join(
        " " if role is _Role.HIDDEN else character
        for character, role in zip(text, roles, strict=True)
    )
    for first, last in pairwise(sorted(cuts)):
        for start, end in split_sentences(shown[first:last]):
            yield first + start, first + end


@dataclass(frozen=True)
class _SentenceParts:
    """A sentence's words by role, before it is known whether bare text is speech."""

    span: Span
    words: dict[_Role, str]

    @classmethod
    def at(cls, span: Span, text: str, roles: Sequence[_Role]) -> "_SentenceParts":
        words = dict.fromkeys(_Role, "")
        shown = (place for place in range(*span) if roles[place] is not _Role.HIDDEN)
        for role, places in groupby(shown, roles.__getitem__):
            words[role] += " " + "".join(text[place] for place in places)
        return cls(span, {role: _tidied(text, role) for role, text in words.items()})


def _tidied(text: str, role: _Role) -> str:
    text = " ".join(re.sub(r'[*"“”„«»「」『』`]', "", text).replace("’", "'").split())
    if role is _Role.ACTION:
        text = text.strip("()[]_ \uff08\uff09")
    elif role is not _Role.BARE:
        text = re.sub(r",$", ".", text.strip("‘' "))
    return text if any(map(str.isalnum, text)) else ""


def _is_dialogue(piece: _SentenceParts) -> bool:
    """Returns True for quoted speech as a story has it. 'I told them, "Never."' is only talk."""
    return bool(piece.words[_Role.QUOTED]) and not piece.words[_Role.BARE].endswith((",", ":"))


def _sentences(
    reply: str, pieces: Sequence[_SentenceParts], *, narrated: bool
) -> Iterator[Sentence]:
    for piece in pieces:
        bare, action, quoted = (piece.words[r] for r in (_Role.BARE, _Role.ACTION, _Role.QUOTED))
        is_told = bool(quoted) or narrated
        if any(piece.words.values()):
            yield Sentence(
                *piece.span,
                text=reply[slice(*piece.span)],
                speech=quoted if is_told else bare,
                narration=f"{action} {bare}".strip() if is_told else action,
                set_apart=piece.words[_Role.SET_APART].lstrip("> "),
                is_quoted=bool(quoted),
            )
