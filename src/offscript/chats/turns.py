"""A chat's messages as the turns that are judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from offscript.models import Failure, Reply
from offscript.models.calls import finished
from offscript.runs import Exchange, Labels

Messages = Sequence[Mapping[str, str]]


@dataclass(frozen=True, kw_only=True)
class Turn:
    exchange: Exchange
    item: str
    conversation: str
    failure: Failure | None = None
    role: str = "agent"  # Whose failure it is.


def spoken_in(messages: Messages, side: str) -> Messages:
    """Returns the messages without the system's, and without blanks that answer nobody."""

    def is_an_answer(place: int) -> bool:
        return side == "assistant" and place > 0 and messages[place - 1]["role"] == "user"

    return [
        message
        for place, message in enumerate(messages)
        if message["role"] != "system" and (message["content"] or is_an_answer(place))
    ]


class LoggedReply(NamedTuple):
    prompt: str
    text: str
    tools: str = ""
    about: str = ""  # The log's fields, of the reply or else of its prompt.


def replies_in(spoken: Messages, side: str) -> list[LoggedReply]:
    """Returns each reply of one side. Messages in a row from one side are one."""
    found: list[LoggedReply] = []
    prompt, about, traffic = "", "", list[str]()
    for role, same in groupby(spoken, lambda message: message["role"]):
        messages = list(same)
        text = "\n\n".join(message["content"] for message in messages).strip()
        used = [message.get("tools", "") if side == "assistant" else "" for message in messages]
        if role == side:
            tools = "\n".join(filter(None, [*traffic, *used]))
            found.append(LoggedReply(prompt, text, tools, messages[-1].get("about") or about))
            continue
        if found and used[0]:  # The bot used these after its words, as when it hands over.
            found[-1] = found[-1]._replace(tools=f"{found[-1].tools}\n{used.pop(0)}".strip())
        prompt, about, traffic = text, messages[-1].get("about", ""), used
    return found


def logged_turn(id: str, suite: str, labels: Labels, logged: LoggedReply, item: str) -> Turn:
    reply = finished(logged.text)
    exchange = Exchange(
        id=id,
        suite=suite,
        labels=labels,
        prompt=logged.prompt,
        text=reply.text,
        reasoning=reply.reasoning,
        tools=logged.tools,
    )
    failure = None if isinstance(reply, Reply) else reply
    return Turn(exchange=exchange, item=item, conversation=labels["conversation"], failure=failure)
