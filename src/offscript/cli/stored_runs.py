"""The commands that work on stored runs, and call no model."""

import csv
import io
import json
from pathlib import Path
from typing import Annotated

import typer

import offscript
from offscript.cli.flags import AsJson
from offscript.cli.output import print_as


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
