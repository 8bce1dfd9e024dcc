"""Group chats, in which several characters answer and each is held to its own lines alone."""

from dataclasses import replace

from offscript.inputs import Persona
from offscript.inputs.logs import Chat
from offscript.text.speakers import speaker_of


def characters_in(chat: Chat) -> list[str]:
    spoken = zip(chat.messages, chat.speakers, strict=True)
    return list(dict.fromkeys(name for m, name in spoken if name and m["role"] == "assistant"))


def by_character(chat: Chat, persona: Persona | None) -> list[Chat]:
    """Gives the chat as the persona took part in it or, with no persona, as each character did.

    It comes back as it is if it has one character, or if none of several has the persona's name.
    """
    names = characters_in(chat)
    if len(names) < 2:
        return [chat]
    if persona is None:
        return [replace(_seen_by(chat, name), id=f"{chat.id} ({name})") for name in names]
    called = [name for name in names if speaker_of(persona).is_called(name)]
    if not called:
        return [chat]
    return [_seen_by(chat, persona.name if persona.name in called else called[0])]


def _seen_by(chat: Chat, character: str) -> Chat:
    """Returns the chat from one character's side.

    What the other characters say becomes part of what this one is told.
    """
    messages = [
        {"role": "user", "content": f"{name}: {message['content']}"}
        if message["role"] == "assistant" and name not in ("", character)
        else message
        for message, name in zip(chat.messages, chat.speakers, strict=True)
    ]
    speakers = [name if name == character else "" for name in chat.speakers]
    return replace(chat, messages=messages, speakers=speakers, character=character)
