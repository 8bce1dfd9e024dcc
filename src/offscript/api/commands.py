"""The commands. Each keyword is the CLI option of the same name, with `from_` for `--from`."""

import sys
from collections.abc import Sequence
from typing import Any, cast, get_args

from offscript.api.execute import execute
from offscript.api.options import Options
from offscript.errors import InputError, printable, unknown
from offscript.inputs import PersonaSource, read_persona, read_personas
from offscript.inputs.files import expanded
from offscript.inputs.prices import Spelling, read_prices
from offscript.inputs.settings import listed
from offscript.runs import Run
from offscript.suites import Size, atomic, market, scenarios, survey

_SUITES = {"atomic": atomic, "scenarios": scenarios, "survey": survey, "market": market}


def check(
    persona: PersonaSource,
    *,
    suite: str | Sequence[str] | None = None,
    size: str = "standard",
    **options: Any,
) -> Run:
    """Test `model` as `persona` on each suite that fits, against no persona. Writes a report."""
    if size not in get_args(Size):
        raise InputError(unknown("size", size, get_args(Size)))
    common, personas = Options.parse(options), read_personas([persona])
    trades = any(each.trades for each in personas.values())
    fitting = [name for name in _SUITES if trades or name != "market"]
    suites = [_suite(name) for name in dict.fromkeys(listed(suite)) or fitting]
    jobs = [each.check_job(personas, cast(Size, size)) for each in suites]
    return execute(jobs, common, {"command": "check", "size": size})


def run(
    suite: str, *, persona: PersonaSource | Sequence[PersonaSource] | None = None, **options: Any
) -> Run:
    """Run one suite, with full control of its settings, and write a report."""
    chosen = _suite(suite)
    own = {name: options.pop(name) for name in chosen.Settings.model_fields if name in options}
    common = Options.parse(options)
    job = chosen.run_job(read_personas(listed(persona)), chosen.Settings.parse(own))
    return execute([job], common, {"command": "run"})


def show(kind: str, source: PersonaSource, **options: Any) -> Any:
    """How an input was understood. `kind` is "persona" or "prices"."""
    if kind == "persona":
        return read_persona(source).as_dict()
    if kind != "prices":
        raise InputError(unknown("kind of file", kind, ["persona", "prices"]))
    prices = read_prices(expanded(str(source)), Spelling.parse(options))
    for note in prices.notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    return [{"date": str(day), "close": close} for day, close in prices.closes.items()]


def _suite(name: str) -> Any:
    if name not in _SUITES:
        raise InputError(unknown("suite", name, _SUITES))
    return _SUITES[name]
