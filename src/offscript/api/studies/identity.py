"""What makes two commands the same test: their settings, and the content of their inputs."""

import contextlib
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from offscript.api.keys import KEY_OPTIONS
from offscript.api.studies.paths import MODELS, checksum, moved, with_each_path
from offscript.api.studies.reading import read_study
from offscript.api.studies.study import Study
from offscript.api.studies.writing import NOT_REPEATED, STUDY_FILE, fields_of
from offscript.inputs.eliza import without_secrets
from offscript.inputs.files import expanded
from offscript.inputs.logins import split_login
from offscript.inputs.logs.fields import as_data
from offscript.inputs.settings import listed
from offscript.models.calls import digest
from offscript.models.servers.anthropic import AnthropicModel
from offscript.models.servers.openai import OllamaModel, OpenAIModel
from offscript.models.user_code import fingerprint_of_code
from offscript.runs import Run

# They say how a test is carried out, or how its results are read.
_SAME_TEST = {
    *NOT_REPEATED,
    *KEY_OPTIONS.values(),
    *("concurrency", "timeout", "retries", "cache_gb", "device_map"),
    *("gate", "allow_unscored", "accept", "calibration"),
}
_DEFAULTS = {"judge": "local", "size": "standard", "side": "assistant"}  # Those that no field has.
_URL_VARIABLES = {
    server.provider: server.url_variable for server in (OpenAIModel, OllamaModel, AnthropicModel)
}


def identity_of(study: Study) -> str:
    def content(path: str) -> str | None:
        whole = study.home / expanded(path)
        with contextlib.suppress(OSError):
            if whole.is_file() or whole.is_dir():
                return checksum(whole)
        return uuid.uuid4().hex  # What came through a pipe is not known.

    return _identity(study, study.keywords, study.home, content)


def written_identity(folder: Path, study: Study, ours: Mapping[str, Sequence[str]]) -> str | None:
    """Returns the identity of a run that did not store one, if its study file shows it.

    `ours` has the checksums of the files that the run wrote, as the user may have edited one.
    """
    file = folder / STUDY_FILE
    if checksum(file) not in ours.get(STUDY_FILE, ()):
        return None
    keywords, provenance, _ = read_study(file, study.command, study.suite, study.defaults)
    if provenance.get("left_out"):
        return None
    return _identity(study, keywords, folder, provenance.get("files", {}).get)


def _identity(
    study: Study, keywords: Mapping[str, Any], start: Path, content: Callable[[str], str | None]
) -> str:
    def place(path: str) -> str:
        whole = os.path.normpath(start / expanded(path))
        return moved(Path(whole).name, Path(whole).parent, study.home)

    def place_and_content(path: str) -> str:
        return f"{place(path)} {content(path)}"

    stated: dict[str, Any] = {"command": study.command}
    for name, value in {**keywords, **({"suite": study.suite} if study.suite else {})}.items():
        if name in _SAME_TEST:
            continue
        if name in MODELS:
            is_versioned = keywords.get("model_version" if "model" in name else "judge_version")
            values = [_participant(given, bool(is_versioned)) for given in listed(value)]
        else:
            values = _comparable(listed(without_secrets(value)))  # As the study file has it.
        if values and values != _comparable(listed(_DEFAULTS.get(name, study.defaults.get(name)))):
            # An edited bot is the same bot, and is tested again in its folder.
            change = place if name in MODELS else place_and_content
            stated[name] = with_each_path(name, values, study.paths, start, change)
    return digest(stated)


def _participant(given: object, is_versioned: bool) -> object:
    """A version stands for a live function's code, as it does when its calls replay."""
    if isinstance(given, str):
        variable = "://" not in given and _URL_VARIABLES.get(given.partition(":")[0].lower())
        return [given, split_login(os.environ.get(variable, ""))[0]] if variable else given
    name = getattr(given, "__name__", None) or getattr(given, "name", type(given).__name__)
    held = getattr(getattr(given, "__self__", given), "__dict__", {})
    texts = {key: value for key, value in held.items() if isinstance(value, str)}  # As its prompt.
    return {str(name): is_versioned or [fingerprint_of_code(given), texts]}


def _comparable(value: Any) -> Any:
    """Returns plain data that is the same whether a flag, a keyword or a file gave the value."""
    if isinstance(value, Run):
        return os.fspath(value.out)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        return int(value) if value % 1 == 0 else value
    if isinstance(value, BaseModel):
        value = fields_of(value)
    if isinstance(value, Mapping):
        return {str(key): _comparable(item) for key, item in value.items() if item is not None}
    if isinstance(value, Iterable):
        return list(map(_comparable, value))
    data = as_data(value)
    return str(value) if data is value else _comparable(data)
