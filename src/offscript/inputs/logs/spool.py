"""Chats, gathered in a temporary file from parts that may come in any order."""

import json
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from hashlib import sha256

from offscript.errors import InputError
from offscript.inputs import limits, text_streams
from offscript.inputs.logs.chat import About, Chat, LoggedMessage, Part, Shape
from offscript.inputs.logs.histories import joined, key_of
from offscript.inputs.logs.ordering import in_time_order
from offscript.inputs.logs.tools import with_loose_traffic

_MOST_NOTES = 5
_SHORTENED = (
    f"A tool's call or result was {limits.over(limits.TOOL_CHARACTERS, 'characters')}. Its start "
    "and end are kept, with a mark where the rest was."
)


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
            CREATE TABLE traces (trace TEXT, part INTEGER, chat TEXT, is_named INTEGER);
            CREATE INDEX parts_by_trace ON traces (trace);
            CREATE TABLE steps (trace TEXT, time TEXT, line TEXT);
            CREATE INDEX steps_by_trace ON steps (trace);
            CREATE TABLE ends (mark TEXT, chat TEXT, system TEXT, is_taken INTEGER DEFAULT 0);
            CREATE INDEX ends_by_mark ON ends (mark, is_taken, system);
            """
        )
        self._count = 0
        self._characters: dict[int, str] = {}
        self.notes: dict[str, None] = {}  # They are found as the chats come out.

    def add(self, chat: str, part: Part, character: str = "") -> None:
        key = json.dumps(chat)  # A file's name need not be valid Unicode.
        known = self._sql.execute("SELECT number, size FROM chats WHERE id = ?", (key,)).fetchone()
        self._count += not known
        number, size = known or (self._count, 0)
        added = sum(len(said.content) for said in part.messages)
        size = size + added if part.shape is Shape.TURNS else max(size, added)
        if size > limits.CHAT_CHARACTERS:
            raise InputError(
                f"{chat}: that chat is {text_streams.too_long()}. If it is many, give each "
                "message a conversation_id."
            )
        if character:
            self._characters.setdefault(number, character)
        self._write("REPLACE INTO chats VALUES (?, ?, ?)", number, key, size)
        self._write("INSERT INTO parts VALUES (?, ?)", number, json.dumps(part))

    def add_to_trace(self, step: Part) -> None:
        for line in step.tools:
            self._write(
                "INSERT INTO steps VALUES (?, ?, ?)", json.dumps(step.record), step.time, line
            )

    def _traffic_of(self, trace: str) -> list[str]:
        query = "SELECT line FROM steps WHERE trace = ? ORDER BY time, rowid"
        return [line for (line,) in self._sql.execute(query, (json.dumps(trace),))]

    def unused(self, name: str) -> str:
        """Returns the name, with a number if a chat has it already. One entry may hold many."""
        query = "SELECT 1 FROM chats WHERE id = ?"
        is_taken = self._sql.execute(query, (json.dumps(name),)).fetchone()
        return f"{name}, chat {self._count + 1}" if is_taken else name

    def first_place(self, conversation: str, place: str) -> str:
        """Returns the name that this conversation got from the first place where it stood."""
        mark = json.dumps(conversation)
        chat = self._take([mark]) or self.unused(place)
        self._leave([mark], chat)
        return chat

    def join_its_trace(self, chat: str, part: Part, file: str) -> None:
        """Files the part that was just added under its trace.

        Often only one part of a trace names the conversation. The others then move there.
        """
        trace, key = json.dumps([file, part.record]), json.dumps(chat)
        newest = "(SELECT max(rowid) FROM parts)"
        is_named = bool(part.conversation)
        self._write(f"INSERT INTO traces VALUES (?, {newest}, ?, ?)", trace, key, is_named)
        if is_named:
            self._write(
                "UPDATE parts SET chat = (SELECT number FROM chats WHERE id = ?) "
                "WHERE rowid IN (SELECT part FROM traces WHERE trace = ? AND NOT is_named)",
                key,
                trace,
            )

    def chat_continued_by(self, part: Part, file: str, otherwise: str) -> str:
        """Returns the chat that a part with no conversation's id belongs to, by its history.

        That is one whose last line it adds a turn to, or whose first line adds a turn to it. Each
        line can be continued once, so two people who began alike stay apart.
        """
        own, *shorter = _marks(part, file)
        system = sha256(json.dumps([e for e in part.messages if e.role == "system"]).encode())
        prompt, is_a_call = system.hexdigest()[:24], part.shape is Shape.CALL
        ends, starts = [f"ends {own}"], [f"starts after {mark}" for mark in shorter]
        earlier = [f"ends {mark}" for mark in shorter]
        if chat := self._take(earlier, prompt):
            starts = []
        elif chat := self._take([f"starts after {own}"], prompt):
            ends = []
        elif is_a_call:  # A reply may have been asked for again.
            chat = self._take(earlier, prompt, even_if_taken=True)
        if is_a_call and part.record:
            query = "SELECT chat, is_named FROM traces WHERE trace = ? ORDER BY is_named DESC"
            found = self._sql.execute(query, (json.dumps([file, part.record]),)).fetchone()
            chat = json.loads(found[0]) if found and (found[1] or not chat) else chat
        self._leave([*ends, *starts], chat or otherwise, prompt)
        return chat or otherwise

    def _leave(self, marks: Sequence[str], chat: str, prompt: str = "") -> None:
        for mark in marks:
            self._write("INSERT INTO ends VALUES (?, ?, ?, 0)", mark, json.dumps(chat), prompt)

    def _take(self, marks: Sequence[str], prompt: str = "", *, even_if_taken: bool = False) -> str:
        """Returns the chat that left one of the marks, and prefers one with this system prompt."""
        query = "SELECT rowid, chat FROM ends WHERE mark = ? AND is_taken = ?"
        for mark in marks:
            known = (mark, even_if_taken)
            alike = self._sql.execute(f"{query} AND system = ?", (*known, prompt)).fetchone()
            if row := alike or self._sql.execute(query, known).fetchone():
                self._write("UPDATE ends SET is_taken = 1 WHERE rowid = ?", row[0])
                return str(json.loads(row[1]))
        return ""

    def _write(self, statement: str, *values: object) -> None:
        try:
            self._sql.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"could not copy the logs to a temporary file ({error}). Free some disk space, "
                "or set TMPDIR."
            ) from None

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Chat]:
        for number, key in self._sql.execute("SELECT number, id FROM chats ORDER BY number"):
            query = "SELECT part FROM parts WHERE chat = ? ORDER BY rowid"
            parts = [_loaded(text) for (text,) in self._sql.execute(query, (number,))]
            if any(part.messages for part in parts):  # They may all have moved to another chat.
                yield from self._chats(json.loads(key), parts, self._characters.get(number, ""))

    def _chats(self, name: str, parts: Sequence[Part], character: str) -> Iterator[Chat]:
        parts = with_loose_traffic(in_time_order(parts, self._note), self._traffic_of)
        users = {part.user for part in parts if part.user and part.messages[0].role != "assistant"}
        if len(users) > 1:
            self._note(
                f"{name} has messages of {len(users)} users, and was read as one chat. If they did "
                "not talk together, give each a conversation id of their own."
            )
        own_id = next((part.conversation for part in parts if part.conversation), parts[0].record)
        for copy, messages in enumerate(joined(_with_fields_of_traces(parts)), start=1):
            chat = Chat(id=name if copy == 1 else f"{name} ({copy})", own_id=own_id)
            chat.character = character
            for said in messages:
                message = {"role": said.role, "content": said.content}
                if said.tools:
                    message["tools"] = "\n".join(said.tools)
                    if any(len(line) > limits.TOOL_CHARACTERS for line in said.tools):
                        self._note(_SHORTENED)
                if said.about and said.role != "system":
                    message["about"] = json.dumps(said.about)
                if said.unread:
                    chat.unread.append(said)
                # A table may repeat the system prompt in every row.
                elif said.role != "system" or message not in chat.messages:
                    chat.messages.append(message)
                    chat.speakers.append(said.name)
            yield chat

    def _note(self, note: str) -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes[note] = None


def _loaded(text: str) -> Part:
    shape, messages, *rest = json.loads(text)
    said = (LoggedMessage(*message) for message in messages)
    return Part(Shape(shape), [one._replace(about=About(one.about)) for one in said], *rest)


def _with_fields_of_traces(parts: Sequence[Part]) -> list[Part]:
    """A trace may have the metadata of a reply, and only the call within it the model."""
    of_trace: dict[str, About] = {}
    for part in (part for part in parts if part.shape is Shape.CALL and part.record):
        of_trace[part.record] = About(part.messages[-1].about | of_trace.get(part.record, About()))
    return [
        part._replace(messages=[m._replace(about=About(known | m.about)) for m in part.messages])
        if (known := of_trace.get(part.record))
        else part
        for part in parts
    ]


def _marks(part: Part, file: str) -> list[str]:
    """Returns a digest of the part's messages, and of them without the last one or two."""
    running, marks, has_begun = sha256(json.dumps([file, part.user]).encode()), [], False
    for place, said in enumerate(part.messages, start=1):
        # A call's system prompt may change within a chat, with the time or what was looked up.
        if said.role != "system" or part.shape is not Shape.CALL:
            running.update(json.dumps(key_of(said)).encode())
        has_begun = has_begun or said.role == "user"
        if place == len(part.messages) or (has_begun and place >= len(part.messages) - 2):
            marks.append(running.hexdigest()[:24])
    return marks[::-1]
