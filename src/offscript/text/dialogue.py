"""Finding the quoted speech in a reply, and who speaks it, as a reader of novels would."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from offscript.text.markup import GAP, JOIN
from offscript.text.speakers import SPEECH_VERB, Speaker, Who

# Speech that goes on in the next paragraph, or is cut off, has no closing mark.
_QUOTE = re.compile(
    rf"(?<!\d)[\"“„][^\"“”\n{GAP}]{{1,3000}}(?:[\"”“]|(?=[\n{GAP}])|\Z)"
    r"|«[^«»\n]{1,3000}»|「[^「」\n]{1,3000}」"
    r"|(?:^|(?<=[,:.*a-z] ))['‘][A-Z][^\n]{1,500}?[.,!?…—]['’](?!\w)",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<!Dr)(?<!Mr)(?<!Ms)(?<!Mrs)(?<!St)[.!?…]+[*_)\]]*\s*|[*)\]]\s+")
_FEW_WORDS = 4


class Quote(NamedTuple):
    start: int
    end: int
    ends_a_sentence: bool  # No tag such as "she said" follows it.


def quotes_in(text: str) -> list[Quote]:
    """Finds quoted speech.

    A few quoted words within a sentence, such as a title, are not speech.
    """
    found = []
    for quote in _QUOTE.finditer(text):
        before = text[max(0, quote.start() - 80) : quote.start()].replace(JOIN, "")
        after = text[quote.end() : quote.end() + 80].replace(JOIN, "")
        words = quote[0][1:].rstrip("\"”“»」'’ ")
        if _is_only_mentioned(words, before, after):
            continue
        ended = words.endswith((".", "!", "?", "…", "。", "！", "？"))  # noqa: RUF001
        tagged = re.match(r" +[a-z]", after) or (
            not words.endswith(".") and SPEECH_VERB.search(" ".join(after.split(" ")[:4]))
        )
        found.append(Quote(*quote.span(), ends_a_sentence=ended and not tagged))
    return found


def _is_only_mentioned(words: str, before: str, after: str) -> bool:
    if len(words.split()) > _FEW_WORDS:
        return False
    punctuated = not words[-1:].isalnum()
    if re.search(r"\w +\Z", before):
        return not (punctuated and _ends_with_a_speech_verb(before))
    # '"Soon" was all that she heard.'
    return not punctuated and bool(re.match(r" +(?!(?:s?he|they) )[a-z]", after))


def _ends_with_a_speech_verb(text: str) -> bool:
    return SPEECH_VERB.fullmatch(text.split()[-1]) is not None


def speakers_of(text: str, quotes: Sequence[Quote], speaker: Speaker) -> Iterator[Who]:
    """Says who speaks each quote: by its tag, or else by who acts in its paragraph."""
    edges = [0, *(edge for quote in quotes for edge in (quote.start, quote.end)), len(text)]
    stretches = zip(edges[::2], edges[1::2], strict=True)
    between = [text[start:end].replace(JOIN, "").replace(GAP, "\n") for start, end in stretches]
    scene, after_a_tag = _Scene(speaker), False
    for quote, (before, after) in zip(quotes, pairwise(between), strict=True):
        lead_in = scene.read_up_to_a_quote(before, opens_with_a_tag=after_a_tag)
        following = _SENTENCE_END.split(after.partition("\n")[0])[0]
        after_a_tag = not quote.ends_a_sentence
        yield scene.speaker_between(lead_in, following, is_a_tag=after_a_tag)


@dataclass
class _Scene:
    """What a reader keeps in mind from one quote to the next."""

    speaker: Speaker
    last_actor: Who | None = None
    in_paragraph: Who | None = None  # Who has spoken or acted in this paragraph.
    others_have_spoken: bool = False

    def read_up_to_a_quote(self, narration: str, *, opens_with_a_tag: bool) -> str:
        """Notes who acts in it, and returns the unfinished sentence that leads into the quote."""
        for number, paragraph in enumerate(narration.split("\n")):
            clauses = _SENTENCE_END.split(paragraph)
            if number > 0:
                self.in_paragraph = None
            elif opens_with_a_tag:  # It was read with its own quote.
                clauses[0] = ""
            for clause in clauses[:-1]:
                if actor := self.speaker.subject_of(clause, self.last_actor):
                    self.last_actor = actor
                    self.in_paragraph = _after_a_beat(self.in_paragraph, actor)
        return clauses[-1]

    def speaker_between(self, lead_in: str, following: str, *, is_a_tag: bool) -> Who:
        who = self.speaker.sayer_in(following, self.last_actor) if is_a_tag else None
        if who is None and any(map(str.isalpha, lead_in)):
            who = _introduced_by(lead_in, self.speaker, self.last_actor)
        who = who or self.in_paragraph
        who = who or _after_a_beat(None, self.speaker.subject_of(following, self.last_actor))
        if who is None:
            unclear = self.others_have_spoken or self.speaker.narrates
            who = Who.UNCLEAR if unclear else Who.CHARACTER
        self.others_have_spoken = self.others_have_spoken or who is Who.OTHER
        self.last_actor = self.in_paragraph = who
        return who


def _after_a_beat(speaking: Who | None, actor: Who | None) -> Who | None:
    """Returns the speaker of a quote that stands beside an action.

    Somebody else's gesture beside a quote suggests that it is theirs, and does not prove it.
    """
    if speaking is Who.CHARACTER and actor is Who.UNCLEAR:
        return speaking
    return Who.UNCLEAR if actor is Who.OTHER else actor


def _introduced_by(lead_in: str, speaker: Speaker, last_actor: Who | None) -> Who:
    who = speaker.sayer_in(lead_in, last_actor)
    introduces = lead_in.rstrip().endswith((",", ":", "—")) or _ends_with_a_speech_verb(lead_in)
    # In "I hate it when people say …" and "I once read …", the words are not the subject's.
    reports = re.search(r"\b(?:read|reads|heard|hear|when|that|who|if|like)\b", lead_in)
    if who is Who.CHARACTER and (reports or not introduces):
        return Who.OTHER if re.match(r"\W*I\b", lead_in) else Who.UNCLEAR
    return who or Who.UNCLEAR
