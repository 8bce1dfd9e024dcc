"""Files to text, and text to plain data, with errors that name the file."""

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import charset_normalizer
import yaml
from pydantic import TypeAdapter, ValidationError

from offscript.errors import InputError, one_line

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
T = TypeVar("T")


def expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for an unknown user)


def read_text(path: Path, *, max_bytes: int) -> str:
    return decoded(path, read_bytes(path, max_bytes=max_bytes))


def read_bytes(path: Path, *, max_bytes: int) -> bytes:
    with reading(path), path.open("rb") as file:
        data = file.read(max_bytes + 1)
    refuse_over(path, len(data), max_bytes)
    return data


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file that can be read.") from None


def refuse_over(path: Path, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(f"{path}: over the limit of {max_bytes:,} bytes. Is it the right file?")


def decoded(path: Path, data: bytes) -> str:
    return str(detected(path, data)).replace("\r\n", "\n").replace("\r", "\n")


def detected(path: Path, data: bytes) -> charset_normalizer.CharsetMatch:
    # Left to choose among all encodings, it takes short UTF-8 for Cyrillic or Chinese.
    best = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.1).best()
    if best is None or "\0" in str(best):
        raise not_text(path)
    return best


def not_text(path: Path) -> InputError:
    return InputError(f"{path}: not text, or in an unusual encoding. Save it as UTF-8.")


def read_data(path: Path, syntax: str, *, max_bytes: int) -> Any:
    """The content of a file whose `syntax` is TOML, YAML, JSON or JSONL."""
    return parse_data(path, read_text(path, max_bytes=max_bytes), syntax)


def parse_data(path: Path, text: str, syntax: str) -> Any:
    try:
        return _PARSERS[syntax](text)
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: not valid {syntax}: {one_line(error)}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. Is it the right file?") from None


def parsed(path: Path, data: object, shape: TypeAdapter[T], expected: str) -> T:
    try:
        return shape.validate_python(data)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = "".join(f"[{one_line(part, 40)}]" for part in first["loc"][:3])
        raise InputError(f"{path}{place}: {first['msg']}. Expected {expected}.") from None


def unique_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """JSON and YAML parsers keep the last of two equal keys, and silently lose the first."""
    found: dict[Any, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice. Keep one.")
        found[key] = value
    return found


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that a persona named No or 1984 keeps its name."""

    def construct_scalar(self, node: Any) -> str:
        text = str(super().construct_scalar(node))
        return "" if node.style is None and text.lower() in ("null", "~") else text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        unique_keys((str(key.value), None) for key, _ in node.value)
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
    "JSONL": lambda text: [_json(line) for line in text.split("\n") if line.strip()],
}
