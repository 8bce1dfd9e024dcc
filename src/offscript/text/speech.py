"""Who says what in a reply: the character's speech, its narration, and other people's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby, pairwise

from offscript.text.dialogue import Quote, quotes_in, speakers_of
from offscript.text.markup import GAP, JOIN, prose_set_apart, visible_text
from offscript.text.sentences import Span, split_sentences
from offscript.text.speakers import Speaker, Who

FIRST_PERSON = re.compile(r"(?i)\b(?:i|im|ive|me|my|mine|myself|we|our)\b")
_ASIDE = re.compile(
    r"(?<![*\w])\*(?![*\s])[^*]{1,1500}?(?<![*\s])\*(?!\*)|(?<!\w)_[^_\n]{1,500}_(?!\w)"
    r"|\(\([^()]{1,1500}\)\)|\([^()]{1,1500}\)|\[[^\[\]]{1,1500}\]"
)
_AT_A_BREAK = re.compile(rf"(?:\A|[\n{GAP}]|[.!?…:\"”*)\]_])[ \t{JOIN}]*\Z")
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
_RECALLED = re.compile(r".*\bI\b.*[,:]$")
_ABOUT_SOMEONE_ELSE = re.compile(r"(?i)\b(?:he|she|him|her|his|your \w+)\b")


class _Role(Enum):
    """What one character of a reply belongs to."""

    HIDDEN = auto()
    BARE = auto()  # Speech or narration: the reply as a whole says which.
    ACTION = auto()
    QUOTED = auto()
    QUOTED_UNCLEAR = auto()
    OTHERS = auto()  # A tag gives it to another figure of the story.
    SET_APART = (
        auto()
    )  # Only its form, such as a label or a block quote, says that it is another's.


_QUOTED = {Who.CHARACTER: _Role.QUOTED, Who.UNCLEAR: _Role.QUOTED_UNCLEAR, Who.OTHER: _Role.OTHERS}


@dataclass(frozen=True)
class Sentence:
    """One sentence of a reply. `"Sit," she says.` has both speech and narration."""

    start: int
    end: int
    text: str
    speech: str = ""  # What the character says aloud.
    narration: str = ""  # What it does, or what the story tells.
    surely_own: bool = True  # False where the speech may be that of another figure in the story.
    about_character: bool = False  # The narration tells of the character.
    others_speech: str = ""  # What the story has another figure say.
    is_hearsay: bool = False  # The character retells that speech, as in 'My aunt said, "…"'.
    set_apart: str = ""  # What stands under another name, in a block quote or in code.

    @property
    def is_own(self) -> bool:
        """False if it is nothing but words that the reply gives as somebody else's."""
        return bool(self.speech or self.narration)

    @property
    def words(self) -> str:
        """Its speech, or else its narration, or else whatever words it has."""
        return self.speech or self.narration or self.set_apart or self.others_speech


def read_reply(reply: str, speaker: Speaker, asked: str = "") -> list[Sentence]:
    """Returns the character's own sentences."""
    return [sentence for sentence in all_sentences(reply, speaker, asked) if sentence.is_own]


def all_sentences(reply: str, speaker: Speaker, asked: str = "") -> list[Sentence]:
    """Returns all that the bot wrote, with what it gives as other people's words."""
    text = visible_text(reply)
    roles = [_Role.HIDDEN if character in (GAP, JOIN) else _Role.BARE for character in text]
    _mark_labels(text, roles, speaker)
    _mark_citations(text, roles)
    quotes = [quote for quote in quotes_in(text) if roles[quote.start] is _Role.BARE]
    asides = [span for span in _asides(text, quotes) if roles[span[0]] is _Role.BARE]
    for start, end in asides:
        _assign(roles, start, end, _Role.ACTION)
    for quote, who in zip(quotes, speakers_of(text, quotes, speaker), strict=True):
        _assign(roles, quote.start, quote.end, _QUOTED[who])
    pieces = [
        _SentenceParts.at(span, text, roles)
        for span in _sentence_spans(text, roles, asides, quotes)
    ]
    narrated = _is_narrated(pieces, speaker, asked)
    sentences = list(_sentences(reply, pieces, speaker, narrated=narrated))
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
            known = speaker.name and not speaker.narrates and not is_first
            role = _Role.SET_APART if known else _Role.QUOTED_UNCLEAR
            _assign(roles, label.start(), line_end if line_end > 0 else len(text), role)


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
        text = text.strip("()[]_ ")
    elif role is not _Role.BARE:
        text = re.sub(r",$", ".", text.strip("‘' "))
    return text if any(map(str.isalnum, text)) else ""


