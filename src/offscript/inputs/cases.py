"""Turns to put to a bot again, as a JSONL file that a person can edit."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from offscript.errors import InputError, unknown
from offscript.inputs.documents import json_entries
from offscript.inputs.logs.chat import UnreadableRecord
from offscript.inputs.logs.messages import message_in
from offscript.inputs.settings import Many

_SHAPE = '{"case": "a name", "messages": [{"role": "user", "content": "…"}]}'
_SPELLINGS = {"id": "case", "history": "messages"}


class Case(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: Annotated[str, Field(validation_alias=AliasChoices("case", "name"), min_length=1)]
    chat: str = ""  # Cases of one chat are not independent.
    fine: bool = False  # Nothing broke, and nothing should.
    broke: Many[dict[str, str]] = ()  # Each has a `kind`. A replay asks its own judge.
    note: str = ""
    reply: str = ""  # The one that was logged.
    messages: list[dict[str, Any]]  # Before the reply. One of the bot's may have `tools` too.
    tools: Many[str] = ()  # The calls and results between the last message and the reply.
    variables: dict[str, str] = {}
    prompt_lines: Many[str] = ()  # Those of the logged prompt that had values with no name.

    def as_line(self) -> str:
        fields = {"case": self.name} | self.model_dump(exclude={"name"}, exclude_defaults=True)
        line = json.dumps(fields, ensure_ascii=False)
        return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}) + "\n"


def file_of_fine_turns(cases: Path) -> Path:
    return cases.with_name(f"{cases.stem}.fine{cases.suffix}")


def read_cases(path: Path) -> list[Case]:
    """Reads a file of cases, and the turns that were fine if their file lies beside it."""
    found: dict[str, Case] = {}
    fine = file_of_fine_turns(path)
    for file in (path, fine) if fine.is_file() else (path,):
        for place, entry in json_entries(file):
            defaults = {"case": f"{file.stem} {place}", "fine": file == fine}
            case = _case(entry, defaults, f"{file}, {place}")
            if found.setdefault(case.name, case) is not case and not (file == fine):
                raise InputError(f"{file}, {place}: two cases are named {case.name!r}. Rename one.")
    return list(found.values())


def _case(entry: object, defaults: Mapping[str, object], place: str) -> Case:
    if not isinstance(entry, Mapping):
        raise InputError(f"{place}: that is not a case. Write each as {_SHAPE}.")
    given = {str(key).strip().lower(): value for key, value in entry.items() if value is not None}
    fields = {**defaults, **{_SPELLINGS.get(key, key): value for key, value in given.items()}}
    known = ["case", *(name for name in Case.model_fields if name != "name")]
    if strange := [name for name in fields if name not in known]:
        raise InputError(f"{place}: {unknown('field', strange[0], known)}")
    try:
        case = Case.model_validate(fields)
        messages = [said for message in case.messages for said in _spoken(message)]
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        problem = f"{first['loc'][0]}: {first['msg'].lower()}"
        raise InputError(f"{place}: {problem}. Write each case as {_SHAPE}.") from None
    except UnreadableRecord as problem:
        raise InputError(f"{place}: {problem}.") from None
    if messages and messages[-1]["role"] == "assistant" and not case.reply:
        last = messages.pop()
        tools = (*case.tools, *last.get("tools", ()))
        case = case.model_copy(update={"reply": last["content"], "tools": tools})
    return case.model_copy(update={"messages": messages})


def _spoken(message: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The persona's prompt takes the place of a system message."""
    tools = message.get("tools") or []
    tools = [tools] if isinstance(tools, str) else tools
    if not isinstance(tools, list):
        raise UnreadableRecord('"tools" must be a list of lines')
    for said in message_in({key: value for key, value in message.items() if key != "tools"}):
        if said.role not in ("user", "assistant", "system") or said.unread:
            raise UnreadableRecord(
                'a message has no text under "content". Give tool calls as lines under "tools"'
            )
        if said.role != "system":
            yield {"role": said.role, "content": said.content, "tools": list(map(str, tools))}
