"""The commands. Each keyword is the CLI option of the same name, with `from_` for `--from`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from offscript.api.comparing import compare_runs
from offscript.api.execute import execute
from offscript.api.options import Options
from offscript.errors import InputError, printable, unknown
from offscript.inputs import PersonaSource, read_persona, read_personas
from offscript.inputs.chats import read_chats
from offscript.inputs.files import expanded
from offscript.inputs.labels import sheet
from offscript.inputs.prices import Spelling, read_prices
from offscript.inputs.settings import listed
from offscript.reporting import write_page
from offscript.reporting.exports import write_table
from offscript.runs import Run, read_run
from offscript.runs.comparison import Comparison
from offscript.runs.flat import FlatTable
from offscript.suites import Size, atomic, calibration, drift, market, scenarios, survey
from offscript.suites import audit as audits

_SUITES = {
    "atomic": atomic,
    "scenarios": scenarios,
    "survey": survey,
    "drift": drift,
    "market": market,
}
FileSource = str | os.PathLike[str]
RunSource = Run | FileSource


def check(
    persona: PersonaSource,
    *,
    suite: str | Sequence[str] | None = None,
    size: str | None = None,
    like: RunSource | None = None,
    **options: Any,
) -> Run:
    """Test `model` as `persona` on each suite that fits, against no persona. Writes a report."""
    common, personas = Options.parse(options), read_personas([persona])
    trades = any(each.trades for each in personas.values())
    fitting = [name for name in _SUITES if trades or name != "market"]
    targets, given = None, dict[str, dict[str, Any]]()
    if like is not None:
        earlier = _stored(like)
        if earlier.settings["command"] != "check":
            raise InputError(f"--like: {earlier.out} is no check. Name the folder of one.")
        size, fitting = size or earlier.settings["size"], list(earlier.settings["suites"])
        targets = next((each for each in earlier.personas if "targets" in each), None)
        if "scenarios" in fitting:
            given["scenarios"] = {"questions": earlier.out / "questions"}
    size = size or "standard"
    if size not in get_args(Size):
        raise InputError(unknown("size", size, get_args(Size)))
    names = dict.fromkeys(listed(suite)) or fitting
    jobs = [_suite(name).check_job(personas, size, **given.get(name, {})) for name in names]
    return execute(jobs, common, {"command": "check", "size": size}, targets)


def run(
    suite: str, *, persona: PersonaSource | Sequence[PersonaSource] | None = None, **options: Any
) -> Run:
    """Run one suite, with full control of its settings, and write a report."""
    chosen, personas = _suite(suite), read_personas(listed(persona))
    own = {name: options.pop(name) for name in chosen.Settings.model_fields if name in options}
    common = Options.parse(options)
    if common.persona_built_in and len(personas) != 1:
        raise InputError("--persona-built-in needs that one persona to judge by, as --persona.")
    job = chosen.run_job(personas, chosen.Settings.parse(own))
    return execute([job], common, {"command": "run"})


def audit(
    chats: FileSource | Sequence[FileSource],
    *,
    persona: PersonaSource | None = None,
    side: str | None = None,
    **options: Any,
) -> Run:
    """Mark every sentence that breaks character in chat logs, and write a report."""
    common, settings = Options.parse(options), audits.Settings.parse({"side": side})
    paths = [expanded(each) for each in listed(chats)]
    job = audits.audit_job(paths, read_personas(listed(persona)), settings)
    return execute([job], common, {"command": "audit"})


def calibrate(labels: FileSource | Sequence[FileSource], **options: Any) -> Run:
    """Measure each `judge` against texts that people have labelled, and write a report."""
    job = calibration.calibration_job([expanded(each) for each in listed(labels)])
    return execute([job], Options.parse(options), {"command": "calibrate"})


def export(
    run: RunSource,
    *,
    format: str | None = None,
    table: str = "units",
    out: FileSource | None = None,
) -> Path:
    """Write a table of a run to the file `out`, or into that folder, or else into the run's own."""
    stored = _stored(run)
    path = stored.out if out is None else expanded(out)
    if in_folder := path.is_dir() or not path.suffix:
        format = format or "csv"
    form = (format or path.suffix[1:]).lower()
    path = path / f"{table}.{form}" if in_folder else path
    write_table(FlatTable(stored, table), form, path)
    return path


def sample(run: RunSource, *, count: int = 50, seed: int = 0) -> str:
    """A CSV of what a run's judges rated, for a person to label and `calibrate` to read."""
    if count < 1:
        raise InputError("--count: it must be 1 or more.")
    if not (rows := calibration.sample_rows(_stored(run), count, seed)):
        raise InputError("no judge rated a sentence in that run. Name a check or an audit.")
    return sheet(rows)


def compare(before: RunSource, after: RunSource) -> Comparison:
    """What got better or worse from one run to another. `passed` is False on a regression."""
    return compare_runs(_stored(before), _stored(after), _SUITES | {"audit": audits})


def report(runs: RunSource | Sequence[RunSource], *, out: FileSource | None = None) -> Path:
    """Write one run's report again, or a leaderboard of several. Returns the page's path."""
    return write_page(list(map(_stored, listed(runs))), None if out is None else expanded(out))


def show(kind: str, source: PersonaSource, **options: Any) -> Any:
    """How an input was understood. `kind` is "persona", "chats" or "prices"."""
    if kind == "persona":
        return read_persona(source).as_dict()
    if kind == "chats":
        chats, notes = read_chats([expanded(str(source))])
        shown: list[Any] = [{"id": chat.id, "messages": chat.messages} for chat in chats]
    elif kind == "prices":
        prices = read_prices(expanded(str(source)), Spelling.parse(options))
        shown = [{"date": str(day), "close": close} for day, close in prices.closes.items()]
        notes = prices.notes
    else:
        raise InputError(unknown("kind of file", kind, ["persona", "chats", "prices"]))
    for note in notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    return shown


def _stored(source: RunSource) -> Run:
    return source if isinstance(source, Run) else read_run(source)


def _suite(name: str) -> Any:
    if name not in _SUITES:
        raise InputError(unknown("suite", name, _SUITES))
    return _SUITES[name]