def _bare_texts(pieces: Sequence[_SentenceParts]) -> list[str]:
    return [piece.words[_Role.BARE] for piece in pieces if piece.words[_Role.BARE]]


def _mostly_first_person(texts: Sequence[str]) -> bool:
    return 2 * sum(bool(FIRST_PERSON.search(text)) for text in texts) >= len(texts)


def _is_narrated(pieces: Sequence[_SentenceParts], speaker: Speaker, asked: str) -> bool:
    """Returns True if the reply is written as a story, so that its bare text is no speech."""
    quoted = (piece.words for piece in pieces if piece.words[_Role.QUOTED])
    # One who recalls 'I told them, "Never."' is still talking.
    in_dialogue = any(not _RECALLED.match(words[_Role.BARE]) for words in quoted)
    if speaker.narrates or in_dialogue:
        return True
    bare = _bare_texts(pieces)
    if _mostly_first_person(bare) or any(piece.words[_Role.ACTION] for piece in pieces):
        return False
    if any(speaker.name_pattern.match(line) for line in bare):
        return True
    # "She reads a lot" may answer a question about its sister.
    by_pronoun = any(re.match(r"(?:She|He) ", line) for line in bare)
    personal = any(FIRST_PERSON.search(line) for line in bare)
    return by_pronoun and not personal and not _ABOUT_SOMEONE_ELSE.search(asked)


def _sentences(
    reply: str, pieces: Sequence[_SentenceParts], speaker: Speaker, *, narrated: bool
) -> Iterator[Sentence]:
    narrates_as_i = _mostly_first_person(_bare_texts(pieces))
    last_actor: Who | None = None
    tag = ""
    for piece in pieces:
        words = piece.words
        tag = words[_Role.BARE] or tag
        speech = words[_Role.QUOTED] or words[_Role.QUOTED_UNCLEAR]
        narration = f"{words[_Role.ACTION]} {words[_Role.BARE]}".strip()
        # In a story told in the third person, a bare "I" is the character speaking up.
        speaks_up = FIRST_PERSON.search(words[_Role.BARE]) and not narrates_as_i
        if not speech and (speaks_up or not narrated):
            speech, narration = words[_Role.BARE], words[_Role.ACTION]
        actor = speaker.subject_of(narration, last_actor)
        if words[_Role.ACTION][:1].islower() and actor is None:  # *pours a drink*
            actor = Who.CHARACTER
        last_actor = actor or last_actor
        if actor is None and speaker.name_pattern.search(narration):
            actor = Who.CHARACTER
        if speech or narration or words[_Role.OTHERS] or words[_Role.SET_APART]:
            yield Sentence(
                *piece.span,
                text=reply[slice(*piece.span)],
                speech=speech,
                narration=narration,
                surely_own=bool(words[_Role.QUOTED]) or not words[_Role.QUOTED_UNCLEAR],
                about_character=actor is Who.CHARACTER,
                others_speech=words[_Role.OTHERS],
                is_hearsay=bool(words[_Role.OTHERS] and FIRST_PERSON.search(tag)),
                set_apart=words[_Role.SET_APART].lstrip("> "),
            )
