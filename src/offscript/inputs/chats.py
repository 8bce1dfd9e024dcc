"""Chat logs: OpenAI-style messages, ShareGPT, SillyTavern and CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs.cards import filled
from offscript.inputs.files import parse_data, read_text
from offscript.inputs.tables import find_column, plain, read_table

MAX_BYTES = 200_000_000
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_LOGS = (".json", ".jsonl", ".ndjson", *_TABLES)
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer", "visitor", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "chatbot", "model", "ai"), "assistant"),
    **dict.fromkeys(("char", "character", "agent"), "assistant"),
}
_TOOLS = {"tool", "function", "observation", "function call", "tool call", "tool result", "ipython"}
_LISTS = ("messages", "conversations", "conversation", "chat", "turns", "contents")
_IDS = ("conversation_id", "chat_id", "session_id", "thread_id")
_COLUMNS = {
    "role": ("role|speaker|from|sender|author",),
    "content": ("content|text|message|value|utterance|body",),
    "conversation_id": ("(?:conversation|conv|chat|session|thread|dialog(?:ue)?)(?: ?id)?",),
    "system": ("system(?: prompt)?",),
    "user": ("user|prompt|input|question|user message",),
    "assistant": ("assistant|response|reply|output|answer|bot|completion",),
}
_MOST_PROBLEMS_LISTED = 20


@dataclass(kw_only=True)
class Chat:
    id: str
    messages: list[dict[str, str]] = field(default_factory=list)
    character: str = ""  # The assistant's name, where the log has it.

    @property
    def system(self) -> str:
        return "\n\n".join(each["content"] for each in self.messages if each["role"] == "system")


class _Broken(Exception):
    pass


def read_chats(paths: Iterable[Path]) -> tuple[list[Chat], list[str]]:
    """The chats, and a note for each line that could not be read. A folder stands for its logs."""
    chats, problems = list[Chat](), list[str]()
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    for file in files:
        name = file.name if [each.name for each in files].count(file.name) == 1 else str(file)
        found, broken = _read(file, name)
        if not found and len(files) == 1:
            raise InputError(
                f"{broken[0] if broken else f'{file}: no messages.'} Give OpenAI-style messages, "
                "ShareGPT, a SillyTavern log, or a CSV with the columns role and content."
            )
        chats += found
        problems += broken or [f"{name} has no messages."] * (not found)
    if not chats:
        raise InputError("no chat logs found. Name JSON, JSONL or CSV files.")
    if (more := len(problems) - _MOST_PROBLEMS_LISTED) > 0:
        problems[_MOST_PROBLEMS_LISTED:] = [f"{more:,} more lines could not be read."]
    return chats, problems


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in _LOGS)
    # A run's own folder may well lie among the logs.
    return sorted(f for f in found if f.name[0] != "." and not (f.parent / "run.db").exists())


def _read(path: Path, name: str) -> tuple[list[Chat], list[str]]:
    problems: list[str] = []

    def report(place: str, problem: object) -> None:
        problems.append(f"{name}, {place} was skipped: {problem}".rstrip(".") + ".")

    records = _rows(path, report) if path.suffix.lower() in _TABLES else _records(path, report)
    chats: dict[object, Chat] = {}
    names, opened = {"character_name": "", "user_name": "User"}, 0
    for place, record in records:
        try:
            if isinstance(record, Mapping) and "mes" not in record and "user_name" in record:
                names |= {
                    key: str(record[key]) for key in names if record.get(key, "unused") != "unused"
                }
            elif (whole := _conversation(record)) is not None:
                chats[place] = Chat(id=f"{name}, {place}", messages=_messages(whole))
            else:
                said = _messages([record])
                key = next(
                    (record[each] for each in _IDS if record.get(each) not in (None, "")), None
                )
                # With no ids, a system prompt after other turns begins the next chat.
                if key is None and said and said[0]["role"] == "system" and (None, opened) in chats:
                    opened += chats[None, opened].messages[-1]["role"] != "system"
                if said:
                    title = f"{name}, {place if key is None else f'conversation {key}'}"
                    slot = (None, opened) if key is None else (str(key),)
                    _add(chats.setdefault(slot, Chat(id=title)), said, record, names)
        except _Broken as problem:
            report(place, problem)
    return [chat for chat in chats.values() if chat.messages], problems


def _add(
    chat: Chat, said: list[dict[str, str]], record: Mapping[str, Any], names: Mapping[str, str]
) -> None:
    for message in said:
        if "mes" in record:  # SillyTavern leaves its macros in a greeting.
            if message["role"] == "assistant":
                chat.character = chat.character or str(
                    record.get("name") or names["character_name"]
                )
            message["content"] = filled(message["content"], chat.character, names["user_name"])
        if message["role"] != "system" or message not in chat.messages:
            chat.messages.append(message)


def _records(path: Path, report: Any) -> Iterator[tuple[str, Any]]:
    text = read_text(path, max_bytes=MAX_BYTES)
    try:
        data = parse_data(path, text, "JSON")
    except InputError:
        lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
        if not any(
            line.startswith(("{", "[")) and line.rstrip().endswith(("}", "]")) for _, line in lines
        ):
            raise
        for number, line in lines:
            try:
                yield f"line {number}", parse_data(Path(), line, "JSON")
            except InputError as error:
                report(f"line {number}", str(error).removeprefix(".: ").partition(": line 1")[0])
        return
    if isinstance(data, Mapping):  # One chat, or a wrapper around many.
        inner: list[Any] = next(
            (data[key] for key in (*_LISTS, "data") if isinstance(data.get(key), list)), []
        )
        data = inner if any(_conversation(each) is not None for each in inner) else [data]
    for number, record in enumerate(data if isinstance(data, list) else [data], start=1):
        yield f"entry {number}", record


def _rows(path: Path, report: Any) -> Iterator[tuple[str, Any]]:
    """A row is one message, or a user's message with its reply."""

    def columns(header: list[str]) -> dict[str, int]:
        places = ((name, find_column(header, each)) for name, each in _COLUMNS.items())
        found = {name: place for name, place in places if place is not None}
        if {"role", "content"} <= found.keys():
            return {
                name: place for name, place in found.items() if name not in ("user", "assistant")
            }
        return found if {"user", "assistant"} <= found.keys() else {}

    table = read_table(path, lambda header: len(columns(header)), verbatim=True, report=report)
    places = columns(table.header) if table else {}
    for row in table.rows if table else ():
        cells = {name: row.cells[place] for name, place in places.items()}
        turns = [{"role": role, "content": cells[role]} for role in _ROLES if role in cells]
        turns += (
            [{"role": cells["role"], "content": cells["content"]}] if "content" in cells else []
        )
        chat = cells.get("conversation_id", "" if "content" in cells else f"of row {row.number}")
        for turn in turns:
            yield f"row {row.number}", turn | {"conversation_id": chat}


