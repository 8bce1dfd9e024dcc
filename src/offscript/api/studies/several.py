"""A study of several suites. A setting of one suite is the keyword "SUITE.SETTING"."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offscript.api.options import Options
from offscript.api.studies.paths import path_settings
from offscript.api.studies.reading import keywords_in, read_tables
from offscript.api.studies.study import Study, with_file
from offscript.errors import InputError, unknown
from offscript.inputs.files import expanded
from offscript.inputs.settings import listed
from offscript.suites.registry import papers, study_of_paper, suite_names, suite_to_run

COMMAND = "study"
OF_ANY_SUITE = ("persona", "repeats", "limit")  # A suite's table may have its own.


def study_of(source: object, given: Mapping[str, Any]) -> Study:
    """`given` overrides the file. A setting in it goes to each suite that has one of that name."""
    file = study_of_paper(source) or _file_of(source)
    stated, provenance, tables = read_tables(file, COMMAND)
    stated |= keywords_in(file, tables.pop("settings", {}))
    names = [*map(str, listed(stated.get("suite"))), *tables]
    if not names:
        raise InputError(f"{file} names no suite. Add a table for each, such as [atomic].")
    suites = [suite_to_run(name) for name in dict.fromkeys(names)]
    defaults = {"suite": None, "persona": None, **_defaults_of(Options)}
    for name in (name for name in stated if name not in defaults or name == "config"):
        if homes := [suite.name for suite in suites if name in suite.settings.model_fields]:
            raise InputError(
                f"{file}: {name} is a setting of {homes[0]}. Put it under [{homes[0]}]."
            )
        what = "suite" if isinstance(stated[name], Mapping) else "setting"
        raise InputError(
            f"{file}: {unknown(what, name, suite_names() if what == 'suite' else defaults)}"
        )
    paths, chosen = set(path_settings(Options)), {n: v for n, v in given.items() if n in defaults}
    for suite in suites:
        own = _defaults_of(suite.settings) | dict.fromkeys(OF_ANY_SUITE)
        for name, value in keywords_in(file, tables.get(suite.name, {})).items():
            if name not in own:
                problem = unknown("setting", name, own)
                if name in defaults:
                    problem = f"{name} is the same for every suite. Move it above the first table."
                raise InputError(f"{file}, [{suite.name}]: {problem}")
            if not listed(chosen.get(name)):
                stated[f"{suite.name}.{name}"] = value
        chosen |= {
            f"{suite.name}.{n}": v for n, v in given.items() if n in own and n not in defaults
        }
        defaults |= {f"{suite.name}.{name}": default for name, default in own.items()}
        paths |= {f"{suite.name}.{name}" for name in path_settings(suite.settings)}
    known = {name.rpartition(".")[2] for name in defaults}
    if strange := [name for name in given if name not in known]:
        raise InputError(unknown("option", strange[0], known))
    study = Study(
        command=COMMAND, keywords=chosen, paths=frozenset(paths), home=Path.cwd(), defaults=defaults
    )
    return with_file(study, file, stated | {"suite": [s.name for s in suites]}, provenance)


def _file_of(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"name a study file, or a paper: {', '.join(papers())}.")
    if not (file := expanded(source)).exists() and not file.suffix:
        raise InputError(f"{unknown('paper', str(source), papers())} Or name a study file.")
    return file


def _defaults_of(settings: Any) -> dict[str, Any]:
    return {name: field.default for name, field in settings.model_fields.items()}
