"""The commands, each a thin call to the function of the same name."""

import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import offscript
from offscript.cli.options import with_common_options

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
run_app = typer.Typer(help="Run one suite, with full control of its settings.")
show_app = typer.Typer(help="Print how an input is understood.")
app.add_typer(run_app, name="run")
app.add_typer(show_app, name="show")

_PERSONA = "A description, or a text, TOML, YAML or JSON file."
PersonaArgument = Annotated[str, typer.Argument(metavar="PERSONA", help=_PERSONA)]


def _repeatable(placeholder: str, text: str) -> Any:
    return typer.Option(metavar=placeholder, help=f"{text} Repeatable.")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"offscript {version('offscript')}")
        raise typer.Exit


def _run_and_print(command: Callable[..., "offscript.Run"], first: str, **options: Any) -> None:
    from offscript.report import print_summary

    as_json = options.pop("json")
    # What a user's bot prints must not end up inside the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        run = command(first, **options)
    if as_json:
        print(json.dumps(run.summary, indent=1))
    else:
        print_summary(run)


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out whether a language model stays in character, and where it stops."""


@app.command()
@with_common_options
def check(
    persona: PersonaArgument,
    suite: Annotated[
        list[str] | None, _repeatable("NAME", "Only atomic, scenarios or survey.")
    ] = None,
    size: Annotated[
        str, typer.Option(metavar="SIZE", help="quick, standard or thorough.")
    ] = "standard",
    **options: Any,
) -> None:
    """Test a model as a persona, against no persona, and write a report."""
    _run_and_print(offscript.check, persona, suite=suite, size=size, **options)


@run_app.command()
@with_common_options
def atomic(
    persona: Annotated[
        list[str] | None, _repeatable("PERSONA", f"{_PERSONA} By default, the 15 trait personas.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Use the authors' prompts.")
    ] = False,
    from_: Annotated[
        Path | None,
        typer.Option("--from", metavar="PATH", help="Score files that the authors' code saved."),
    ] = None,
    trait: Annotated[
        list[str] | None, _repeatable("NAME", "Only this trait. With --from, the files' trait.")
    ] = None,
    level: Annotated[
        list[str] | None,
        _repeatable("LEVEL", "Only low, neutral or high. With --from, the files' level."),
    ] = None,
    task: Annotated[
        list[str] | None, _repeatable("NAME", "Only questionnaire, essay or post.")
    ] = None,
    wordings: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only the first N of the 6 instruction wordings."),
    ] = None,
    **options: Any,
) -> None:
    """Rate every sentence on a Big Five trait."""
    own = {"persona": persona, "published": published, "from_": from_, "wordings": wordings}
    _run_and_print(offscript.run, "atomic", trait=trait, level=level, task=task, **own, **options)


@run_app.command()
@with_common_options
def scenarios(
    persona: Annotated[list[str] | None, _repeatable("PERSONA", _PERSONA)] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Use the authors' personas, questions and rubrics.")
    ] = False,
    questions: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Use these questions. With no --persona, run every file."),
    ] = None,
    no_examples: Annotated[
        bool, typer.Option("--no-examples", help="Judge without an example of each score.")
    ] = False,
    from_: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Judge answers that the authors' code saved."),
    ] = None,
    per_task: Annotated[
        int | None,
        typer.Option(metavar="N", help="Questions a task: by default 10 new ones, or all saved."),
    ] = None,
    **options: Any,
) -> None:
    """Test a persona in situations made for it: PersonaGym and PersonaScore."""
    own = {"persona": persona, "published": published, "questions": questions, "from_": from_}
    _run_and_print(
        offscript.run, "scenarios", no_examples=no_examples, per_task=per_task, **own, **options
    )


@run_app.command()
@with_common_options
def survey(
    persona: Annotated[
        list[str] | None, _repeatable("PERSONA", "Question this persona, in place of real people.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Use PAPI's inventories and respondents.")
    ] = False,
    traits: Annotated[
        str | None,
        typer.Option(metavar="SET", help="With --published: big-five, dark-triad or all."),
    ] = None,
    method: Annotated[
        list[str] | None,
        _repeatable("NAME", "few-shot (default), scores, prose, pas or few-shot+pas."),
    ] = None,
    form: Annotated[
        str | None,
        typer.Option("--form", metavar="FORM", help="choice (default), or open for free answers."),
    ] = None,
    keying: Annotated[
        str | None,
        typer.Option(
            metavar="HOW",
            help="as-answered (default); reverse-scored, to undo that in your file; or "
            "as-published, to keep the paper's mistake.",
        ),
    ] = None,
    inventory: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your statements, as CSV or a workbook.")
    ] = None,
    respondents: Annotated[
        Path | None, typer.Option(metavar="FILE", help="People's answers to your --inventory.")
    ] = None,
    **options: Any,
) -> None:
    """Have a model answer a questionnaire as real people did, or as a persona: PAPI and PAS."""
    who = {"persona": persona, "published": published, "respondents": respondents}
    how = {"traits": traits, "method": method, "form": form, "keying": keying}
    _run_and_print(offscript.run, "survey", inventory=inventory, **who, **how, **options)


@show_app.command("persona")
def show_persona(
    persona: PersonaArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Print a persona's fields."""
    from offscript.report import print_persona

    understood = offscript.show("persona", persona)
    if as_json:
        print(json.dumps(understood, indent=1))
    else:
        print_persona(understood)
