"""Reshaping a conversation for chat templates that refuse it as it is. Nothing is dropped."""

from collections.abc import Sequence
from itertools import takewhile

from offscript.models.calls import Message

FOLDED = "takes no system message, so the persona went into the first user turn"
ALTERNATED = "wants strict alternation, so turns were joined and a user turn put first"
_OPENER = "(The conversation begins.)"


def with_one_system_message(messages: Sequence[Message]) -> list[Message]:
    """Returns the messages, with a system message within the chat as the user's, in its place."""
    opening = list(takewhile(lambda message: message["role"] == "system", messages))
    system = "\n\n".join(message["content"] for message in opening)
    turns: list[Message] = [
        {
            "role": "user" if message["role"] == "system" else message["role"],
            "content": message["content"],
        }
        for message in messages[len(opening) :]
    ]
    return [{"role": "system", "content": system}, *turns] if opening else turns


def with_late_notes_in_user_turns(messages: Sequence[Message]) -> list[Message]:
    """Returns the messages, with a system message within the chat joined to a turn of the user's.

    Some templates drop such a message, and others move it to the top, with no error.
    """
    opening = list(takewhile(lambda message: message["role"] == "system", messages))
    turns: list[Message] = []
    was_a_note = False
    for message in messages[len(opening) :]:
        is_a_note = message["role"] == "system"
        role = "user" if is_a_note else message["role"]
        if role == "user" and turns and turns[-1]["role"] == role and (is_a_note or was_a_note):
            turns[-1]["content"] += "\n\n" + message["content"]
        else:
            turns.append({"role": role, "content": message["content"]})
        was_a_note = is_a_note
    return [*opening, *turns]


def alternated(messages: Sequence[Message]) -> list[Message]:
    """Returns the messages as one system message at most, and then user and assistant in turn."""
    messages = with_one_system_message(messages)
    system = "".join(message["content"] for message in messages if message["role"] == "system")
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
    if not any(message["role"] == "system" for message in messages):
        return list(messages)
    roles = ("user" if message["role"] == "system" else message["role"] for message in messages)
    return alternated(
        [{"role": r, "content": m["content"]} for r, m in zip(roles, messages, strict=True)]
    )
