"""ElizaOS's character files, old and new, as the fields of a persona.

Only the fields named here are read, so that `secrets` and `settings` can reach nothing.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs.cards import is_card, separate_examples
from offscript.inputs.documents import parse_data
from offscript.inputs.macros import USER

_READ = {"name", "system", "bio", "lore", "knowledge", "adjectives", "topics", "style"}
_READ |= {"messageexamples"}
_ONLY_IN_ELIZA = {"messageexamples", "postexamples", "modelprovider"}
_PLACEHOLDER = re.compile(
    r"(?i)\{\{\s*(?:(?:user|name)(\d{1,2})|(user)|agent(?:name)?|name)\s*\}\}"
)
_FILE = re.compile(r"(?i)(?:\S+|\S*/.*)\.(?:pdf|txt|md|json|docx?|csv|html?)")
_BIO = re.compile(r"(?m)(?:^|[{,])[ \t]*+[\"']?bio[\"']?\s*+[:=]\s*+[\[\"'`]")
_OWN_KEY = re.compile(
    r"\b(?:secrets|settings|plugins|modelProvider|messageExamples)[\"']?\s*+[:=]\s*+[\[{\"'A-Z]"
)
_CODE = re.compile(r"(?m)^[ \t]*+(?:export |import |const |module\.exports|//|/\*|```)")


def _by_plain_key(data: object) -> dict[str, Any]:
    given = data.items() if isinstance(data, Mapping) else ()
    return {str(key).lower().replace("_", ""): value for key, value in given}


def is_surely_eliza(data: object) -> bool:
    """In a list of personas a `bio` is only a description, so more is needed there."""
    fields = _by_plain_key(data)
    has_settings = any(isinstance(fields.get(key), Mapping) for key in ("secrets", "settings"))
    is_set_up = has_settings or isinstance(fields.get("plugins"), list)
    is_described = "bio" in fields or "system" in fields
    return bool(fields.keys() & _ONLY_IN_ELIZA) or (is_set_up and is_described)


def is_eliza(data: object) -> bool:
    keys = _by_plain_key(data).keys()
    is_another_kind = is_card(data) or keys & {"description", "systemprompt", "traits", "facts"}
    return is_surely_eliza(data) or ("bio" in keys and not is_another_kind)


def without_secrets(data: Any) -> Any:
    """Returns only what is read of an ElizaOS character, to be stored. Other data stays whole."""
    if isinstance(data, list | tuple):
        return list(map(without_secrets, data))
    if not is_eliza(data):
        return data
    read = {key: value for key, value in _by_plain_key(data).items() if key in _READ}
    return read | {"messageexamples": read.get("messageexamples") or []}  # It is known by this.


def eliza_in_text(path: Path, text: str) -> Any:
    """Returns the character in a file with no known ending, or None.

    Taken for a description, such a file would be sent with its secrets.
    """
    if not (_BIO.search(text) and _OWN_KEY.search(text)):
        return None
    if text.lstrip().startswith(("{", "[")):
        return parse_data(path, text, "JSON")
    if _CODE.search(text):
        raise InputError(
            f"{path} holds an ElizaOS character within code, which is not run. Save the character "
            "alone as a .json file, as JSON.stringify(character) writes it."
        )
    return None


def eliza_fields(character: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Returns the persona's fields, and remarks on what is not used."""
    reader = _Reader(character)
    given, name = reader.given, reader.name
    lines = [*reader.texts("bio"), *reader.texts("lore")]
    for key, verb in (("adjectives", "is"), ("topics", "is interested in")):
        if words := reader.texts(key):
            lines.append(f"{name or 'The character'} {verb} {', '.join(words)}.")
    known = reader.texts("knowledge")
    reader.unread += ("knowledge" for entry in known if _FILE.fullmatch(entry))
    lines += (entry for entry in known if not _FILE.fullmatch(entry))
    system = "\n".join(reader.texts("system"))
    if not (lines or system):
        raise ValueError("this ElizaOS character has no bio. Say there who the character is.")
    style = _by_plain_key(given.get("style")) or {"all": given.get("style") or ()}
    manner = [line for key in ("all", "chat") for line in reader.texts("style", style.get(key, ()))]
    listed = "".join(f"\n- {line}" for line in manner)
    orders = [system if lines else "", listed and f"Follow these directions:{listed}"]
    fields = {
        "name": name,
        "description": "\n".join(lines) or system,
        "examples": separate_examples(reader.examples()),
        "instructions": "\n\n".join(filter(None, orders)),
    }
    unused = [
        one_line(key, 40)
        for key, value in character.items()
        if value and str(key).lower().replace("_", "") not in _READ
    ]
    unused += [f"style.{one_line(key, 40)}" for key in style if key not in ("all", "chat")]
    remarks = [f"Of its ElizaOS file, these are not used: {', '.join(unused)}."] if unused else []
    remarks += (
        f"Entries of its {key} that are files or no text, and are left out: "
        f"{reader.unread.count(key):,}."
        for key in dict.fromkeys(reader.unread)
    )
    return fields, remarks


class _Reader:
    def __init__(self, character: Mapping[str, Any]) -> None:
        self.given = _by_plain_key(character)
        name = self.given.get("name")
        self.name = one_line(name, 200) if isinstance(name, str | int) else ""
        self.unread: list[str] = []  # A field's name, once for each entry that is no text.

    def texts(self, key: str, value: object = None) -> list[str]:
        value = self.given.get(key) if value is None else value
        found = []
        for entry in value if isinstance(value, list | tuple) else [value]:
            if isinstance(entry, Mapping) and "content" in entry:  # So the first knowledge was.
                entry = entry["content"]
            if isinstance(entry, str | int | float):
                found.append(_PLACEHOLDER.sub(self._named, str(entry)).strip())
            elif entry:
                self.unread.append(key)
        return list(filter(None, found))

    def _named(self, placeholder: re.Match[str]) -> str:
        if number := placeholder[1]:
            return USER if int(number) < 2 else f"{USER} {number}"
        return USER if placeholder[2] else self.name or "the character"

    def examples(self) -> list[str]:
        chats = self.given.get("messageexamples") or []
        chats = chats if isinstance(chats, list) else [chats]
        # Some files list the messages of one chat with no list around them.
        if all(isinstance(chat, Mapping) and "content" in chat for chat in chats):
            chats = [chats]
        return ["\n".join(self._lines(_by_plain_key(chat).get("examples", chat))) for chat in chats]

    def _lines(self, chat: object) -> Iterator[str]:
        key = "messageExamples"
        for message in map(_by_plain_key, chat if isinstance(chat, list) else [chat]):
            content = message.get("content", message)
            text = content.get("text") if isinstance(content, Mapping) else content
            if isinstance(text, str):  # It is empty where the character ignores a message.
                speaker = self.texts(key, message.get("name") or message.get("user") or USER)
                yield from (f"{''.join(speaker)}: {said}" for said in self.texts(key, text))
            else:
                self.unread.append(key)
