"""A chat, and the parts in which a log gives it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

TOOL = "tool"  # The role of a tool's call or result, until it is folded into the next message.
UNDECIDED = "undecided"  # The role of a named speaker who may or may not be the bot.
NOT_RECORDED = "not recorded"  # Why a message is unread, where a trace was told to keep no text.


class UnreadableRecord(Exception):
    """A record that cannot be used. It is reported, and the rest of its file is read."""


class UnknownSpeakers(UnreadableRecord):
    """A record that would be read if we knew which of its speakers is the bot."""

    def __init__(self, problem: str, speakers: Iterable[str]) -> None:
        super().__init__(problem)
        self.speakers = list(speakers)


class About(dict[str, Any]):
    """What a log says of a message beside its words. It takes no part in telling two apart."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, About)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return 0


class LoggedMessage(NamedTuple):
    role: str
    content: str
    name: str = ""
    unread: str = ""  # What it has in place of text, where its text could not be found.
    choice: int = 0  # Counted from 1, where a response offers several replies.
    tools: tuple[str, ...] = ()  # The tool traffic that came before it.
    about: About = About()


def by_choice(messages: list[LoggedMessage]) -> list[list[LoggedMessage]]:
    """Returns the messages as they are with each choice of their response."""
    choices = sorted({said.choice for said in messages} - {0}) or [0]
    return [[s._replace(choice=0) for s in messages if s.choice in (0, n)] for n in choices]


class Shape(StrEnum):
    TURNS = "turns"  # One message, or one row of a table. Others of its chat may follow.
    CHAT = "chat"  # A whole chat. A later line may repeat it, and add to it.
    CALL = "call"  # A request with its response. It may or may not repeat the history.
    # The spans of a trace. They become calls once the whole trace is known.
    MODEL = "model"  # A call of a model.
    EVENT = "event"  # One message of such a call.
    STEP = "step"  # A call of a tool.
    SPAN = "span"  # Any other, such as an agent's whole run.


class Part(NamedTuple):
    shape: Shape
    messages: list[LoggedMessage]
    conversation: str = ""  # The id that it shares with the other parts of its chat.
    user: str = ""
    time: str = ""
    record: str = ""  # The id of the record itself, or of its trace.
    tools: tuple[str, ...] = ()  # The tool traffic after its last message.
    about: About = About()  # Its own fields, where its record holds many parts.
    character: str = ""  # The bot's name.
    span: str = ""  # Its id within its trace.
    parent: str = ""  # The id of the span that it lies in.
    response: str = ""  # The id by which a later call may continue it.
    previous: str = ""  # The id of the response that it continues.

    @classmethod
    def from_json(cls, text: str) -> "Part":
        shape, messages, *rest = json.loads(text)
        said = (LoggedMessage(*message) for message in messages)
        return cls(Shape(shape), [one._replace(about=About(one.about)) for one in said], *rest)


@dataclass(kw_only=True)
class Chat:
    id: str  # Our name for it, by its file and its place there.
    own_id: str = ""  # What the log itself calls it.
    # Each has a `role` and a `content`, and `tools` if some were used before it. `about` has the
    # fields that were asked for, as JSON.
    messages: list[dict[str, str]] = field(default_factory=list)
    character: str = ""  # The assistant's name, where the log has it.
    speakers: list[str] = field(default_factory=list)  # Who wrote each message, or "".
    unread: list[LoggedMessage] = field(default_factory=list)  # These are not among its messages.

    @property
    def system(self) -> str:
        return "\n\n".join(
            message["content"] for message in self.messages if message["role"] == "system"
        )
