"""The study file that repeats a run."""

import contextlib
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from offscript.api.studies.paths import checksum, moved, with_each_path
from offscript.api.studies.reading import PLURALS
from offscript.api.studies.study import Study
from offscript.inputs import Persona
from offscript.inputs.eliza import without_secrets
from offscript.inputs.files import expanded
from offscript.inputs.masking import Mask
from offscript.inputs.settings import listed
from offscript.models.servers.faults import ADAPTATIONS
from offscript.runs import Run
from offscript.runs.masked import masked
from offscript.runs.settings import RunSettings
from offscript.runs.usage import Account

STUDY_FILE = "study.toml"
# They say how one command was carried out, and would spoil a replay or a run elsewhere.
NOT_REPEATED = ("fresh", "dry_run", "quiet", "max_calls", "ray", "out")
_REFUSALS = {"temperature": "temperature", "top_p": "top_p", "reasoning_effort": "effort"}


class _NoText(Exception):
    """A setting is a function or another object, which no file can hold."""


def study_file(
    study: Study, out: Path, settings: RunSettings, accounts: Sequence[Account], mask: Mask
) -> bytes:
    import tomlkit

    folder, files = out.resolve(), dict[str, str]()

    def from_the_run(path: str) -> str:
        written = moved(path, study.home, folder)
        with contextlib.suppress(OSError):
            if found := checksum(study.home / expanded(path)):
                files[written] = found
        return written

    stated: dict[str, Any] = {"command": study.command}
    left_out, tables = [], dict[str, dict[str, Any]]()
    for name, value in sorted({**study.keywords, "seed": settings.seed}.items()):
        if not listed(value) or name in NOT_REPEATED or _may_be_a_key(name, value):
            continue
        try:
            plain = _plain(without_secrets(value), takes_tables=name.endswith("persona"))
        except _NoText:
            left_out.append(name)
            continue
        if (
            name.endswith(("persona", "gate")) and masked(plain, mask) != plain
        ):  # It holds a secret.
            left_out.append(name)
            continue
        plain = with_each_path(name, plain, study.paths, study.home, from_the_run)
        suite, _, name = name.rpartition(".")
        is_plural = name in PLURALS and isinstance(plain, list)
        table = tables.setdefault(suite, {}) if suite else stated
        table[PLURALS[name] if is_plural else name.strip("_")] = plain
    provenance = {
        "left_out": left_out,
        "versions": _versions(settings),
        "files": files,
        "published": {name: checksum(path) for name, path in sorted(study.published.items())},
        "sampling": list(_sampling(accounts)),
    }
    stated |= {"out": ".", **tables, "provenance": {name: v for name, v in provenance.items() if v}}
    command = f"run {stated['suite']}" if study.command == "run" else study.command
    command += "" if study.command == "study" else " --config"
    heading = (
        f"# To repeat this run: offscript {command} {STUDY_FILE}\n"
        "# Paths start from this folder. [provenance] is a record, and sets nothing.\n"
    )
    return (heading + tomlkit.dumps(stated)).encode(errors="replace")


def _may_be_a_key(name: str, value: object) -> bool:
    """A user may have pasted the key itself, where the name of its variable belongs."""
    return name.endswith("api_key_env") and str(value) not in os.environ


def _plain(value: Any, *, takes_tables: bool) -> Any:
    if isinstance(value, Run):
        return value.out
    if isinstance(value, str | int | float | date | os.PathLike):
        return value
    if isinstance(value, list | tuple):
        return [_plain(entry, takes_tables=takes_tables) for entry in value if entry is not None]
    if takes_tables and isinstance(value, BaseModel):
        value = fields_of(value)
    if takes_tables and isinstance(value, Mapping):
        return {str(k): _plain(v, takes_tables=True) for k, v in value.items() if v is not None}
    raise _NoText


def fields_of(model: BaseModel) -> dict[str, Any]:
    # A file's persona that leaves out `is_ai` has it inferred, and this one does not.
    kept = {"is_ai": model.is_ai} if hasattr(model, "is_ai") else {}
    fields = model.model_dump(mode="json", exclude_defaults=True) | kept
    if isinstance(model, Persona):
        fields["role"] = model.role.value
        if fields.pop("role_inferred", False):
            del fields["role"]
    return fields


def _versions(settings: RunSettings) -> dict[str, str]:
    found = {"offscript": settings.offscript, "python": platform.python_version()}
    everyone = [
        *settings.models,
        *settings.judges,
        settings.writer,
        settings.partner,
        settings.confirm,
    ]
    packages = ["numpy", "onnxruntime"] if settings.local_judge else ["numpy"]
    if any(str(spec).lower().startswith("hf:") for spec in everyone):
        packages += ["torch", "transformers"]
    for package in packages:
        with contextlib.suppress(PackageNotFoundError):
            found[package] = version(package)
    return found | ({"local_judge": settings.local_judge} if settings.local_judge else {})


def _sampling(accounts: Sequence[Account]) -> Iterator[dict[str, Any]]:
    """Yields each way in which a model was sampled, after the suite's defaults and the server."""
    for account in sorted(accounts, key=lambda account: (account.role, account.model)):
        for sampling, notes in sorted(account.sampled.items(), key=lambda pair: repr(pair[0])):
            used = {name: value for name, value in vars(sampling).items() if value is not None}
            for name, refusal in _REFUSALS.items():
                if any(ADAPTATIONS[refusal] in note for note in notes):
                    used[name] = "the server's own"
            noted = {"notes": sorted(notes)} if notes else {}
            yield {"model": account.model, "role": account.role, **used, **noted}
