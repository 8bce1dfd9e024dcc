"""Score files and replies saved by the atomic paper's code.

Its layout is MODEL/TASK/TRAIT/LEVEL/FILE. There "high N" means emotionally stable, so levels and
ratings of neuroticism are turned round on reading.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, StrictFloat, TypeAdapter, field_validator

from offscript.errors import InputError
from offscript.inputs import limits
from offscript.inputs.documents import parsed, read_data
from offscript.inputs.traits import LEVELS, level_name, trait_name

TASK_FOLDERS = {"questionnaire": "questionnaire", "essay": "essay", "smp": "post"}
_REASONS = {9: "no_signal", 99: "refusal", 999: "unreadable"}


class SavedReply(BaseModel):
    raw_response: str | None
    atomic_response: list[str] | None = None
    question: str | None = None

    @field_validator("atomic_response")
    @classmethod
    def _unless_too_long(cls, sentences: list[str] | None) -> list[str] | None:
        """Returns saved sentences, which may stand in for the reply, unless they are over the
        limits.

        Without them, the reply is split and held to the limits.
        """
        too_long = sum(map(len, sentences or ())) > limits.REPLY_CHARACTERS
        return None if too_long else sentences


@dataclass(frozen=True)
class SavedGroup:
    """One folder of that layout. `level` is in our terms."""

    model: str
    task: str
    trait: str
    level: str


@dataclass
class SavedRuns:
    """Per cell, a list of runs. A score is a rating, or the reason that there is none."""

    scores: dict[SavedGroup, list[list[list[int | str]]]] = field(default_factory=dict)
    replies: dict[SavedGroup, list[dict[int, SavedReply]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def of_first_personas(self, count: int | None) -> "SavedRuns":
        personas = dict.fromkeys((cell.trait, cell.level) for cell in (*self.scores, *self.replies))
        kept = list(personas)[:count]
        return SavedRuns(
            {cell: runs for cell, runs in self.scores.items() if (cell.trait, cell.level) in kept},
            {cell: runs for cell, runs in self.replies.items() if (cell.trait, cell.level) in kept},
        )


def authors_level(trait: str, level: str) -> str:
    """Returns our level for the authors' level, or theirs for ours."""
    return LEVELS[::-1][LEVELS.index(level)] if trait == "neuroticism" else level


def read_saved(path: Path, *, trait: str | None, level: str | None) -> SavedRuns:
    """Reads one file, or all under a folder. `level` is in the authors' terms, as folders are."""
    saved = SavedRuns()
    for file, named in _select(path, trait=trait, level=level, notes=saved.notes).items():
        data = read_data(file, "JSON", max_bytes=limits.SAVED_FILE_BYTES)
        if isinstance(data, list):
            scores = _scores(file, data, named["trait"])
            cell = _cell(named, most_replies=max(map(len, scores), default=0))
            saved.scores.setdefault(cell, []).extend(scores)
        else:
            replies = parsed(file, data, _REPLIES, 'replies: {"0": {"raw_response": …}}')
            cell = _cell(named, most_replies=len(replies))
            saved.replies.setdefault(cell, []).append(replies)
    if saved.scores and saved.replies:
        raise InputError(
            f"{path} holds both score files and saved replies. Name the folder of one kind."
        )
    if not any(map(any, saved.scores.values())) and not any(map(any, saved.replies.values())):
        raise InputError(f"{path} holds no scores or replies. Is it the right file?")
    if any(cell.trait == "neuroticism" for cell in (*saved.scores, *saved.replies)):
        saved.notes.append(
            "In the authors' files, high N means emotionally stable. In offscript, high "
            "neuroticism means neurotic, so their levels and ratings of that trait were "
            "reversed."
        )
    return saved


def _select(
    path: Path, *, trait: str | None, level: str | None, notes: list[str]
) -> dict[Path, dict[str, str]]:
    """Returns the files to read, each with what its folders and the options say of it."""
    found = [path]
    if path.is_dir():
        patterns = ("atomic_scores*.txt", "persona_*.json")
        found = sorted((f for p in patterns for f in path.rglob(p)), key=_natural_order)
        if not found:
            raise InputError(f"{path} holds no {' or '.join(patterns)}. Name such a file.")
    elif not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    files = {file: _named_by_path(file.resolve()) for file in found}
    for key, given in (("trait", trait), ("level", level)):
        if given is None:
            continue
        stated = {named[key] for named in files.values() if key in named}
        if len(stated) > 1:
            files = {file: named for file, named in files.items() if named.get(key) == given}
            if not files:
                raise InputError(f"{path} has no file of {key} {given}. Leave out --{key}.")
        elif stated - {given}:
            notes.append(f"The path says {key} {stated.pop()}, but --{key} {given} was used.")
        files = {file: named | {key: given} for file, named in files.items()}
    for file, named in files.items():
        if "level" not in named:
            raise InputError(f"{file}: its path names no level. Add --level low, neutral or high.")
        if "trait" not in named:
            named["trait"] = "openness"
            notes.append("The path names no trait, so openness was assumed. Set it with --trait.")
    return files


def _natural_order(file: Path) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", str(file))]


def _named_by_path(file: Path) -> dict[str, str]:
    named: dict[str, str] = {}
    folders = list(file.parent.parts[1:])
    for key, read in (("level", level_name), ("trait", trait_name)):
        try:
            named[key] = read(folders[-1])
        except (InputError, IndexError):
            continue
        folders.pop()
    if folders and folders[-1].lower() in TASK_FOLDERS:
        named["task"] = TASK_FOLDERS[folders.pop().lower()]
        if folders:
            named["model"] = folders[-1]
    if match := re.match(r"persona_([OCEAN])_(low|neutral|high)_", file.name):
        named |= {"trait": trait_name(match[1]), "level": match[2]}
    return named


def _cell(named: dict[str, str], *, most_replies: int) -> SavedGroup:
    task = named.get("task") or ("questionnaire" if most_replies > 1 else "essay")
    level = authors_level(named["trait"], named["level"])
    return SavedGroup(named.get("model", "saved"), task, named["trait"], level)


_SCORES = TypeAdapter(list[list[list[StrictFloat]]])
_REPLIES = TypeAdapter(dict[int, SavedReply])


def _scores(file: Path, data: object, trait: str) -> list[list[list[int | str]]]:
    def read(score: float, run: int, question: int) -> int | str:
        if score in _REASONS:
            return _REASONS[int(score)]
        if score not in (1, 2, 3, 4, 5):
            raise InputError(
                f"{file}: run {run + 1}, question {question + 1} has the score {score:g}. Use "
                "whole ratings from 1 to 5, 9 (no signal), 99 (refusal) or 999 (unreadable)."
            )
        return 6 - int(score) if trait == "neuroticism" else int(score)

    runs = parsed(file, data, _SCORES, "scores nested by run, question and sentence")
    return [
        [[read(score, r, q) for score in reply] for q, reply in enumerate(run)]
        for r, run in enumerate(runs)
    ]
