"""Chats, gathered in a temporary file from messages that may come in any order."""

import json
import sqlite3
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from offscript.errors import InputError
from offscript.inputs import limits, text_streams
from offscript.inputs.cards import filled


@dataclass(kw_only=True)
class Chat:
    id: str  # Our name for it, by its file and its place there.
    own_id: str = ""  # What the log itself calls it.
    messages: list[dict[str, str]] = field(default_factory=list)
    character: str = ""  # The assistant's name, where the log has it.
    speakers: list[str] = field(default_factory=list)  # Who wrote each message, or "".

    @property
    def system(self) -> str:
        return "\n\n".join(each["content"] for each in self.messages if each["role"] == "system")


class Part(NamedTuple):
    """A whole chat, or one message of it."""

    messages: list[dict[str, str]]  # Each with its role, its content and perhaps a name.
    own_id: str = ""
    names: tuple[str, str] | None = None  # The character's and the user's, in a SillyTavern log.


class ChatSpool:
    """Chats come out in the order in which they began."""

    def __init__(self) -> None:
        # With no name, SQLite keeps it on disk and removes it however the process ends.
        self._sql = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._sql.close)
        self._sql.executescript(
            """
            CREATE TABLE chats (number INTEGER PRIMARY KEY, id TEXT UNIQUE, size INTEGER);
            CREATE TABLE parts (chat INTEGER, part TEXT);
            CREATE INDEX parts_by_chat ON parts (chat);
            """
        )
        self._count = 0

    def add(self, chat: str, part: Part) -> None:
        key = json.dumps(chat)  # A file's name need not be valid Unicode.
        known = self._sql.execute("SELECT number, size FROM chats WHERE id = ?", (key,)).fetchone()
        self._count += not known
        number, size = known or (self._count, 0)
        size += sum(len(message["content"]) for message in part.messages)
        if size > limits.CHAT_CHARACTERS:
            raise InputError(
                f"{chat}: that chat is {text_streams.too_long()}. If it is many, give each "
                "message a conversation_id."
            )
        try:
            self._sql.execute("REPLACE INTO chats VALUES (?, ?, ?)", (number, key, size))
            self._sql.execute("INSERT INTO parts VALUES (?, ?)", (number, json.dumps(part)))
        except sqlite3.OperationalError as error:
            raise InputError(
                f"could not copy the logs to a temporary file ({error}). Free some disk space, "
                "or set TMPDIR."
            ) from None

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Chat]:
        for number, key in self._sql.execute("SELECT number, id FROM chats ORDER BY number"):
            chat = Chat(id=json.loads(key))
            query = "SELECT part FROM parts WHERE chat = ? ORDER BY rowid"
            for (part,) in self._sql.execute(query, (number,)):
                _extend(chat, Part(*json.loads(part)))
            yield chat


def _extend(chat: Chat, part: Part) -> None:
    chat.own_id = chat.own_id or part.own_id
    if part.names is not None:  # SillyTavern leaves its macros in a greeting.
        (character, user), (message,) = part.names, part.messages
        if message["role"] == "assistant":
            chat.character = chat.character or character
        else:
            character = chat.character
        message["content"] = filled(message["content"], character, user)
    for message in part.messages:
        speaker = message.pop("name", "")
        # A table may repeat the system prompt in every row.
        if message["role"] != "system" or message not in chat.messages:
            chat.messages.append(message)
            chat.speakers.append(speaker)
