"""A chat's messages as the turns that are judged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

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


def prompts_and_replies(spoken: Messages, side: str) -> Iterator[tuple[str, str]]:
    """Yields each reply of one side with its prompt. Messages in a row from one side are one."""
    prompt = ""
    for role, messages in groupby(spoken, lambda message: message["role"]):
        text = "\n\n".join(message["content"] for message in messages).strip()
        if role == side:
            yield prompt, text
        else:
            prompt = text


def logged_turn(id: str, suite: str, labels: Labels, prompt: str, text: str, item: str) -> Turn:
    reply = finished(text)
    exchange = Exchange(
        id=id, suite=suite, labels=labels, prompt=prompt, text=reply.text, reasoning=reply.reasoning
    )
    failure = None if isinstance(reply, Reply) else reply
    return Turn(exchange=exchange, item=item, conversation=labels["conversation"], failure=failure)
