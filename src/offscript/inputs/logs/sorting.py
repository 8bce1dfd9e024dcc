"""Deciding which chat each part of a file belongs to."""

import re
from collections.abc import Iterator

from offscript.inputs.logs.chat import LoggedMessage, Part, Shape, UnreadableRecord
from offscript.inputs.logs.fields import OTHER_COLUMNS, TIME, Fields, bare, named
from offscript.inputs.logs.front_ends import is_tavern, is_tavern_header
from offscript.inputs.logs.spool import ChatSpool
from offscript.inputs.macros import USER, filled
from offscript.phrases import counted

_OF_ONE_MESSAGE = re.compile(
    r"(?:message|msg|turn|row|parent|request|response|toolcall|call|author|sender)?id"
)
_TELLS_NO_CHAT = re.compile(rf"{TIME}|turn\w*|round|index|model|content|text|message|mes")


class Sorter:
    def __init__(self, file: str, spool: ChatSpool) -> None:
        self._file, self._spool = file, spool
        self._character, self._user = "", USER  # As a SillyTavern log names them.
        self._unnamed, self._last_role = "", "system"  # Of the chat that has no id.
        self._users: set[str] = set()
        self._waiting: set[str] = set()  # The users whose last message has no reply yet.
        self._other_ids: dict[str, set[str]] = {}
        self._last_question: dict[str, object] = {}
        self._continuing = 0
        self._last_chat = self._last_record = ""

    def takes_as_header(self, record: object) -> bool:
        """Returns True if this is the first line of a SillyTavern log, and keeps its names."""
        if not is_tavern_header(fields := Fields(record)):
            return False
        names = {name: str(value) for name, value in fields.items() if value != "unused"}
        self._character, self._user = names.get("charactername", ""), names.get("username", USER)
        self._unnamed = ""  # Logs that were joined are still two chats.
        return True

    def add(self, place: str, part: Part, record: object = None) -> None:
        if not part.messages:
            self._add_traffic(place, part)
            return
        if is_tavern(fields := Fields(record)):
            part = self._with_names(part)
        self._add(place, part, fields)

    def _add(self, place: str, part: Part, fields: Fields) -> None:
        if part.conversation:
            chat = f"{self._file}, conversation {part.conversation}"
            # A chat that stands whole on one line is best found by that line.
            if part.shape is not Shape.TURNS:
                chat = self._spool.first_place(chat, f"{self._file}, {place}")
        elif part.shape is Shape.TURNS:
            chat = f"{self._file}, {self._chat_of_a_message(place, part, fields)}"
        else:
            new = self._spool.unused(f"{self._file}, {place}")
            if part.shape is Shape.CALL and part.record and part.record == self._last_record:
                new = self._last_chat  # The calls of one trace come one after another.
            chat = self._spool.chat_continued_by(part, self._file, otherwise=new)
            self._continuing += chat != new and part.shape is Shape.CHAT
        self._spool.add(chat, part)
        self._last_chat, self._last_record = chat, part.record

    def _add_traffic(self, place: str, part: Part) -> None:
        """Takes a part that has tool traffic and no message."""
        if not part.tools:
            return
        if part.conversation:
            self._add(place, part, Fields({}))
        elif (
            chat := f"{self._file}, user {part.user}"
            if part.user in self._users
            else self._last_chat
        ):
            self._spool.add(chat, part)

    def _with_names(self, part: Part) -> Part:
        """Fills in the macros that SillyTavern leaves in a greeting, and names the character."""
        said = part.messages[0]
        speaker = (said.name or self._character) if said.role == "assistant" else ""
        self._character = self._character or speaker
        name = speaker or self._character
        messages = [e._replace(content=filled(e.content, name, self._user)) for e in part.messages]
        return part._replace(messages=messages, character=speaker)

    def _chat_of_a_message(self, place: str, part: Part, fields: Fields) -> str:
        if part.user or self._users:
            return f"user {self._user_of(part.user, part.messages[-1])}"
        for name, value in zip(fields.spelt, fields.values(), strict=False):
            is_an_id = re.search(r"(?:[_ -]id|Id|ID)$", name) and not _OF_ONE_MESSAGE.fullmatch(
                bare(name)
            )
            if is_an_id:
                self._note_value(name, value)
        # With no ids, a system prompt after other turns begins the next chat.
        role = part.messages[0].role
        self._watch_other_fields(role, fields)
        if not self._unnamed or (role == "system" and self._last_role != "system"):
            self._unnamed = place
        self._last_role = role
        return self._unnamed

    def _watch_other_fields(self, role: str, fields: Fields) -> None:
        """Notes what a reply shares with its question and no other does, as it may be an id."""
        if self._character:  # A front end's file is one chat.
            return
        own = dict(zip(fields.spelt, fields.values(), strict=False))
        if isinstance(columns := own.pop(OTHER_COLUMNS, None), dict):
            own |= columns
        if role == "user":
            self._last_question = own
        for name, value in own.items() if role == "assistant" else ():
            is_shared = value and value == self._last_question.get(name)
            if is_shared and not _TELLS_NO_CHAT.fullmatch(bare(name)):
                self._note_value(name, value)

    def _note_value(self, name: str, value: object) -> None:
        if len(seen := self._other_ids.setdefault(name, set())) < 2:
            seen.add(str(value))

    def _user_of(self, user: str, said: LoggedMessage) -> str:
        """Returns whose chat it is. A reply may name nobody, or the bot, in the user's place."""
        if said.role == "assistant" and user not in self._users and (self._waiting or not user):
            if len(self._waiting) != 1:
                raise UnreadableRecord(
                    "it does not say which user it answers. Give it a conversation id"
                )
            (user,) = self._waiting
        elif not user:
            raise UnreadableRecord("it names no user, as the others do. Give it a conversation id")
        self._users.add(user)
        if said.role == "user":
            self._waiting.add(user)
        else:
            self._waiting.discard(user)
        return user

    def notes(self) -> Iterator[str]:
        if varying := [name for name, values in self._other_ids.items() if len(values) > 1]:
            yield (
                f"{self._file} has no conversation id, so its messages were read as one chat. If "
                f"{named(varying)} tells chats apart, name it with --chat-field."
            )
        if self._continuing:
            yield (
                f"In {self._file}, {counted(self._continuing, 'line')} repeated another with one "
                "turn more, and became one chat with it. Conversation ids would keep them apart."
            )
