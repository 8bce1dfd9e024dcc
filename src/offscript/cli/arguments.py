"""The arguments that several commands take."""

from typing import Annotated

import typer

CHATS_HELP = (
    "Chat logs as JSON or CSV, or a folder of them. Saved requests, traces and chat apps' "
    "exports also work."
)
_PERSONA = "A description, a character card, or a text, TOML, YAML or JSON file."
PersonaArgument = Annotated[str, typer.Argument(metavar="PERSONA", help=_PERSONA)]
PersonaOrInConfig = Annotated[str | None, typer.Argument(metavar="PERSONA", help=_PERSONA)]
Bot = Annotated[
    list[str] | None,
    typer.Option("--bot", metavar="NAME", help="The speaker or role that is the bot. Repeatable."),
]
TextField = Annotated[
    str | None,
    typer.Option(metavar="FIELD", help="The field that holds a message's text, such as data.text."),
]
RoleField = Annotated[
    str | None, typer.Option(metavar="FIELD", help="The field that holds a message's speaker.")
]
ChatField = Annotated[
    str | None,
    typer.Option(metavar="FIELD", help="The field that holds the id of a message's chat."),
]
TimeField = Annotated[
    str | None, typer.Option(metavar="FIELD", help="The field that holds a message's time.")
]
