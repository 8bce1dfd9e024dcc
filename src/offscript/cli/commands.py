"""The commands, each a thin call to the function of the same name."""

import csv
import io
import json
from pathlib import Path
from typing import Annotated, Any

import typer

import offscript
from offscript.cli.flags import AsJson
from offscript.cli.output import print_as, run_and_print

show_app = typer.Typer(help="Print how offscript reads a persona, a log or another input.")

_CHATS = (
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
    chats: Annotated[list[Path] | None, typer.Argument(metavar="CHATS...", help=_CHATS)] = None,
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


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="csv (default), jsonl or parquet. For a paper: latex, markdown, svg or bib.",
        ),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The table to write: units (default), results, findings, doubts or "
            "exchanges. Give cases for the failing turns to replay, or paper for a folder of the "
            "published method's tables.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="The file or folder to write to. The default is the run's folder."
        ),
    ] = None,
) -> None:
    """Write one of a run's tables, its charts, or the papers to cite. Prints the path."""
    print(offscript.export(run, format=form, table=table, out=out))


def power(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="The folder of a small pilot run.")
    ],
    difference: Annotated[
        str,
        typer.Option(
            metavar="X", help="The smallest difference that you want to detect, such as 0.2 or 5%."
        ),
    ],
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The metric to plan for. The default is each suite's main metric."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """From a pilot run, say how large a run must be to detect a difference."""
    from offscript.reporting import print_sizes

    sizes = offscript.power(runs, difference=difference, metric=metric)
    print_as(sizes, print_sizes, as_json=as_json)


def sample(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    count: Annotated[
        int, typer.Option(metavar="N", help="How many sentences to draw. The default is 50.")
    ] = 50,
    seed: Annotated[
        int, typer.Option(metavar="N", help="The random seed. Change it to draw other sentences.")
    ] = 0,
) -> None:
    """Print a CSV of a run's sentences, for a person to label and calibrate to read."""
    # The mark at the start makes Excel read it as UTF-8.
    typer.echo(offscript.sample(run, count=count, seed=seed).encode("utf-8-sig"), nl=False)


def review(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    sheets: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SHEET]...",
            help="Sheets that you have filled in, with 1 for a break and 0 for none, or with a "
            "rating.",
        ),
    ] = None,
    count: Annotated[
        int, typer.Option(metavar="N", help="How many replies to draw. The default is 100.")
    ] = 100,
    suite: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The suite whose replies to review. The default is the run's chats, if it "
            "has any.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a CSV of replies to mark, or read it back and correct the scores."""
    from offscript.reporting import print_review

    outcome = offscript.review(run, sheets, count=count, suite=suite)
    if not isinstance(outcome, str):
        print_as(outcome.summary if as_json else outcome, print_review, as_json=as_json)
    elif as_json:
        print(json.dumps(list(csv.DictReader(io.StringIO(outcome))), indent=1))
    else:
        typer.echo(outcome.encode("utf-8-sig"), nl=False)


def view(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FOLDER]",
            help="The folder of your runs. The default is runs, or else this one.",
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", help="The port to listen on. 0 picks a free one.")
    ] = 8420,
) -> None:
    """Browse, review and compare your runs in the browser."""
    from offscript.serving.viewer import view

    def ready(address: str) -> None:
        print(f"Open {address} in your browser. Press Ctrl-C to stop.", flush=True)

    usual = Path("runs") if Path("runs").is_dir() else Path()
    view((folder or usual).expanduser(), port=port, ready=ready)


def compare(
    before: Annotated[
        Path, typer.Argument(metavar="BEFORE", help="The folder of the baseline run.")
    ],
    after: Annotated[
        Path, typer.Argument(metavar="AFTER", help="The folder of the run after your change.")
    ],
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print it as Markdown.")] = False,
) -> None:
    """Say what got better or worse between two runs. Exit 1 on a regression."""
    from offscript.reporting import comparison_markdown, print_comparison

    outcome = offscript.compare(before, after)
    if markdown and not as_json:
        print(comparison_markdown(outcome), end="")
    else:
        print_as(outcome.summary if as_json else outcome, print_comparison, as_json=as_json)
    if not outcome.passed:
        raise typer.Exit(1)


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="The folders of one or more runs.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The page to write. The default is RUN/report.html, or leaderboard.html "
            "for several runs.",
        ),
    ] = None,
) -> None:
    """Write a run's report again, or rank several runs on one page."""
    from offscript.assessment import assess
    from offscript.reporting import print_leaderboard, print_page
    from offscript.runs import read_run

    rivals = list(map(read_run, runs)) if len(runs) > 1 else []
    page = offscript.report(rivals or runs, out=out)
    if rivals:
        print_leaderboard(list(map(assess, rivals)))
    print_page(page)


@show_app.command("chats")
def show_chats(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_CHATS)],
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
