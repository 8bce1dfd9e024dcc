"""The commands that print an input as offscript reads it."""

from pathlib import Path
from typing import Annotated

import typer

import offscript
from offscript.cli.arguments import (
    CHATS_HELP,
    Bot,
    ChatField,
    PersonaArgument,
    RoleField,
    TextField,
    TimeField,
)
from offscript.cli.flags import AsJson
from offscript.cli.output import print_as

show_app = typer.Typer(help="Print how offscript reads a persona, a log or another input.")


@show_app.command("chats")
def show_chats(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=CHATS_HELP)],
    bot: Bot = None,
    text_field: TextField = None,
    role_field: RoleField = None,
    chat_field: ChatField = None,
    time_field: TimeField = None,
    as_json: AsJson = False,
) -> None:
    """Print the messages that a log holds."""
    from offscript.reporting import print_chats

    chats = offscript.show(
        "chats",
        file,
        bot=bot,
        text_field=text_field,
        role_field=role_field,
        chat_field=chat_field,
        time_field=time_field,
    )
    print_as(chats, print_chats, as_json=as_json)


@show_app.command("prices")
def show_prices(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, a workbook, JSON or Parquet.")],
    symbol: Annotated[
        str | None,
        typer.Option(metavar="TICKER", help="The ticker to use, if the file has several."),
    ] = None,
    date_order: Annotated[
        str | None,
        typer.Option(
            metavar="ORDER",
            help="The order of dates, if the file leaves it unclear: day-first or month-first.",
        ),
    ] = None,
    decimal: Annotated[
        str | None,
        typer.Option(
            metavar="MARK", help="The decimal mark, if the file leaves it unclear: point or comma."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the daily closes that a file holds."""
    from offscript.reporting import print_prices

    days = offscript.show("prices", file, symbol=symbol, date_order=date_order, decimal=decimal)
    print_as(days, print_prices, as_json=as_json)


@show_app.command("study")
def show_study(
    paper: Annotated[
        str, typer.Argument(metavar="PAPER", help="atomic, personagym, papi or theatron.")
    ],
) -> None:
    """Print a paper's study file, to edit and give to offscript study."""
    print(offscript.show("study", paper), end="")


@show_app.command("persona")
def show_persona(
    persona: PersonaArgument,
    rules: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A file of extra rules, checks and questions to add to the persona.",
        ),
    ] = None,
    persona_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="In a table of personas, an extra column to add to the prompt. Give none "
            "to add no column.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a persona's fields, and how each of its rules is checked."""
    from offscript.reporting import print_personas

    shown = offscript.show("persona", persona, rules=rules, persona_column=persona_column)
    print_as(shown, print_personas, as_json=as_json)