def _conversation(record: object) -> Sequence[object] | None:
    if not isinstance(record, Mapping):
        return record if isinstance(record, list) else None
    for key in _LISTS:
        if isinstance(turns := record.get(key), list):
            system = [{"role": "system", "content": record["system"]}] if "system" in record else []
            return [*system, *turns]
    return None


def _messages(turns: Iterable[object]) -> list[dict[str, str]]:
    messages = []
    for turn in turns:
        if not isinstance(turn, Mapping):
            raise _Broken(f"{one_line(turn, 30)!r} is not a message")
        if "mes" in turn:
            role = "tool" if turn.get("is_system") else "user" if turn.get("is_user") else "bot"
        elif turn.get("type") in ("function_call", "function_call_output", "reasoning"):
            role = "tool"
        else:
            role = plain(str(turn.get("role") or turn.get("from") or ""))
        if role in _TOOLS:
            continue
        if role not in _ROLES:
            found = f"the unknown role {one_line(role, 30)!r}" if role else "no role"
            raise _Broken(f"a message has {found}. Use system, user or assistant")
        keys = ("content", "value", "mes", "text", "parts", "refusal")
        if text := _text(next((turn[key] for key in keys if turn.get(key) is not None), "")):
            messages.append({"role": _ROLES[role], "content": text})
    return messages


def _text(content: object) -> str:
    """Of a string or of parts. Images, tool calls and reasoning are left out."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, Mapping):
        spoken = content.get("type", "text") in ("text", "input_text", "output_text", "refusal")
        said = content.get("text") or content.get("refusal") or ""
        return str(said).strip() if spoken and not content.get("thought") else ""
    return str(content).strip()
