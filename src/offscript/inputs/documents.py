"""TOML, YAML, JSON and JSONL as plain data, with errors that name the file."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.files import composed, read_text

T = TypeVar("T")


class _OverALimit(Exception):
    pass


SYNTAX_BY_ENDING = {".toml": "TOML", ".yaml": "YAML", ".yml": "YAML", ".json": "JSON"}


def read_data(path: Path, syntax: str, *, max_bytes: int) -> Any:
    """Returns the content of a file whose `syntax` is TOML, YAML or JSON."""
    return parse_data(path, read_text(path, max_bytes=max_bytes), syntax)


def json_entries(path: Path) -> Iterator[tuple[str, Any]]:
    """Yields the entries of one array, or the value on each line, each with its place."""
    text = read_text(path, max_bytes=limits.TABLE_BYTES)
    if text.lstrip().startswith("["):
        for number, entry in enumerate(parse_data(path, text, "JSON"), start=1):
            yield f"entry {number}", entry
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield f"line {number}", parse_data(Path(f"{path}, line {number}"), line, "JSON")


def parse_data(path: Path, text: str, syntax: str) -> Any:
    try:
        return _tidied(_PARSERS[syntax](text), limits.NESTING)
    except json.JSONDecodeError as error:
        problem = json_problem(error.msg, error.doc, error.pos)
        place = f"line {error.lineno} column {error.colno}"
        raise InputError(f"{path}: not valid JSON: {problem}: {place}") from None
    except (ValueError, OverflowError, yaml.YAMLError) as error:
        raise InputError(f"{path}: not valid {syntax}: {one_line(error)}{_hint(text)}") from None
    except RecursionError:
        problem = limits.over(limits.NESTING, "levels")
        raise InputError(f"{path}: nested too deeply, {problem}. Is it the right file?") from None
    except _OverALimit as error:
        raise InputError(f"{path}: {error}") from None


def json_problem(said: str, text: str, at: int) -> str:
    """Returns the parser's message.

    For the usual slips it says what was met, and not what was expected.
    """
    if text.startswith("```", at):
        return "remove the code fence"
    if text.startswith(("//", "/*", "#"), at):
        return "remove the comment"
    if text.startswith(("]", "}"), at) and text[:at].rstrip().endswith(","):
        return "remove the comma after the last item"
    return said


def _hint(text: str) -> str:
    if text.lstrip().startswith("```"):
        return ". Remove the code fence."
    if "\xa0" in text:
        return ". It has no-break spaces, as from a web page: use plain ones."
    return ""


def parsed(path: Path, data: object, shape: TypeAdapter[T], expected: str) -> T:
    try:
        return shape.validate_python(data)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = "".join(f"[{one_line(part, 40)}]" for part in first["loc"][:3])
        raise InputError(f"{path}{place}: {first['msg']}. Expected {expected}.") from None


def unique_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Returns the pairs as a mapping, and raises if a key comes twice.

    JSON and YAML parsers keep the last of two equal keys, and silently lose the first.
    """
    found: dict[Any, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{one_line(key, 80)!r} is given twice. Keep one.")
        found[key] = value
    return found


def _tidied(data: Any, levels_left: int) -> Any:
    """Parsers give up at a depth that varies with the caller's stack. This is the stated one."""
    if isinstance(data, str):
        return composed(data)
    if not isinstance(data, list | dict):
        return data
    if not levels_left:
        raise RecursionError
    if isinstance(data, list):
        return [_tidied(entry, levels_left - 1) for entry in data]
    return unique_keys((composed(k), _tidied(entry, levels_left - 1)) for k, entry in data.items())


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that a persona named No or 1984 keeps its name."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._written_out = 0
        self._sizes: dict[Any, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Counts a document's size with its aliases written out.

        Ten lines of aliases to aliases can stand for a billion entries.
        """
        before, node = self._written_out, super().compose_node(parent, index)
        own = 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        self._written_out += self._sizes.get(node, own)
        self._sizes[node] = self._written_out - before
        if self._written_out > limits.YAML_CHARACTERS:
            problem = limits.over(limits.YAML_CHARACTERS, "characters")
            raise _OverALimit(f"with its aliases written out, it is {problem}. Use fewer aliases.")
        return node

    def construct_scalar(self, node: Any) -> str:
        text = str(super().construct_scalar(node))
        return "" if node.style is None and text.lower() in ("null", "~") else text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        unique_keys((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return super().construct_mapping(node, deep)


def _json(text: str) -> Any:
    # An escape for half an emoji is legal JSON, but no file or database takes the result.
    whole = re.sub(_SURROGATES, lambda found: found[0] if found[1] else "?", text)
    return json.loads(whole, object_pairs_hook=unique_keys, strict=False)


_SURROGATES = r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."
_PARSERS: dict[str, Callable[[str], Any]] = {
    "TOML": tomllib.loads,
    "YAML": lambda text: yaml.load(text, Loader=_TextLoader),
    "JSON": _json,
}
