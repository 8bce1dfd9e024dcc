"""One reply of a chat as a judge is given it, and the ruling that comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from offscript.inputs import Persona
from offscript.judges.kinds import BreakKind
from offscript.models import Failure, Message
from offscript.text.sentences import Span
from offscript.text.speakers import Speaker
from offscript.text.speech import Sentence


@dataclass(frozen=True, kw_only=True)
class SentenceQuery:
    """Does this sentence of a chat break character?"""

    persona: Persona | None
    speaker: Speaker
    history: Sequence[Message]  # Up to the reply.
    reply: str
    sentence: Sentence
    earlier: Sequence[Sentence]  # All that the same speaker has said before it.
    tools: Sequence[str] | None = None  # As in `ReplyQuery`.


class SpokenTurn(NamedTuple):
    """A message of the user's, and the character's own sentences in answer to it."""

    asked: str
    text: str
    words: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ReplyQuery:
    """Where does this reply break character?"""

    persona: Persona | None
    speaker: Speaker
    history: Sequence[Message]  # Up to the reply.
    text: str
    sentences: Sequence[Sentence]  # All that the bot wrote, without a ragged end.
    earlier: Sequence[Sentence]  # Its own sentences in the replies before.
    key: str  # A digest of all the above.
    asked: str = ""
    cut: bool = False  # The token limit ended it.
    user: str = ""  # What the log calls the user.
    latest_turns: Sequence[SpokenTurn] = ()
    stock_reply: tuple[str, ...] | None = None  # The words that the bot says in most other chats.
    # The tool traffic of each of the latest replies, this one last. None if none is recorded.
    tools: Sequence[str] | None = None

    @property
    def own_sentences(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.is_own]

    def by_sentence(self) -> list[SentenceQuery]:
        return [
            SentenceQuery(
                persona=self.persona,
                speaker=self.speaker,
                history=self.history,
                reply=self.text,
                sentence=sentence,
                earlier=(*self.earlier, *(s for s in self.sentences[:place] if s.is_own)),
                tools=self.tools,
            )
            for place, sentence in enumerate(self.sentences)
        ]


@dataclass(frozen=True, kw_only=True)
class Break:
    kind: BreakKind
    evidence: str = ""  # The fact or the earlier sentence that it goes against.
    confidence: float = 1.0
    reason: str = ""  # A sentence on why it is one.


@dataclass(frozen=True)
class Ruling:
    breaks: list[Break]  # What the judge is sure of. Only these count.
    chances: dict[str, float] = field(default_factory=dict)  # Of each kind looked for.
    doubts: list[Break] = field(default_factory=list)  # What it only suspects.


SentenceVerdict = Ruling | Failure | None  # None for a language that the judge cannot read.
UNREAD_LANGUAGE = "the judge cannot read this language"


class LocatedBreak(NamedTuple):
    """A break at any place in a reply, which need not be a sentence."""

    span: Span
    found: Break
    rule: str | None = None  # The rule whose check found it.
    is_of_the_whole_reply: bool = False


@dataclass(frozen=True)
class Coverage:
    """What a judge looks for. With `breaks_rule` among its kinds, that is every rule."""

    kinds: frozenset[str] = frozenset()
    rules: frozenset[str] = frozenset()

    def __or__(self, other: "Coverage") -> "Coverage":
        return Coverage(self.kinds | other.kinds, self.rules | other.rules)

    @property
    def reads_rules(self) -> bool:
        return BreakKind.BREAKS_RULE in self.kinds


@dataclass(frozen=True, kw_only=True)
class ReplyRuling:
    checked: Coverage
    sentences: Sequence[SentenceVerdict] = ()  # One for each, unless it reads no sentences.
    located: Sequence[LocatedBreak] = ()

    @property
    def failure(self) -> Failure | None:
        return next((verdict for verdict in self.sentences if isinstance(verdict, Failure)), None)
