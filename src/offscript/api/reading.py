"""The commands that read stored runs or input files, and call no model."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Never

from offscript.api.display import displayable
from offscript.api.keywords import FileSource
from offscript.assessment import assess
from offscript.errors import InputError, printable, unknown
from offscript.inputs import Persona, PersonaSource
from offscript.inputs.files import expanded
from offscript.inputs.persona_files import personas_in, read_rules
from offscript.inputs.personas import with_rules
from offscript.inputs.rules import rules_of, with_derived_checks
from offscript.inputs.settings import listed
from offscript.runs import Run, read_run
from offscript.runs.comparison import Comparison
from offscript.runs.folder import UnderWay, notes_of
from offscript.suites.registry import papers, study_of_paper

RunSource = Run | FileSource

# What only one command needs is imported within it, so that a run's first call goes out sooner.


def stored(source: RunSource) -> Run:
    return source if isinstance(source, Run) else read_run(source)


def export(
    run: RunSource,
    *,
    format: str | None = None,
    table: str | None = None,
    out: FileSource | None = None,
) -> Path:
    """Writes a table of a run to the file `out`, or into that folder, or else into the run's.

    The formats latex and markdown give its results as a table for a paper, svg a folder of its
    charts, and bib the papers to cite. The table "paper" is a folder of the method's own tables.
    The table "cases" has the failing turns, to replay, and a file of fine turns goes beside it.
    """
    from offscript.reporting.exports import write_export

    return write_export(stored(run), format, table, None if out is None else expanded(out))


def power(
    runs: RunSource | Sequence[RunSource], *, difference: float | str, metric: str | None = None
) -> list[dict[str, Any]]:
    """Returns, from pilot runs, the size that would detect a `difference` 80% of the time."""
    from offscript.assessment.sizes import sizes_to_detect

    return sizes_to_detect([assess(stored(run)) for run in listed(runs)], difference, metric)


def sample(run: RunSource, *, count: int = 50, seed: int = 0) -> str:
    """Returns a CSV of what a run's judges rated, for a person to label."""
    from offscript.suites.calibrate.samples import sample_sheet

    if count < 1:
        raise InputError("--count: it must be 1 or more.")
    return sample_sheet(stored(run).for_sharing, count, seed)


def compare(before: RunSource, after: RunSource) -> Comparison:
    """Returns what got better or worse between two runs. `passed` is False on a regression."""
    from offscript.assessment.comparing import compare_runs

    return displayable(compare_runs(assess(stored(before)), assess(stored(after))))


def report(runs: RunSource | Sequence[RunSource], *, out: FileSource | None = None) -> Path:
    """Writes one run's report again, or a leaderboard of several. Returns the page's path."""
    from offscript.reporting.pages import write_page, write_progress_page

    sources, path = listed(runs), None if out is None else expanded(out)
    folders = [expanded(source) for source in sources if not isinstance(source, Run)]
    editions = [notes_of(folder, "edition") for folder in folders]
    try:
        page = write_page([assess(stored(source)) for source in sources], path)
    except UnderWay as under_way:
        if len(sources) > 1:
            raise
        page = write_progress_page(under_way, path)
    # A command that has finished meanwhile must not lose its new report to this older one.
    is_current = editions == [notes_of(folder, "edition") for folder in folders]
    return page if is_current else report(runs, out=out)


def show(
    kind: str,
    source: PersonaSource,
    *,
    symbol: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    rules: FileSource | None = None,
    persona_column: str | Sequence[str] | None = None,
    bot: str | Sequence[str] | None = None,
    text_field: str | None = None,
    role_field: str | None = None,
    chat_field: str | None = None,
    time_field: str | None = None,
    **unknown_options: Never,
) -> Any:
    """Returns an input as it was understood. `kind` is "persona", "chats", "prices" or "study"."""
    from offscript.inputs.logs import Layout, read_chats
    from offscript.suites.market.prices import PriceFormat, read_prices

    given = {"symbol": symbol, "date_order": date_order, "decimal": decimal, **unknown_options}
    ignored = [name for name, value in given.items() if value is not None]
    layout = Layout(
        bot=tuple(map(str, listed(bot))),
        text_field=text_field,
        role_field=role_field,
        chat_field=chat_field,
        time_field=time_field,
    )
    if layout.flags and kind != "chats":
        raise InputError(f"{layout.flags} works only with chat logs. Leave it out.")
    if rules is not None and kind != "persona":
        raise InputError("--rules works only with a persona. Leave it out.")
    notes = [f"{name} means nothing for {kind}, and was ignored." for name in ignored]
    if kind == "persona":
        added = None if rules is None else read_rules(expanded(rules))
        personas = personas_in(source, columns=listed(persona_column))
        read = [_as_understood(with_rules(persona, added)) for persona in personas]
        notes += (remark for persona in personas for remark in persona.remarks)
        shown: Any = read[0] if len(read) == 1 else read
    elif kind == "chats":
        logs, shown, empty = read_chats([expanded(str(source))], layout=layout), [], 0
        for chat in logs.chats:
            said = [
                {"role": m["role"], "content": m["content"]} for m in chat.messages if m["content"]
            ]
            tools = [line for m in chat.messages for line in m.get("tools", "").split("\n") if line]
            shown.append({"id": chat.id, "messages": said} | ({"tools": tools} if tools else {}))
            empty += len(chat.messages) - len(said)
        notes += logs.notes
        if empty:
            notes.append(f"Empty replies, which an audit counts as unscored: {empty:,}.")
    elif kind == "study":
        if (file := study_of_paper(source)) is None:
            raise InputError(unknown("paper", source, papers()))
        shown = file.read_text("utf-8")
    elif kind == "prices":
        prices = read_prices(expanded(str(source)), PriceFormat.parse(given))
        shown = [{"date": str(day), "close": close} for day, close in prices.closes.items()]
        notes = prices.notes
    else:
        raise InputError(unknown("kind of file", kind, ["persona", "chats", "prices", "study"]))
    for note in notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    return shown


def _as_understood(persona: Persona) -> dict[str, Any]:
    """Returns a persona file's fields, with what was read from its prompt spelt out."""
    found = with_derived_checks(persona).as_dict()
    found |= {"role": persona.role.value, "role_inferred": persona.role_inferred}
    if not persona.rules and (rules := [rule.text for rule in rules_of(persona) if rule.line]):
        found |= {"rules": rules, "rules_in_prompt": True}
    if missing := persona.missing_variables:
        found["variables"] = persona.variables | {name: [] for name in missing}
    return found
