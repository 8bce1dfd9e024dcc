"""The one list of suites. Another package adds its own through the entry point below."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from offscript.errors import InputError, one_line, unknown
from offscript.runs import Result
from offscript.suites.base import Measures, Suite
from offscript.suites.metric import Metric

# Each is a folder here with a `SUITE`. Checks run them, and reports show them, in this order.
BUILT_IN = (
    "audit",
    "interview",
    "atomic",
    "scenarios",
    "survey",
    "drift",
    "replay",
    "market",
    "calibrate",
)
ENTRY_POINT = "offscript.suites"


def suite_names() -> list[str]:
    """Returns the names of our suites, and then those that other packages add."""
    from importlib.metadata import entry_points  # Slow to import, and seldom needed.

    return list(dict.fromkeys([*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT).names)]))


@cache
def suite_named(name: str) -> Suite:
    """Returns the suite, whose code is imported only now."""
    if name in BUILT_IN:
        suite: Suite = import_module(f"offscript.suites.{name}").SUITE
        return suite
    if name not in suite_names():
        problem = unknown("suite", name, suite_names())
        raise InputError(f"{problem} If another package adds it, install that package.")
    return _from_another_package(name)


def _from_another_package(name: str) -> Suite:
    from importlib.metadata import entry_points

    entry = entry_points(group=ENTRY_POINT)[name]
    try:
        suite = entry.load()
    except Exception as error:
        raise InputError(
            f"the suite {name!r} could not be loaded from {entry.value} ({one_line(error)}). "
            "Fix or uninstall its package."
        ) from None
    if not isinstance(suite, Suite) or suite.name != name:
        raise InputError(f"{entry.value} must be an offscript.Suite whose name is {name!r}.")
    return suite


def suite_to_run(name: str) -> Suite:
    """Returns a suite that tests a model. The others have commands of their own."""
    suite = suite_named(name)
    if suite.measures is not Measures.MODELS:
        raise InputError(f"{name} tests no model, and is a command of its own: offscript {name}.")
    return suite


def built_in_checks() -> list[Suite]:
    """Returns our suites that can take part in a check. Another package's must be asked for."""
    return [suite for suite in map(suite_named, BUILT_IN) if suite.check_job is not None]


def suite_on_cases(cases: Path) -> Suite:
    """Returns the suite that puts these cases to a bot, with its part in `improve`."""
    suites = map(suite_named, BUILT_IN)
    return next(replace(s, trials=s.trials_on_cases(cases)) for s in suites if s.trials_on_cases)


def papers() -> dict[str, Suite]:
    """Returns our suites that run a published method, by the name of its study."""
    return {suite.paper.name: suite for suite in map(suite_named, BUILT_IN) if suite.paper}


def study_of_paper(name: object) -> Path | None:
    suite = papers().get(name.strip().lower()) if isinstance(name, str) else None
    return suite.paper.study if suite and suite.paper else None


def in_order(names: list[str]) -> list[Suite]:
    ours = [name for name in BUILT_IN if name in names]
    return [suite_named(name) for name in dict.fromkeys([*ours, *names])]


def metric_of(row: Result) -> Metric:
    return suite_named(row.suite).metrics[row.metric]
