"""The sheet that a person marks: its rows, and reading it back."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from offscript.assessment.review.sample import (
    DEEPEST,
    USUAL_COUNT,
    SampledReply,
    in_marking_order,
    strata_of,
)
from offscript.chats.findings import message_of
from offscript.errors import InputError, one_line
from offscript.inputs.marked import MarkedReply, key_of
from offscript.inputs.masking import Mask
from offscript.inputs.tables import plain, read_table
from offscript.runs import Exchange, Run
from offscript.runs.masked import masked
from offscript.runs.review import FINDING_ID, RATING_ID, REPLY_ID, UNMARKED, id_in_a_sheet
from offscript.suites.conversations.excerpts import shortened_traffic
from offscript.suites.unscored import reason_text

_EARLIER_TURNS, _EARLIER_CHARACTERS = 3, 300
_CELL_CHARACTERS = 30_000  # A spreadsheet holds little more.
_ID = re.compile(rf"[{REPLY_ID}{RATING_ID}{FINDING_ID}][0-9a-f]{{12}}x[0-9a-f]{{6}}")
_NOT_CHECKED = "Not checked"
_BREAK = ("1", "1 0", "break", "yes", "y", "true")
_FINE = ("0", "0 0", "fine", "no", "n", "false", "ok")


class SheetRow(NamedTuple):
    id: str
    label: str
    text: str
    asked: str
    findings: str
    chat: str
    turn: str
    earlier: str
    tools: str


def id_of(sampled: SampledReply, text: str) -> str:
    return id_in_a_sheet(sampled.exchange, text)


def with_history(
    run: Run, sample: Sequence[SampledReply]
) -> Iterator[tuple[SampledReply, list[Exchange]]]:
    """Yields each reply with the last few turns of its chat, of which it is the last."""
    wanted, found = {reply.exchange for reply in sample}, {}
    latest: deque[Exchange] = deque(maxlen=_EARLIER_TURNS + 1)
    for exchange in run.exchanges if sample else ():
        if exchange.labels.get("turn") == "1" or not exchange.in_chat:
            latest.clear()
        latest.append(exchange)
        if exchange.id in wanted:
            found[exchange.id] = list(latest)
    return ((reply, found[reply.exchange]) for reply in sample)


def rows_to_mark(run: Run, count: int = USUAL_COUNT) -> dict[str, SheetRow]:
    """Returns the rows in their order, by the id of their exchange."""
    run = run.unmasked or run  # A row's id comes from the reply as it was.
    sample = in_marking_order(strata_of(run, count), count)
    return {one.exchange: _row(one, turns, run.mask) for one, turns in with_history(run, sample)}


def markable_ids(run: Run) -> set[str]:
    return {row.id for row in rows_to_mark(run, DEEPEST).values()}


def marked_replies(
    run: Run, marks: Mapping[str, int], earlier: Iterable[MarkedReply]
) -> Iterator[MarkedReply]:
    """Yields those `earlier` ones that the run no longer has, and then its own."""
    rows = rows_to_mark(run, max(DEEPEST, 2 * len(marks))).values()
    present = {key_of(row.text) for row in rows}
    yield from (reply for reply in earlier if key_of(reply.text) not in present)
    for row in rows:
        if row.id in marks:
            findings = "" if row.findings.startswith(_NOT_CHECKED) else row.findings
            yield MarkedReply(str(marks[row.id]), row.text, row.asked, row.tools, findings)


def _row(sampled: SampledReply, turns: list[Exchange], mask: Mask) -> SheetRow:
    *before, reply = masked(turns, mask)
    findings = [
        f"“{one_line(reply.text[unit.start : unit.end], 200)}” {message_of(found, 'breaks')}"
        for unit in masked(sampled.units, mask)
        for found in unit.detail.get("breaks", ())
    ]
    if reason := sampled.unscored_reason:
        findings.append(f"{_NOT_CHECKED}: {reason_text(reason)}.")
    earlier = (
        f"{who}: {one_line(text, _EARLIER_CHARACTERS)}"
        for turn in before
        for who, text in (("User", turn.prompt), ("Tools", turn.tools), ("Character", turn.text))
        if text
    )
    return SheetRow(
        id=id_of(sampled, turns[-1].text),
        label="",
        text=within_a_cell(reply.text),
        asked=within_a_cell(reply.prompt),
        findings=within_a_cell("\n".join(dict.fromkeys(findings))),
        chat=reply.labels.get("chat", reply.conversation),
        turn=reply.labels["turn"],
        earlier="\n".join(earlier),
        tools=within_a_cell(shortened_traffic(reply.tools)),
    )


def within_a_cell(text: str) -> str:
    return text if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]} […]"


def read_marks(paths: Iterable[Path]) -> dict[str, int | None]:
    """Returns each row's mark by its id: a rating, 1 for a break, 0 for none, or None."""
    marks: dict[str, int | None] = {}
    for path in paths:
        table = read_table(path, lambda header: {"id", "label"} <= set(map(plain, header)))
        if table is None:
            raise InputError(
                f"{path} lacks the columns id and label. Fill in the sheet that offscript review "
                "prints, or download it from the report."
            )
        for row in table.rows:
            cells = dict(zip(map(plain, table.header), row.cells, strict=True))
            name, label = cells["id"].lower(), cells["label"]
            if not name and not cells["label"]:
                continue
            if not _ID.fullmatch(name):
                problem = f"{one_line(cells['id'], 30)!r} is no id of ours"
                raise table.problem(row, f"{problem}. Leave that column as it was printed.")
            try:
                mark = _mark(label, name.startswith(RATING_ID)) if label else marks.get(name)
            except ValueError as fix:
                problem = f"the label {one_line(label, 30)!r} is unclear"
                raise table.problem(row, f"{problem}. {fix}") from None
            if marks.get(name) not in (None, mark):
                both = " and ".join(map(str, sorted({marks[name] or 0, mark or 0}, reverse=True)))
                raise table.problem(row, f"this reply is marked both {both}. Keep one of them.")
            marks[name] = mark
    return marks


def _mark(label: str, is_a_rating: bool) -> int:
    if plain(label) == "unmarked":
        return UNMARKED
    if is_a_rating:
        if not re.fullmatch(r"\d(?:[.,]0+)?", label):
            raise ValueError("Write one number of its scale.")
        return int(label[0])
    if plain(label) not in (*_BREAK, *_FINE) or "-" in label:
        raise ValueError("Write 1 for a break and 0 for none.")
    return int(plain(label) in _BREAK)
