"""The paths among a command's settings. In a study file they start from that file's folder."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, get_args

from offscript.inputs.files import expanded
from offscript.inputs.persona_files import names_a_file
from offscript.inputs.settings import SettingsModel

MODELS = ("model", "judge", "confirm", "writer", "partner", "control_model")
_ARGUMENTS = frozenset({"chats", "labels", "like", "cases"})
_LOCAL_SPEC = re.compile(r"(?i)(py:)(.+\.py)(:\w+)|(hf:.+\+)(.+\.safetensors)()|(hf:)(.+)()")


def path_settings(*models: type[SettingsModel]) -> frozenset[str]:
    """Returns the names of the settings that are always paths."""
    fields = (field for model in models for field in model.model_fields.items())
    return _ARGUMENTS | {name for name, field in fields if _holds_a_path(field.annotation)}


def _holds_a_path(kind: object) -> bool:
    return kind is Path or any(map(_holds_a_path, get_args(kind)))


def with_each_path(
    name: str, value: Any, paths: frozenset[str], start: Path, change: Callable[[str], str]
) -> Any:
    """Returns a setting with each path in it changed. Its paths lead from the folder `start`."""
    if isinstance(value, list | tuple):
        return [with_each_path(name, entry, paths, start, change) for entry in value]
    if isinstance(value, os.PathLike):
        return change(os.fspath(value))
    if not isinstance(value, str):
        return value
    if name in paths or (name.endswith("persona") and names_a_file(value, start)):
        return change(value)
    if name in MODELS and (spec := _LOCAL_SPEC.fullmatch(value.strip())):
        before, path, after = (group for group in spec.groups() if group is not None)
        if os.path.exists(start / path):  # noqa: PTH110 (a long name raises)
            return before + change(path) + after
    return value


def moved(path: str, start: Path, new_start: Path) -> str:
    """Returns a path that leads from `new_start` to where this one leads from `start`."""
    if expanded(path).is_absolute() or start == new_start:
        return path
    whole = os.path.normpath(start / path)
    if Path(whole).anchor != new_start.anchor:  # On Windows, no path leads to another drive.
        return whole
    found = Path(os.path.relpath(whole, new_start)).as_posix()
    return f"./{found}" if path.startswith("./") and not found.startswith(".") else found


def checksum(path: Path) -> str | None:
    """Returns a file's SHA-256, or one over a folder's files. A pipe or a run's folder has none."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if not path.is_dir() or (path / "run.db").exists():
        return None
    # A folder that holds only runs is no input, though it may lie among the logs.
    lines = "".join(_lines_on(path))
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest() if lines else None


def _lines_on(folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        is_followed = not path.name.startswith(".") and not (path.is_dir() and path.is_symlink())
        if is_followed and (found := checksum(path)):
            yield f"{found}  {path.name}\n"
