"""What goes to a model, and what comes back."""

import hashlib
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypedDict

from offscript.inputs import limits
from offscript.models.reasoning import without_reasoning

Reason = Literal[
    "truncated",  # The token limit came before any answer.
    "refusal",
    "empty",
    "says_nothing",  # It has words, but none that a judge could find fault with.
    "unreadable",
    "too_long",
    "context_overflow",
    "rejected",  # The server called the request invalid.
    "unavailable",  # Retries ran out.
    "timeout",
    "error",  # The user's function raised.
]
# The model did answer, and was paid for.
ANSWERED: frozenset[Reason] = frozenset({"truncated", "refusal", "empty", "unreadable", "too_long"})
# Other failures are tried again by the next run. An empty reply is often a server's passing fault.
REPLAYED = ANSWERED - {"empty"}
LEAST_MASS = 0.25


class Message(TypedDict):
    role: str
    content: str


@dataclass(frozen=True, kw_only=True)
class Sampling:
    temperature: float = 1.0
    top_p: float = 1.0
    max_tokens: int = 1024
    reasoning_effort: str | None = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """One call. With `options` (each label with its wording), it is a `choose`."""

    messages: Sequence[Message]
    sampling: Sampling = Sampling()
    options: Mapping[str, str] = field(default_factory=dict)
    prefill: str = ""
    reasoned: bool = False  # The choice comes after its reasons, so no first token shows it.
    repeat: str = ""
    run_seed: int = 0
    shared_start: int = (
        0  # So many of its first characters open other calls too, and may be cached.
    )
    limit_is_ours: bool = False  # It only keeps the reply short, so thinking may come on top.
    typical_reply: str = ""  # For --dry-run alone: what to count as the reply to come.

    def identity(self) -> dict[str, object]:
        return {
            "messages": list(self.messages),
            "sampling": vars(self.sampling),
            "options": list(self.options.items()),
            "prefill": self.prefill,
            "repeat": self.repeat,
            "seed": self.run_seed,
        }

    @property
    def seed(self) -> int:
        """Each call has its own: one seed for all repeats would fake perfect consistency."""
        return int(digest([list(self.messages), self.repeat, self.run_seed])[:8], 16) >> 1


@dataclass(frozen=True, kw_only=True)
class Tokens:
    input: int = 0
    output: int = 0
    cached: int = 0  # The part of `input` that the server read from its cache.
    cache_written: int = 0  # And the part that it stored there, which may cost more.
    priced: int = 0  # The calls whose price the server stated.
    nanodollars: int = 0  # Those prices.

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(**{name: count + getattr(other, name) for name, count in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str = ""
    reasoning: str = ""  # Stored, never graded.
    tools: str = ""  # The calls and results that the user's bot returned with it, one to a line.
    cut: bool = False
    odds: dict[str, float] | None = None  # The raw probability of each option, where known.
    tokens: Tokens = Tokens()
    notes: tuple[str, ...] = ()  # Warnings that must come back whenever this call replays.
    seconds: float = field(default=0, compare=False)  # Without waits for a slot or for a retry.


@dataclass(frozen=True, kw_only=True)
class Failure:
    reason: Reason
    message: str
    text: str = ""
    reasoning: str = ""
    tokens: Tokens = Tokens()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Choice:
    probabilities: dict[str, float]  # These sum to 1.
    mass: float  # How much probability fell on the options at all.
    answer: str  # The option that the text gives, or else the likeliest.
    drawn: str  # The option that the text gives, or else a seeded sample.
    text: str = ""

    def unless_forced(self) -> "Choice | Failure":
        """Returns the choice, or a failure if too little probability fell on the options.

        With little on the options, the likeliest of them is nothing that the model would say.
        """
        if self.text or self.mass >= LEAST_MASS:
            return self
        message = f"only {self.mass:.0%} of its probability fell on the options"
        return Failure(reason="unreadable", message=message)


def timed(outcome: Reply | Failure, started: float) -> Reply | Failure:
    """Returns the outcome with the seconds since `started`, by the monotonic clock."""
    seconds = max(0.001, round(time.monotonic() - started, 3))
    return replace(outcome, seconds=seconds) if isinstance(outcome, Reply) else outcome


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def storable(text: str) -> str:
    """Returns the text as valid Unicode.

    Half an emoji can arrive as a lone surrogate, which no file or database accepts.
    """
    return text.encode(errors="replace").decode()


_SENTENCE_OR_LINE_END = re.compile(r"[.!?…。！？](?![\d\n.!?…])|\n")  # noqa: RUF001


def too_long(answer: str, tokens: Tokens) -> Failure | None:
    """Returns the failure of a reply that is over a limit.

    Its text is not kept, as judging, showing or storing it would do the harm.
    """
    if len(answer) > limits.REPLY_CHARACTERS:
        return _over(limits.REPLY_CHARACTERS, "characters", tokens)
    if len(_SENTENCE_OR_LINE_END.findall(answer)) > limits.REPLY_SENTENCES:
        return _over(limits.REPLY_SENTENCES, "sentences and lines", tokens)
    return None


def _over(limit: int, unit: str, tokens: Tokens) -> Failure:
    message = f"a reply {limits.over(limit, unit)}: cap the length of the model's replies"
    return Failure(reason="too_long", message=message, tokens=tokens)


def finished(
    text: str,
    *,
    cut_at: int | None = None,
    reasoning: str = "",
    odds: dict[str, float] | None = None,
    tokens: Tokens | None = None,
) -> Reply | Failure:
    """Returns the outcome of a call that produced `text`.

    `cut_at` is the token limit, if it was hit.
    """
    tokens = tokens or Tokens()
    if len(text) + len(reasoning) > limits.MESSAGE_CHARACTERS:
        return _over(limits.MESSAGE_CHARACTERS, "characters with its reasoning", tokens)
    answer, thoughts = without_reasoning(storable(text))
    reasoning = "\n".join(filter(None, map(str.strip, [storable(reasoning), *thoughts])))
    if answer:
        cut = cut_at is not None
        reply = Reply(text=answer, reasoning=reasoning, cut=cut, odds=odds, tokens=tokens)
        return too_long(answer, tokens) or reply
    if cut_at is not None:
        message = f"the token limit of {cut_at} came before any answer"
        return Failure(reason="truncated", message=message, reasoning=reasoning, tokens=tokens)
    return Failure(reason="empty", message="an empty reply", reasoning=reasoning, tokens=tokens)
