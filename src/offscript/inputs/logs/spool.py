"""Chats, gathered in a temporary file from parts that may come in any order."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256

from offscript.errors import InputError
from offscript.inputs import limits, text_streams
from offscript.inputs.logs.chat import Chat, Part, Shape
from offscript.inputs.logs.histories import joined, key_of
from offscript.inputs.logs.ordering import in_time_order
from offscript.inputs.logs.scratch import ScratchDatabase
from offscript.inputs.logs.tools import RESULT, with_loose_traffic

_MOST_NOTES = 5
_SHORTENED = (
    f"A tool's call or result was {limits.over(limits.TOOL_CHARACTERS, 'characters')}. Its start "
    "and end are kept, with a mark where the rest was."
)


class ChatSpool:
    """Chats come out in the order in which they began."""

    def __init__(self) -> None:
        self._sql = ScratchDatabase(
            """
            CREATE TABLE chats (number INTEGER PRIMARY KEY, id TEXT UNIQUE, size INTEGER);
            CREATE TABLE parts (chat INTEGER, part TEXT);
            CREATE INDEX parts_by_chat ON parts (chat);
            CREATE TABLE ends (mark TEXT, chat TEXT, system TEXT, is_taken INTEGER DEFAULT 0);
            CREATE INDEX ends_by_mark ON ends (mark, is_taken, system);
            """
        )
        self._count = 0
        self._characters: dict[int, str] = {}
        self.notes: dict[str, None] = {}  # They are found as the chats come out.

    def add(self, chat: str, part: Part) -> None:
        key = json.dumps(chat)  # A file's name need not be valid Unicode.
        known = self._sql.read("SELECT number, size FROM chats WHERE id = ?", (key,)).fetchone()
        self._count += not known
        number, size = known or (self._count, 0)
        added = sum(len(said.content) for said in part.messages)
        size = size + added if part.shape is Shape.TURNS else max(size, added)
        if size > limits.CHAT_CHARACTERS:
            raise InputError(
                f"{chat}: that chat is {text_streams.too_long()}. If it is many, give each "
                "message a conversation_id."
            )
        if part.character:
            self._characters.setdefault(number, part.character)
        self._sql.write("REPLACE INTO chats VALUES (?, ?, ?)", number, key, size)
        self._sql.write("INSERT INTO parts VALUES (?, ?)", number, json.dumps(part))

    def unused(self, name: str) -> str:
        """Returns the name, with a number if a chat has it already. One entry may hold many."""
        query = "SELECT 1 FROM chats WHERE id = ?"
        is_taken = self._sql.read(query, (json.dumps(name),)).fetchone()
        return f"{name}, chat {self._count + 1}" if is_taken else name

    def first_place(self, conversation: str, place: str) -> str:
        """Returns the name that this conversation got from the first place where it stood."""
        mark = json.dumps(conversation)
        chat = self._take([mark]) or self.unused(place)
        self._leave([mark], chat)
        return chat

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
        # After a tool's result, a call that only calls another tool adds no message.
        if is_a_call and any(line.startswith(RESULT) for line in part.tools):
            earlier, starts = [*ends, *earlier], [f"starts after {own}", *starts]
        if chat := self._take(earlier, prompt):
            starts = []
        elif chat := self._take([f"starts after {own}"], prompt):
            ends = []
        elif is_a_call:  # A reply may have been asked for again.
            chat = self._take(earlier, prompt, even_if_taken=True)
        self._leave([*ends, *starts], chat or otherwise, prompt)
        return chat or otherwise

    def _leave(self, marks: Sequence[str], chat: str, prompt: str = "") -> None:
        for mark in marks:
            self._sql.write("INSERT INTO ends VALUES (?, ?, ?, 0)", mark, json.dumps(chat), prompt)

    def _take(self, marks: Sequence[str], prompt: str = "", *, even_if_taken: bool = False) -> str:
        """Returns the chat that left one of the marks, and prefers one with this system prompt."""
        query = "SELECT rowid, chat FROM ends WHERE mark = ? AND is_taken = ?"
        for mark in marks:
            known = (mark, even_if_taken)
            alike = self._sql.read(f"{query} AND system = ?", (*known, prompt)).fetchone()
            if row := alike or self._sql.read(query, known).fetchone():
                self._sql.write("UPDATE ends SET is_taken = 1 WHERE rowid = ?", row[0])
                return str(json.loads(row[1]))
        return ""

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Chat]:
        for number, key in self._sql.read("SELECT number, id FROM chats ORDER BY number"):
            query = "SELECT part FROM parts WHERE chat = ? ORDER BY rowid"
            parts = [Part.from_json(text) for (text,) in self._sql.read(query, (number,))]
            if any(part.messages for part in parts):
                yield from self._chats(json.loads(key), parts, self._characters.get(number, ""))

    def _chats(self, name: str, parts: Sequence[Part], character: str) -> Iterator[Chat]:
        parts = with_loose_traffic(in_time_order(parts, self.note))
        users = {part.user for part in parts if part.user and part.messages[0].role != "assistant"}
        if len(users) > 1:
            self.note(
                f"{name} has messages of {len(users)} users, and was read as one chat. If they did "
                "not talk together, give each a conversation id of their own."
            )
        own_id = next((part.conversation for part in parts if part.conversation), parts[0].record)
        for copy, messages in enumerate(joined(parts), start=1):
            chat = Chat(id=name if copy == 1 else f"{name} ({copy})", own_id=own_id)
            chat.character = character
            for said in messages:
                message = {"role": said.role, "content": said.content}
                if said.tools:
                    message["tools"] = "\n".join(said.tools)
                    if any(len(line) > limits.TOOL_CHARACTERS for line in said.tools):
                        self.note(_SHORTENED)
                if said.about and said.role != "system":
                    message["about"] = json.dumps(said.about)
                if said.unread:
                    chat.unread.append(said)
                # A table may repeat the system prompt in every row.
                elif said.role != "system" or message not in chat.messages:
                    chat.messages.append(message)
                    chat.speakers.append(said.name)
            yield chat

    def note(self, note: str) -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes[note] = None


def _marks(part: Part, file: str) -> list[str]:
    """Returns a digest of the part's messages, and of each shorter line that it may continue."""
    asked = [place for place, said in enumerate(part.messages) if said.role == "user"]
    # A call may add a question and several messages in answer.
    shortest = min([len(part.messages) - 2, *(asked[-1:] if part.shape is Shape.CALL else ())])
    running, marks, has_begun = sha256(json.dumps([file, part.user]).encode()), [], False
    for place, said in enumerate(part.messages, start=1):
        # A call's system prompt may change within a chat, with the time or what was looked up.
        if said.role != "system" or part.shape is not Shape.CALL:
            running.update(json.dumps(key_of(said)).encode())
        has_begun = has_begun or said.role == "user"
        if place == len(part.messages) or (has_begun and place >= shortest):
            marks.append(running.hexdigest()[:24])
    return marks[::-1]
