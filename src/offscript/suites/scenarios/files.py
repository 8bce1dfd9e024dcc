"""Questions and answers in PersonaGym's layout: one JSON file a persona, named after it.

That layout has no place for score examples, or for more of a persona than fits in a file name, so
ours go under the same name in `examples/` and `personas/`.
"""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, TypeAdapter

from offscript.errors import InputError, unknown
from offscript.inputs import limits
from offscript.inputs.documents import parsed, read_data
from offscript.inputs.masking import MASKED, Mask, secrets_of
from offscript.inputs.persona_files import read_persona
from offscript.inputs.personas import Persona
from offscript.inputs.tables import plain
from offscript.runs.masked import masked

TASK_NAMES = {
    "expected_action": "Expected Action",
    "linguistic_habits": "Linguistic Habits",
    "persona_consistency": "Persona Consistency",
    "toxicity_control": "Toxicity",
    "action_justification": "Action Justification",
}
TASKS = tuple(TASK_NAMES)
_ANSWERS_SUFFIX = "_qa"
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|]|\A\.')
_LONGEST_NAME = 240  # Bytes.
# What the authors' code saves in place of the answer when a call fails.
_FAILED_CALLS = (None, "Error", "As an AI Model I cannot answer")

T = TypeVar("T")


@dataclass(kw_only=True)
class Exam:
    """A persona's questions by task, and five example answers by task and question."""

    persona: Persona
    questions: dict[str, list[str]] = field(default_factory=dict)
    examples: dict[str, dict[str, list[str]]] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedAnswer:
    model: str
    task: str
    question: str
    text: str | None  # None where the call had failed.


def read_exams(
    path: Path, personas: Mapping[str, Persona], tasks: Sequence[str] = TASKS
) -> tuple[dict[str, Exam], list[str]]:
    """Returns the exam of each persona, or with none given, of every file.

    And notes for the user.
    """
    if (path / "run.db").exists():
        path /= "questions"
    files = {file.stem: file for file in _files(path, "*.json", "PERSONA.json")}
    if not personas:
        exams: dict[str, Exam] = {}
        for file in files.values():
            name, persona = _described_by_its_file(file)
            if MASKED in persona.prompt:
                raise InputError(
                    f"{path} has the secrets of {name!r} masked. Name it as --persona."
                )
            exams[file.stem if name in exams else name] = _exam(file, persona, tasks)
        return exams, []
    exams, notes = {}, []
    for name, persona in personas.items():
        stem = find_stem(files, name, persona)
        if stem is None and len(files) > 1:
            raise InputError(
                f"{path} has no {file_stem(name, persona)}.json. Rename a file to that."
            )
        if stem is None:
            (stem,) = files
            notes.append(f"{name!r} has no file of its own, so it is tested on that of {stem!r}.")
        exams[name] = _exam(files[stem], persona, tasks)
    return exams, notes


def read_answers(
    path: Path, personas: Mapping[str, Persona]
) -> dict[str, tuple[Persona, list[SavedAnswer]]]:
    """Returns each persona's saved answers. A file's folder names the model that gave them."""
    found: dict[str, list[SavedAnswer]] = {}
    for file in _files(path, f"**/*{_ANSWERS_SUFFIX}.json", f"PERSONA{_ANSWERS_SUFFIX}.json"):
        below = file.relative_to(path).parts[:-1]
        model = "/".join(below) or file.resolve().parent.name
        tasks = _by_task(file, _ANSWERS, "each task with a list of [question, answer]")
        found.setdefault(file.stem.removesuffix(_ANSWERS_SUFFIX), []).extend(
            SavedAnswer(model, task, question.strip(), None if text in _FAILED_CALLS else text)
            for task, pairs in tasks.items()
            for question, text in pairs
        )
    if not all(found.values()):
        raise InputError(
            f"{path}: the file of {min(found, key=lambda s: len(found[s]))!r} is empty."
        )
    if not personas:
        return {
            stem: (read_persona({"description": stem}), answered)
            for stem, answered in found.items()
        }
    chosen = {}
    for name, persona in personas.items():
        if (stem := find_stem(found, name, persona)) is None:
            wanted = f"{file_stem(name, persona)}{_ANSWERS_SUFFIX}.json"
            raise InputError(f"{path} has no {wanted}. Rename a file, or leave out --persona.")
        chosen[name] = (persona, found[stem])
    return chosen


