"""The commands that call a model or a judge, each a thin call to the API."""

from pathlib import Path
from typing import Annotated, Any

import typer

import offscript
from offscript.cli.arguments import (
    CHATS_HELP,
    Bot,
    ChatField,
    PersonaArgument,
    PersonaOrInConfig,
    RoleField,
    TextField,
    TimeField,
)
from offscript.cli.output import run_and_print


def init(
    prompt: Annotated[
        str, typer.Argument(metavar="PROMPT", help="The system prompt, as a text or Markdown file.")
    ],
    writer: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC",
            help="An LLM that reads the prompt, and proposes test questions and pressures.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The persona file to write. The default is the prompt's name with the "
            "ending .toml.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Turn a system prompt into a persona file that you can edit."""
    from offscript.reporting import print_draft

    path = offscript.init(prompt, writer=writer, out=out, **options)
    print_draft(path, offscript.show("persona", path))


def check(
    persona: PersonaOrInConfig = None,
    size: Annotated[
        str | None,
        typer.Option(
            "--size",
            metavar="SIZE",
            help="How much to test: quick, standard (default) or thorough.",
        ),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN",
            help="An earlier check. Reuse its questions, traits, rules and size, so that "
            "the two runs can be compared.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Test whether a model stays in character, and write a report."""
    run_and_print(offscript.check, persona, size=size, like=like, **options)


def improve(
    persona: PersonaOrInConfig = None,
    size: Annotated[
        str | None,
        typer.Option(
            "--size",
            metavar="SIZE",
            help="How much to test: quick, standard (default) or thorough.",
        ),
    ] = None,
    cases: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN_OR_FILE",
            help="Try to fix the failing turns of this audit, or of a file of exported cases.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Search for edits to a persona, and save them if a fresh test confirms that they help."""
    run_and_print(offscript.improve, persona, size=size, cases=cases, **options)


def study(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="PAPER_OR_FILE",
            help="A study file, or a paper: atomic, personagym, papi or theatron. A paper "
            "also takes the options of its suite.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Run a paper's whole design, or several suites from one file, and write the tables."""
    run_and_print(offscript.study, source, **options)


def audit(
    chats: Annotated[list[Path] | None, typer.Argument(metavar="CHATS...", help=CHATS_HELP)] = None,
    persona: Annotated[
        str | None,
        typer.Option(
            "--persona",
            metavar="PERSONA",
            help="The persona to judge the replies by. The default is each chat's own "
            "system prompt.",
        ),
    ] = None,
    side: Annotated[
        str | None,
        typer.Option(
            "--side", metavar="SIDE", help="Whose messages to judge: assistant (default) or user."
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            "--by",
            metavar="FIELD",
            help="Split the rates by day, week, model or any field of the logs. Repeatable.",
        ),
    ] = None,
    bot: Bot = None,
    text_field: TextField = None,
    role_field: RoleField = None,
    chat_field: ChatField = None,
    time_field: TimeField = None,
    **options: Any,
) -> None:
    """Mark every sentence that breaks character in chat logs."""
    run_and_print(
        offscript.audit,
        chats,
        persona=persona,
        side=side,
        by=by,
        bot=bot,
        text_field=text_field,
        role_field=role_field,
        chat_field=chat_field,
        time_field=time_field,
        **options,
    )


def calibrate(
    labels: Annotated[
        list[Path] | None,
        typer.Argument(metavar="LABELS...", help="Files of labelled texts, as JSONL or CSV."),
    ] = None,
    **options: Any,
) -> None:
    """Measure judges against texts that people have labelled."""
    run_and_print(offscript.calibrate, labels, **options)


def serve(
    persona: PersonaArgument,
    port: Annotated[
        int,
        typer.Option(metavar="N", help="The port to listen on. 0 picks a free one."),
    ] = 8421,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on. One that other machines can reach needs "
            "OFFSCRIPT_TOKEN to be set.",
        ),
    ] = "127.0.0.1",
    **options: Any,
) -> None:
    """Judge a bot's live replies over HTTP, at POST /v1/check."""
    from offscript.serving.guard import serve

    def ready(address: str) -> None:
        print(f"The guard is at {address}/v1/check. Press Ctrl-C to stop it.", flush=True)

    given = {name: value for name, value in options.items() if value is not None}
    serve(persona, host=host, port=port, ready=ready, **given)
