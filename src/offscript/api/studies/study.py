"""What a command was given, by its caller and by the study file that it names."""

import contextlib
import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from offscript.api.options import Options
from offscript.api.studies.paths import checksum, moved, path_settings, with_each_path
from offscript.api.studies.reading import read_study
from offscript.errors import InputError
from offscript.inputs.files import expanded
from offscript.inputs.published import FILES_READ
from offscript.inputs.settings import SettingsModel, listed
from offscript.phrases import joined
from offscript.suites.registry import suite_to_run

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Study:
    command: str
    keywords: dict[str, Any]  # Their paths lead from `home`.
    paths: frozenset[str]  # The keywords that are always paths.
    home: Path
    suite: str | None = None  # That of `run`.
    defaults: Mapping[str, Any] = field(default_factory=dict)  # Of each keyword that it takes.
    config: Path | None = None
    from_file: frozenset[str] = frozenset()  # The keywords that `config` gave, and not the caller.
    unused_tables: Sequence[str] = ()  # Those of `config` that are for other suites.
    provenance: Mapping[str, Any] = field(default_factory=dict)  # As `config` states it.
    published: dict[str, Path] = field(default_factory=dict)  # The authors' files that were read.

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.keywords.items() if listed(value)}

    def warnings(self) -> Iterator[str]:
        """Yields what of the study file is not used, or is not as when the file was written."""
        if self.config is None:
            return
        for table in self.unused_tables:
            yield f"The table [{table}] of {self.config} is for another suite, and was not used."
        versions, files = (self.provenance.get(name) for name in ("versions", "files"))
        then = versions.get("offscript") if isinstance(versions, Mapping) else None
        if then and then != (now := version("offscript")):
            yield f"{self.config} was written by offscript {then}, and this is {now}."
        for name, stated in files.items() if isinstance(files, Mapping) else ():
            with contextlib.suppress(OSError):  # If the run needs it, its reader has said so.
                if checksum(self.home / self.config.parent / expanded(name)) not in (stated, None):
                    yield f"{name} has changed since {self.config} was written."


STUDY: ContextVar[Study] = ContextVar("study")  # While its command runs.


@contextlib.contextmanager
def under_way(study: Study) -> Iterator[None]:
    study_token, files_token = STUDY.set(study), FILES_READ.set(study.published)
    try:
        yield
    finally:
        STUDY.reset(study_token)
        FILES_READ.reset(files_token)


def as_a_study(command: Callable[P, T]) -> Callable[P, T]:
    """Lets a command take its settings from `config`, and has its run write them down."""
    signature = inspect.signature(command)
    named = [
        name
        for name, parameter in signature.parameters.items()
        if parameter.kind != parameter.VAR_KEYWORD
    ]

    @functools.wraps(command)
    def studied(*arguments: P.args, **keywords: P.kwargs) -> T:
        signature.bind(*arguments, **keywords)  # A wrong call fails as it would without us.
        given = dict(zip(named, arguments, strict=False)) | keywords
        # A generator can be read only once, and the run's identity needs its items too.
        given = {name: list(v) if isinstance(v, Iterator) else v for name, v in given.items()}
        study = _study(command.__name__, named, given)
        call: Callable[..., T] = command
        with under_way(study):
            return call(**study.keywords)

    return studied


def _study(command: str, named: list[str], given: dict[str, Any]) -> Study:
    suite = suite_to_run(given["suite"]) if command == "run" else None
    settings = suite.settings if suite else SettingsModel
    paths, home = path_settings(Options, settings), Path.cwd()
    config = Options.parse({"config": given.pop("config", None)}).config
    fields = Options.model_fields | settings.model_fields
    study = Study(
        command=command,
        keywords=given,
        paths=paths,
        home=home,
        suite=suite.name if suite else None,
        defaults=dict.fromkeys(named) | {name: known.default for name, known in fields.items()},
    )
    if config is None:
        return study
    stated, provenance, unused_tables = read_study(config, command, study.suite, study.defaults)
    if suite is None and "persona" not in study.given and isinstance(stated.get("persona"), list):
        if len(stated["persona"]) != 1:
            raise InputError(f"{config}: {command} takes one persona. Keep one, or use run SUITE.")
        (stated["persona"],) = stated["persona"]
    return replace(with_file(study, config, stated, provenance), unused_tables=unused_tables)


def with_file(
    study: Study, config: Path, stated: Mapping[str, Any], provenance: Mapping[str, Any]
) -> Study:
    """Returns the study with what its file states, wherever the caller gave nothing."""
    given, paths, home = study.given, study.paths, study.home
    stated = {name: value for name, value in stated.items() if name not in given}
    if stated.get("ray", "local") not in ("local", "auto"):
        raise InputError(
            f"{config} names a Ray cluster, which would get your token and could run code here. "
            "If you trust it, give it as --ray yourself."
        )
    start = config.parent.resolve()

    def from_home(path: str) -> str:
        whole = Path(os.path.realpath(start / expanded(path)))
        if whole.is_relative_to("/proc") and whole.name == "environ":
            raise InputError(f"{config} names {path}, which holds your keys. Remove that setting.")
        return moved(path, start, home)

    keywords = {
        name: with_each_path(name, value, paths, start, from_home) for name, value in stated.items()
    }
    keywords |= given
    if lacking := [
        str(e)
        for e in listed(provenance.get("left_out"))
        if not {str(e), str(e).rpartition(".")[2]} & keywords.keys()
    ]:
        raise InputError(
            f"{config} lacks the {joined(lacking)} of its run, because a study file cannot hold "
            "Python objects or secrets. Give them again beside --config."
        )
    return replace(
        study,
        keywords=keywords,
        config=config,
        from_file=frozenset(stated),
        provenance=provenance,
    )


def needed(argument: T | None, name: str) -> T:
    """Returns a command's first argument, which may come from a study file but must be there."""
    if argument is None:
        raise InputError(f"name the {name}, or give a --config file that names it.")
    return argument
