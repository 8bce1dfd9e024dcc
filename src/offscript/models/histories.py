"""Reshaping a conversation for chat templates that refuse it as it is. Nothing is dropped."""

from collections.abc import Sequence

from offscript.models.calls import Message

FOLDED = "takes no system message, so the persona went into the first user turn"
ALTERNATED = "wants strict alternation, so turns were joined and a user turn put first"
_OPENER = "(The conversation begins.)"


def alternated(messages: Sequence[Message]) -> list[Message]:
    """Returns the messages as one system message at most, and then user and assistant in turn."""
    system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
    turns: list[Message] = []
    for message in messages:
        if message["role"] == "system":
            continue
        if turns and turns[-1]["role"] == message["role"]:
            turns[-1]["content"] += "\n\n" + message["content"]
        else:
            turns.append(message.copy())
    if not turns or turns[0]["role"] != "user":
        turns.insert(0, {"role": "user", "content": _OPENER})
    return [{"role": "system", "content": system}, *turns] if system else turns


def system_folded(messages: Sequence[Message]) -> list[Message]:
    """Returns the same conversation, with its system text at the start of the first user turn."""
    system: list[Message] = [
        {"role": "user", "content": each["content"]}
        for each in messages
        if each["role"] == "system"
    ]
    if not system:
        return list(messages)
    return alternated([*system, *(each for each in messages if each["role"] != "system")])
