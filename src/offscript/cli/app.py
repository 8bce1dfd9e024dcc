"""Putting the commands together. Only the one that is asked for imports what it needs."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

import typer

import offscript
from offscript.cli import commands, show, stored_runs
from offscript.cli.flags import flag, flags_of, with_flags
from offscript.cli.output import run_and_print


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"offscript {version('offscript')}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out whether a language model stays in character, and where it stops."""


def build_app(arguments: Sequence[str] | None = None) -> typer.Typer:
    """Returns the program, with the flags of the command in `arguments`, or else with all."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_about)

    def is_wanted(name: str) -> bool:
        return arguments is None or name in arguments[:1]

    for command, flags in _CALLING_MODELS.items():
        name = command.__name__
        app.command(name)(with_flags(command, *flags() if is_wanted(name) else ()))
    of_study = _study_flags(arguments or ()) if is_wanted("study") else ()
    app.command("study")(with_flags(commands.study, *of_study))
    for reading in _READING_RUNS:
        app.command()(reading)
    run_app = typer.Typer(help="Run one suite, with full control of its settings.")
    if is_wanted("run"):
        _add_suites(run_app, arguments[1:2] if arguments else [])
    app.add_typer(run_app, name="run")
    app.add_typer(show.show_app, name="show")
    return app


def _common_flags(*, tests_a_model: bool = True, confirms: bool = False) -> list[inspect.Parameter]:
    """Returns the flags that every command which calls a model or a judge takes.

    A command that tests no model still takes those flags, and warns that it ignores them.
    """
    from offscript.api.options import (
        OF_THE_MODEL,
        OF_THE_PARTNER,
        OF_THE_SECOND_JUDGE,
        OF_THE_WRITER,
        Options,
    )

    hidden = () if tests_a_model else (*OF_THE_MODEL, *OF_THE_WRITER, *OF_THE_PARTNER)
    return [
        *flags_of(Options, (*hidden, *(() if confirms else OF_THE_SECOND_JUDGE))),
        flag("json", bool, None, "Print summary.json on standard output."),
        flag("markdown", bool, None, "Print the summary as Markdown, for a pull request."),
    ]


def _init_flags() -> list[inspect.Parameter]:
    from offscript.api.keywords import WriterKeywords
    from offscript.api.options import Options

    return [known for known in flags_of(Options) if known.name in WriterKeywords.__annotations__]


def _serve_flags() -> list[inspect.Parameter]:
    from offscript.api.keywords import GuardKeywords
    from offscript.api.options import Options

    taken = ("judge", *GuardKeywords.__annotations__)
    return [known for known in flags_of(Options) if known.name in taken]


def _check_flags(*, confirms: bool = False) -> list[inspect.Parameter]:
    from offscript.suites.registry import built_in_checks

    *first, last = (suite.name for suite in built_in_checks())
    return [
        flag("suite", list[str], "NAME", f"Only {', '.join(first)} or {last}."),
        flag("tables", bool, None, "Print every test's scores too."),
        *_common_flags(confirms=confirms),
    ]


def _study_flags(arguments: Sequence[str]) -> list[inspect.Parameter]:
    from offscript.inputs.personas import PERSONA_HELP
    from offscript.suites.registry import papers

    named = [papers()[word.lower()] for word in arguments[1:2] if word.lower() in papers()]
    own = (known for suite in named for known in flags_of(suite.settings))
    return [flag("persona", list[str], "PERSONA", PERSONA_HELP), *own, *_common_flags()]


_CALLING_MODELS: dict[Callable[..., None], Callable[[], list[inspect.Parameter]]] = {
    commands.init: _init_flags,
    commands.check: _check_flags,
    commands.improve: partial(_check_flags, confirms=True),
    commands.audit: partial(_common_flags, tests_a_model=False, confirms=True),
    commands.calibrate: partial(_common_flags, tests_a_model=False),
    commands.serve: _serve_flags,
}


_READING_RUNS: list[Callable[..., None]] = [
    stored_runs.export,
    stored_runs.sample,
    stored_runs.review,
    stored_runs.view,
    stored_runs.compare,
    stored_runs.report,
    stored_runs.power,
]


def _add_suites(run_app: typer.Typer, asked: Sequence[str]) -> None:
    from offscript.inputs.personas import PERSONA_HELP
    from offscript.suites import Measures
    from offscript.suites.registry import suite_named, suite_names, suite_to_run

    if asked and not asked[0].startswith("-"):
        suites = [suite_to_run(asked[0])]
    else:
        suites = [s for s in map(suite_named, suite_names()) if s.measures is Measures.MODELS]
    for suite in suites:
        persona = flag("persona", list[str], "PERSONA", suite.persona_help or PERSONA_HELP)
        flags = [persona, *flags_of(suite.settings), *_common_flags()]
        run_app.command(suite.name, help=suite.help)(with_flags(_running(suite.name), *flags))


def _running(suite: str) -> Callable[..., None]:
    def command(**options: Any) -> None:
        run_and_print(offscript.run, suite, **options)

    return command
