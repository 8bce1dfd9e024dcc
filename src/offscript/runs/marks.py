"""Marks that are saved, and not yet in the review. Working that out can take seconds."""

import json
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from offscript.errors import InputError
from offscript.runs.writing import write_together

_FOLDER = ".marks"


class SavedMark(NamedTuple):
    file: Path
    of_results: str  # A digest of the results that were shown.
    id: str
    label: int


def save_mark(folder: Path, of_results: str, name: str, label: int) -> None:
    """Each has a file of its own, so that no two writers can lose one another's."""
    file = f"{_FOLDER}/{time.time_ns():020}-{uuid.uuid4().hex[:8]}.json"
    write_together(folder, {file: json.dumps([of_results, name, label]).encode()})


def saved_marks(folder: Path) -> list[SavedMark]:
    """Returns them in the order in which they were made."""
    found = []
    for file in sorted(folder.glob(f"{_FOLDER}/*.json")):
        try:
            found.append(SavedMark(file, *json.loads(file.read_bytes())))
        except FileNotFoundError:
            continue  # It has just gone into the review.
        except (ValueError, TypeError):
            raise InputError(f"{file} is damaged. Remove it.") from None
    return found


def labels_of(marks: Iterable[SavedMark], of_results: str) -> dict[str, int]:
    return {mark.id: mark.label for mark in marks if mark.of_results == of_results}
