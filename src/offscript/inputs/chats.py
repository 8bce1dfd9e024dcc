"""Chat logs: OpenAI-style messages, ShareGPT, SillyTavern and CSV."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.chat_spool import ChatSpool, Part
from offscript.inputs.chat_tables import ALONE_IN_ROW, table_messages
from offscript.inputs.documents import parse_data
from offscript.inputs.json_scanner import EntryTooLong, JsonScanner
from offscript.inputs.tables import WORKBOOKS, plain
from offscript.inputs.text_streams import lines, open_text, too_long

_TABLES = (".csv", ".tsv", *WORKBOOKS)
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
_MOST_PROBLEMS_LISTED = 20
_Report = Callable[[str, object], None]


class _Broken(Exception):
    pass


class _Problems:
    """The first few, and a count of the rest."""

    def __init__(self) -> None:
        self.first: list[str] = []
        self.count = 0
        self.skipped = self.read = 0  # Of the lines, rows or entries that hold messages.

    def add(self, problem: str) -> None:
        self.count += 1
        if self.count <= _MOST_PROBLEMS_LISTED:
            self.first.append(problem)

    def notes(self) -> list[str]:
        more = self.count - len(self.first)
        return [*self.first, f"{more:,} more lines could not be read."] if more else self.first


class Logs(NamedTuple):
    chats: ChatSpool
    notes: list[str]  # On what could not be read.
    read: int  # The number of lines, rows or entries that gave messages.
    skipped: int  # And of those that could not be read.


def read_chats(paths: Iterable[Path]) -> Logs:
    """Reads log files. A folder stands for its logs."""
    chats, problems = ChatSpool(), _Problems()
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    namesakes = Counter(file.name for file in files)
    for file in files:
        name = file.name if namesakes[file.name] == 1 else str(file)
        before = len(chats), problems.count
        for place, part in _parts(file, name, problems):
            chats.add(f"{name}, {place}", part)
            problems.read += 1
        if not chats and len(files) == 1:
            raise InputError(
                f"{next(iter(problems.first), f'{file}: no messages.')} Give OpenAI-style "
                "messages, ShareGPT, a SillyTavern log, or a CSV with the columns role and content."
            )
        if (len(chats), problems.count) == before:
            problems.add(f"{name} has no messages.")
    if not chats:
        raise InputError("no chat logs found. Name JSON, JSONL or CSV files.")
    return Logs(chats, problems.notes(), problems.read, problems.skipped)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    logs = (file for file in path.rglob("*") if file.suffix.lower() in _LOGS and file.is_file())
    found = (file for file in logs if not file.name.startswith((".", "~$")))  # ~$: Excel's locks.
    # A run's own folder may well lie among the logs.
    return sorted(f for f in found if not (f.parent / "run.db").exists())


def _parts(path: Path, name: str, problems: _Problems) -> Iterator[tuple[str, Part]]:
    """Yields each chat or message of a file, with the name of its chat there."""

    def report(place: str, problem: object) -> None:
        problems.skipped += 1
        problems.add(f"{name}, {place} was skipped: {problem}".rstrip(".") + ".")

    records = (
        table_messages(path, report) if path.suffix.lower() in _TABLES else _records(path, report)
    )
    names = {"character_name": "", "user_name": "User"}
    unnamed, last_role = "", "system"  # Of the chat that messages with no id are adding to.
    for place, record in records:
        try:
            if isinstance(record, Mapping) and "mes" not in record and "user_name" in record:
                names |= {
                    key: str(record[key]) for key in names if record.get(key, "unused") != "unused"
                }
            elif (whole := _conversation(record)) is not None:
                if said := _messages(whole):
                    yield place, Part(said, _id_in(record, (*_IDS, "id")))
            elif said := _messages([record]):
                speakers = str(record.get("name") or names["character_name"]), names["user_name"]
                own_id = _id_in(record, _IDS)
                part = Part(said, own_id, speakers if "mes" in record else None)
                if key := own_id or record.get(ALONE_IN_ROW):
                    yield f"conversation {key}", part
                    continue
                # With no ids, a system prompt after other turns begins the next chat.
                if not unnamed or (said[0]["role"] == "system" and last_role != "system"):
                    unnamed = place
                last_role = said[0]["role"]
                yield unnamed, part
        except _Broken as problem:
            report(place, problem)


def _id_in(record: object, keys: Sequence[str]) -> str:
    given = (record.get(key) for key in keys) if isinstance(record, Mapping) else ()
    return next((str(each) for each in given if each not in (None, "")), "")


def _records(path: Path, report: _Report) -> Iterator[tuple[str, Any]]:
    """Yields the records of a file that is one JSON document, or else of each of its lines."""
    with open_text(path) as text:
        scanner = JsonScanner(path, text)
        try:
            wrapped = _wrapping_key(scanner)
        except InputError as error:
            if (isinstance(error, EntryTooLong) and not scanner.on_first_line) or not any(
                line.startswith(("{", "[")) and line.rstrip().endswith(("}", "]"))
                for line in filter(None, lines(text))
            ):
                raise
            yield from _line_records(lines(text), report)
        else:
            for number, record in enumerate(_entries(JsonScanner(path, text), wrapped), start=1):
                yield f"entry {number}", record


def _wrapping_key(scanner: JsonScanner) -> str | None:
    """Checks a whole document. If it is a wrapper around many chats, says where they are."""
    holds_chats: dict[str, bool] = {}
    if scanner.peek() == "{":
        for key in scanner.members():
            if scanner.peek() == "[":
                holds_chats[key] = sum(_conversation(e) is not None for e in scanner.entries()) > 0
            else:
                scanner.value()
    else:
        deque(_entries(scanner), maxlen=0)
    scanner.finish()
    first = next((key for key in (*_LISTS, "data") if key in holds_chats), None)
    return first if first and holds_chats[first] else None


def _entries(scanner: JsonScanner, wrapped: str | None = None) -> Iterator[Any]:
    if wrapped is not None:
        for key in scanner.members():
            if key == wrapped:
                break
            deque(_entries(scanner), maxlen=0)
    if scanner.peek() == "[":
        yield from scanner.entries()
    else:
        yield scanner.value()


def _line_records(text: Iterable[str | None], report: _Report) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(text, start=1):
        if line is None:
            report(f"line {number}", f"it is {too_long()}")
        elif line.strip():
            try:
                yield f"line {number}", parse_data(Path(), line.strip("\ufeff\n"), "JSON")
            except InputError as error:
                report(f"line {number}", str(error).removeprefix(".: ").partition(": line 1")[0])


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
            role = "tool" if _is(turn, "is_system") else "user" if _is(turn, "is_user") else "bot"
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
        content = next((turn[key] for key in keys if turn.get(key) is not None), "")
        if len(text := _text(content)) > limits.MESSAGE_CHARACTERS:
            problem = limits.over(limits.MESSAGE_CHARACTERS, "characters")
            raise _Broken(f"a message is {problem}. Shorten it")
        # An empty reply is kept, to be counted. A call to a tool is no reply.
        if text or (_ROLES[role] == "assistant" and not _calls_a_tool(turn, content)):
            name = str(turn.get("name") or "")
            messages.append({"role": _ROLES[role], "content": text, "name": name})
    return messages


def _calls_a_tool(turn: Mapping[str, object], content: object) -> bool:
    parts = content if isinstance(content, list) else []
    names = [
        str(name)
        for part in parts
        if isinstance(part, Mapping)
        for name in (*part, part.get("type"))
    ]
    in_parts = any(
        plain(name).replace(" ", "") in ("tooluse", "toolcall", "functioncall") for name in names
    )
    return in_parts or bool(turn.get("tool_calls") or turn.get("function_call"))


def _is(turn: Mapping[str, object], flag: str) -> bool:
    """Says whether a flag is set.

    A log that has been through a spreadsheet holds "False" as text.
    """
    return str(turn.get(flag)).strip().lower() in ("true", "1", "1.0", "yes")


def _text(content: object) -> str:
    """Returns the text of a string or of a list of parts, without images, tool calls and
    reasoning.
    """
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, Mapping):
        spoken = content.get("type", "text") in ("text", "input_text", "output_text", "refusal")
        said = content.get("text") or content.get("refusal") or ""
        return str(said).strip() if spoken and not content.get("thought") else ""
    return str(content).strip()
