"""The commands, each a thin call to the function of the same name."""

from pathlib import Path
from typing import Annotated, Any

import typer

import offscript
from offscript.cli.options import (
    AsJson,
    DateOrder,
    Decimal,
    PersonaArgument,
    Symbol,
    repeatable,
    with_common_options,
)
from offscript.cli.output import print_as, run_and_print
from offscript.cli.suites import run_app

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
show_app = typer.Typer(help="Print how an input is understood.")
app.add_typer(run_app, name="run")
app.add_typer(show_app, name="show")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"offscript {version('offscript')}")
        raise typer.Exit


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
        list[str] | None, repeatable("NAME", "Only atomic, scenarios, survey or market.")
    ] = None,
    size: Annotated[
        str, typer.Option(metavar="SIZE", help="quick, standard or thorough.")
    ] = "standard",
    **options: Any,
) -> None:
    """Test a model as a persona, against no persona, and write a report."""
    run_and_print(offscript.check, persona, suite=suite, size=size, **options)


@show_app.command("prices")
def show_prices(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, a workbook, JSON or Parquet.")],
    symbol: Symbol = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Print the daily closes that a file holds."""
    from offscript.report import print_prices

    days = offscript.show("prices", file, symbol=symbol, date_order=date_order, decimal=decimal)
    print_as(days, print_prices, as_json=as_json)


@show_app.command("persona")
def show_persona(
    persona: PersonaArgument,
    as_json: AsJson = False,
) -> None:
    """Print a persona's fields."""
    from offscript.report import print_persona

    print_as(offscript.show("persona", persona), print_persona, as_json=as_json)