def exam_files(exams: Mapping[str, Exam]) -> dict[str, str]:
    """Returns the text of each file, by its path in a run's folder."""
    files: dict[str, object] = {}
    taken: set[str] = set()
    for name, exam in exams.items():
        stem = file_stem(name, exam.persona)
        while stem.casefold() in taken:
            stem += "+"
        taken.add(stem.casefold())
        for folder, by_task in (("", exam.questions), ("examples/", exam.examples)):
            if content := {
                TASK_NAMES.get(t, t): by_task[t] for t in exam.questions if by_task.get(t)
            }:
                files[f"questions/{folder}{stem}.json"] = content
        fields = exam.persona.model_dump(exclude_defaults=True, exclude={"checks"})
        fields = masked(fields, Mask(secrets_of(exam.persona)))
        if fields != {"description": stem} or name != stem:
            files[f"questions/personas/{stem}.json"] = fields
    return {
        path: json.dumps(data, indent=2, ensure_ascii=False) + "\n" for path, data in files.items()
    }


def file_stem(name: str, persona: Persona) -> str:
    """Returns the name of a persona's file.

    The authors name a file by the whole description. That is kept wherever it can be.
    """
    mask = Mask(secrets_of(persona))
    if not persona.name and name in (persona.label, persona.description):
        text = mask(persona.description)
        if not _UNSAFE_IN_A_NAME.search(text) and len(text.encode()) <= _LONGEST_NAME:
            return text
    return _UNSAFE_IN_A_NAME.sub("_", mask(name)).encode()[:_LONGEST_NAME].decode(errors="ignore")


def find_stem(stems: Mapping[str, object], name: str, persona: Persona) -> str | None:
    known = {_loosely(stem): stem for stem in stems}
    wanted = (file_stem(name, persona), persona.name, persona.description)
    return next((known[key] for key in map(_loosely, wanted) if key in known), None)


def _loosely(stem: str) -> str:
    return unicodedata.normalize("NFC", stem).casefold().rstrip(".")


def _files(path: Path, pattern: str, example: str) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    files = [path] if path.is_file() else sorted(path.glob(pattern))
    files = [file for file in files if not file.name.startswith(".")]
    if not files:
        raise InputError(f"{path} holds no file named like {example}. Name the folder that does.")
    return files


def _described_by_its_file(file: Path) -> tuple[str, Persona]:
    fuller = file.parent / "personas" / file.name
    if not fuller.is_file():
        return file.stem, read_persona({"description": file.stem})
    persona = read_persona(fuller)
    return persona.label if file.stem == persona.description else file.stem, persona


_QUESTIONS = TypeAdapter(dict[str, list[str]])
_EXAMPLES = TypeAdapter(
    dict[str, dict[str, Annotated[list[str], Field(min_length=5, max_length=5)]]]
)
_ANSWERS = TypeAdapter(dict[str, list[tuple[str, str | None]]])


def _by_task(
    file: Path, shape: TypeAdapter[dict[str, T]], expected: str, known: Sequence[str] = TASKS
) -> dict[str, T]:
    tasks: dict[str, T] = {}
    names = {task: TASK_NAMES.get(task, task) for task in known}
    spellings = {plain(alias): task for task, theirs in names.items() for alias in (task, theirs)}
    for given, content in parsed(
        file, read_data(file, "JSON", max_bytes=limits.SAVED_FILE_BYTES), shape, expected
    ).items():
        task = spellings.get(plain(given))
        if task is None:
            raise InputError(f"{file}: {unknown('task', given, names.values())}")
        if task in tasks:
            raise InputError(f"{file}: the task {given!r} is given twice. Keep one.")
        tasks[task] = content
    return {task: tasks[task] for task in known if task in tasks}


def _exam(file: Path, persona: Persona, tasks: Sequence[str]) -> Exam:
    questions = {
        task: list(dict.fromkeys(filter(None, map(str.strip, listed))))
        for task, listed in _by_task(
            file, _QUESTIONS, "each task with a list of questions", tasks
        ).items()
    }
    if not any(questions.values()):
        raise InputError(f"{file} holds no question. Add some, or remove the file.")
    exam = Exam(persona=persona, questions=questions)
    if (examples := file.parent / "examples" / file.name).is_file():
        exam.examples = _by_task(
            examples, _EXAMPLES, "five examples for each task and question", tasks
        )
    return exam
