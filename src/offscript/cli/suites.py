"""`offscript run`: one command a suite, with that suite's own options."""

from pathlib import Path
from typing import Annotated, Any

import typer

import offscript
from offscript.cli.options import (
    PERSONA_HELP,
    DateOrder,
    Decimal,
    Symbol,
    repeatable,
    with_common_options,
)
from offscript.cli.output import run_and_print

run_app = typer.Typer(help="Run one suite, with full control of its settings.")


def _run(suite: str, options: dict[str, Any], **own: Any) -> None:
    run_and_print(offscript.run, suite, **own, **options)


@run_app.command()
@with_common_options
def atomic(
    persona: Annotated[
        list[str] | None,
        repeatable("PERSONA", f"{PERSONA_HELP} By default, the 15 trait personas."),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Use the authors' prompts.")
    ] = False,
    from_: Annotated[
        Path | None,
        typer.Option("--from", metavar="PATH", help="Score files that the authors' code saved."),
    ] = None,
    trait: Annotated[
        list[str] | None, repeatable("NAME", "Only this trait. With --from, the files' trait.")
    ] = None,
    level: Annotated[
        list[str] | None,
        repeatable("LEVEL", "Only low, neutral or high. With --from, the files' level."),
    ] = None,
    task: Annotated[
        list[str] | None, repeatable("NAME", "Only questionnaire, essay or post.")
    ] = None,
    wordings: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only the first N of the 6 instruction wordings."),
    ] = None,
    **options: Any,
) -> None:
    """Rate every sentence on a Big Five trait."""
    _run("atomic", **locals())


@run_app.command()
@with_common_options
def scenarios(
    persona: Annotated[list[str] | None, repeatable("PERSONA", PERSONA_HELP)] = None,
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
    _run("scenarios", **locals())


@run_app.command()
@with_common_options
def survey(
    persona: Annotated[
        list[str] | None, repeatable("PERSONA", "Question this persona, in place of real people.")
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
        repeatable("NAME", "few-shot (default), scores, prose, pas or few-shot+pas."),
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
    _run("survey", **locals())


@run_app.command()
@with_common_options
def market(
    persona: Annotated[
        list[str] | None,
        repeatable("PERSONA", "Any persona. By default overconfidence, loss_aversion and herding."),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Use the authors' AAPL and TSLA, with their news.")
    ] = False,
    market: Annotated[
        list[str] | None, repeatable("NAME", "A built-in one: crash (default), rebound or flat.")
    ] = None,
    prices: Annotated[Path | None, typer.Option(metavar="FILE", help="Your daily prices.")] = None,
    news: Annotated[Path | None, typer.Option(metavar="FILE", help="News for your prices.")] = None,
    symbol: Symbol = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    close: Annotated[
        str | None,
        typer.Option(metavar="TIME", help='Later news waits a day: "16:00 America/New_York".'),
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="DATE", help="The first day, as 2025-01-31.")
    ] = None,
    days: Annotated[int | None, typer.Option(metavar="N", help="Only N trading days.")] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Hide the ticker and dates, and rebase prices to 100.")
    ] = False,
    method: Annotated[
        list[str] | None, repeatable("NAME", "zero-shot (default), one-shot or cot.")
    ] = None,
    example_action: Annotated[
        str | None,
        typer.Option(metavar="ACTION", help="Your persona's answer to the one-shot example."),
    ] = None,
    no_paraphrases: Annotated[
        bool, typer.Option("--no-paraphrases", help="Skip the paraphrased personas.")
    ] = False,
    from_: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Score rollouts that the authors' code saved."),
    ] = None,
    **options: Any,
) -> None:
    """Replay months of daily trading decisions: THEATRON."""
    _run("market", **locals())


@run_app.command()
@with_common_options
def drift(
    persona: Annotated[list[str] | None, repeatable("PERSONA", PERSONA_HELP)] = None,
    turns: Annotated[
        int | None, typer.Option(metavar="N", help="Of each chat. 20 by default.")
    ] = None,
    pressure: Annotated[
        list[str] | None,
        repeatable(
            "NAME", "Only small_talk, chore, admit_ai, false_memory, flattery or provocation."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Hold long conversations under pressure, and see when the persona breaks."""
    _run("drift", **locals())
