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

show_app = typer.Typer(help="Print how an input is understood.")

_CHATS = "Chats, requests, traces or a front end's export, as JSON or CSV, or a folder of them."
_PERSONA = "A description, a character card, or a text, TOML, YAML or JSON file."
PersonaArgument = Annotated[str, typer.Argument(metavar="PERSONA", help=_PERSONA)]
PersonaOrInConfig = Annotated[str | None, typer.Argument(metavar="PERSONA", help=_PERSONA)]
Bot = Annotated[
    list[str] | None,
    typer.Option("--bot", metavar="NAME", help="The speaker or role that is the bot. Repeatable."),
]
TextField = Annotated[
    str | None, typer.Option(metavar="FIELD", help="Where a message's text is, as in data.text.")
]
RoleField = Annotated[str | None, typer.Option(metavar="FIELD", help="Where its speaker is.")]
ChatField = Annotated[str | None, typer.Option(metavar="FIELD", help="Where its chat's id is.")]
TimeField = Annotated[str | None, typer.Option(metavar="FIELD", help="Where its time is.")]


def init(
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", help="A text or Markdown file.")],
    writer: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="An LLM that reads it, and proposes questions and pressures."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the prompt's name with .toml.")
    ] = None,
    **options: Any,
) -> None:
    """Write a system prompt's name, role, rules, secrets and variables as a persona file."""
    from offscript.reporting import print_draft

    path = offscript.init(prompt, writer=writer, out=out, **options)
    print_draft(path, offscript.show("persona", path))


def check(
    persona: PersonaOrInConfig = None,
    size: Annotated[
        str | None,
        typer.Option("--size", metavar="SIZE", help="quick, standard (default) or thorough."),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Reuse that check's questions, traits, rules and size."),
    ] = None,
    **options: Any,
) -> None:
    """Test a model as a persona, against no persona, and write a report."""
    run_and_print(offscript.check, persona, size=size, like=like, **options)


def improve(
    persona: PersonaOrInConfig = None,
    size: Annotated[
        str | None,
        typer.Option("--size", metavar="SIZE", help="quick, standard (default) or thorough."),
    ] = None,
    cases: Annotated[
        Path | None,
        typer.Option(metavar="RUN_OR_FILE", help="Aim at an audit's failures, or exported cases."),
    ] = None,
    **options: Any,
) -> None:
    """Find edits that make a persona hold, and write it if a fresh test confirms them."""
    run_and_print(offscript.improve, persona, size=size, cases=cases, **options)


def study(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="PAPER_OR_FILE",
            help="atomic, personagym, papi or theatron, which also take their suite's flags, or "
            "a study file.",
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
        typer.Option("--persona", metavar="PERSONA", help="By default, each log's system prompt."),
    ] = None,
    side: Annotated[
        str | None, typer.Option("--side", metavar="SIDE", help="assistant (default) or user.")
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
        list[Path] | None, typer.Argument(metavar="LABELS...", help="JSONL or CSV.")
    ] = None,
    **options: Any,
) -> None:
    """Measure judges against texts that people have labelled."""
    run_and_print(offscript.calibrate, labels, **options)


def serve(
    persona: PersonaArgument,
    port: Annotated[
        int, typer.Option(metavar="N", help="8421 by default, or 0 for any free one.")
    ] = 8421,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="127.0.0.1 by default. Others need OFFSCRIPT_TOKEN to be set."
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
            help="units (default), results, findings, doubts or exchanges. cases are the "
            "failing turns, to replay. paper is a folder of the method's own tables.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A file or a folder. By default, the run's.")
    ] = None,
) -> None:
    """Write one of a run's tables, its charts, or the papers to cite. Prints the path."""
    print(offscript.export(run, format=form, table=table, out=out))


def power(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="A pilot's folder.")],
    difference: Annotated[
        str, typer.Option(metavar="X", help="The least that matters, such as 0.2 or 5%.")
    ],
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, each suite's primary one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """From a pilot run, say how large a run must be to detect a difference."""
    from offscript.reporting import print_sizes

    sizes = offscript.power(runs, difference=difference, metric=metric)
    print_as(sizes, print_sizes, as_json=as_json)


def sample(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    count: Annotated[int, typer.Option(metavar="N", help="Sentences. 50 by default.")] = 50,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed draws others.")] = 0,
) -> None:
    """Print a CSV of a run's sentences, for a person to label and calibrate to read."""
    # The mark at the start makes Excel read it as UTF-8.
    typer.echo(offscript.sample(run, count=count, seed=seed).encode("utf-8-sig"), nl=False)


def review(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    sheets: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SHEET]...", help="Filled in: 1 for a break and 0 for none, or a rating."
        ),
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", help="Replies to draw. 100 by default.")] = 100,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose replies. By default the chats, if there are any."),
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


def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="A run's folder.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="That of the changed one.")],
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
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs' folders.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default RUN/report.html, or leaderboard.html."),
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
        str | None, typer.Option(metavar="TICKER", help="One of a file's several.")
    ] = None,
    date_order: Annotated[
        str | None,
        typer.Option(metavar="ORDER", help="day-first or month-first, if a file is unclear."),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="point or comma, if a file is unclear.")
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
        Path | None, typer.Option(metavar="FILE", help="Further rules, checks and questions.")
    ] = None,
    persona_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A further column that joins the prompt, or none."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a persona's fields, and how each of its rules is checked."""
    from offscript.reporting import print_personas

    shown = offscript.show("persona", persona, rules=rules, persona_column=persona_column)
    print_as(shown, print_personas, as_json=as_json)
