"""Which of a log's speakers is the bot, where the user has named it."""

import re
from collections.abc import Iterable, Sequence

from offscript.errors import InputError, one_line
from offscript.inputs.files import composed
from offscript.inputs.logs.chat import TOOL, UNDECIDED, LoggedMessage, Part, UnknownSpeakers
from offscript.inputs.logs.fields import Fields
from offscript.inputs.logs.messages import speaker_of, usual_role

_MOST_KEPT, _MOST_LISTED = 1000, 20


class Speakers:
    def __init__(self, bots: Sequence[str] = ()) -> None:
        self.bots = {_spelling(name): name for name in bots}
        self._found: set[str] = set()
        self._seen: dict[str, None] = {}
        self.unknown: dict[str, None] = {}  # Those who could not be given a role.

    def role_of(self, speaker: str) -> tuple[str, str]:
        """Returns the role for what a message has in place of one, and the speaker's name."""
        usual = usual_role(speaker)
        name = "" if usual or speaker.lower() in ("true", "false", "0", "1") else speaker
        if self._is_a_bot(speaker):
            return "assistant", name
        if not self.bots or usual in ("system", TOOL) or speaker.lower() == "assistant":
            return speaker, ""
        return "user", name

    def cast(self, part: Part) -> Part:
        """Returns the part with a role for each named speaker."""
        if self.bots:
            messages = list(map(self._cast, part.messages))
            bots = (said.name for said in messages if said.role == "assistant")
            return part._replace(messages=messages, character=next(bots, ""))
        if unknown := [said.name for said in part.messages if said.role == UNDECIDED]:
            raise UnknownSpeakers(
                f"it is not clear which of {listed(unknown)} is the bot",
                unknown,
            )
        return part

    def _cast(self, said: LoggedMessage) -> LoggedMessage:
        if said.role in ("system", TOOL) or not (said.name or said.role == UNDECIDED):
            return said
        author = Fields(said.about)  # A chat app shows a nickname, and has an account's name too.
        others = speaker_of(author), author.under("author").id_in("id"), author.id_in("fromid")
        if self._is_a_bot(said.name, *others):
            return said._replace(role="assistant")
        if said.role == "assistant" and said.content:  # The bot is told what other bots say.
            return said._replace(role="user", name="", content=f"{said.name}: {said.content}")
        return said._replace(role="user")

    def _is_a_bot(self, speaker: str, *other_names: str) -> bool:
        if len(self._seen) < _MOST_KEPT:
            self._seen[speaker] = None
        # Discord's older names end in a number.
        spellings = (speaker, re.sub(r"#\d{4}$", "", speaker), *other_names)
        self._found |= (found := self.bots.keys() & map(_spelling, spellings))
        return bool(found)

    def note_unknown(self, speakers: Iterable[str]) -> None:
        if len(self.unknown) < _MOST_KEPT:
            self.unknown |= dict.fromkeys(speakers)

    def check(self) -> None:
        """Raises if a name that was given is nobody's."""
        for name in (name for key, name in self.bots.items() if key not in self._found):
            others = f"Their speakers: {listed(self._seen)}." if self._seen else "Leave it out."
            raise InputError(f"--bot {name}: these logs have no such speaker. {others}")


def _spelling(name: str) -> str:
    return " ".join(composed(name).split()).removeprefix("@").casefold()


def listed(speakers: Iterable[str]) -> str:
    names = [repr(one_line(name, 60)) for name in dict.fromkeys(speakers)]
    return ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
