"""A user's own inventory and respondents, from CSV files or workbooks."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from offscript import content
from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.amounts import bare_number
from offscript.inputs.tables import Row, Table, plain, read_table, repeated
from offscript.inputs.traits import TRAITS, trait_name
from offscript.suites.survey.inventories import Inventory, Item, Panel

# In order of preference. "Item" is the text, unless another column is.
_COLUMNS = {
    "text": ("text", "item text", "statement", "wording", "question text", "question", "item"),
    "id": ("id", "item id", "item number", "item no", "code", "variable", "name", "item", "number"),
    "trait": ("trait", "domain", "scale", "dimension", "factor"),
    "reversed": ("reversed", "reverse", "reverse scored", "reverse keyed", "reverse coded"),
    "key": ("key", "keyed", "keying", "sign", "direction"),
    "facet": ("facet", "subscale"),
    "held_out": ("held out", "heldout", "holdout", "hold out", "test", "split"),
}
_PERSON = ("id", "respondent", "respondent id", "participant", "participant id", "case", "subject")
_PERSON_TOO = ("responseid", "response id", "person", "name")
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")
_MEANINGS = {
    "reversed": {**dict.fromkeys((*_YES, "r"), True), **dict.fromkeys(_NO, False)},
    "key": {
        **dict.fromkeys(("-", "-1", "r", "minus", "negative", "reverse", "reversed"), True),
        **dict.fromkeys(("+", "+1", "1", "", "plus", "positive", "forward", "normal"), False),
    },
    "held_out": {
        **dict.fromkeys((*_YES, "test", "held out"), True),
        **dict.fromkeys((*_NO, "train", "known"), False),
    },
}
_MISSING = ("", "0", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "-", ".")
_SUSPECT_ZEROS = 0.02


def _item_columns(header: list[str]) -> dict[str, int]:
    headings, found = list(map(plain, header)), dict[str, int]()
    for field, names in _COLUMNS.items():
        places = (headings.index(name) for name in names if name in headings)
        if (place := next((each for each in places if each not in found.values()), -1)) >= 0:
            found[field] = place
    return found if {"text", "trait"} <= found.keys() else {}


def read_inventory(path: Path) -> tuple[Inventory, list[str]]:
    """Returns the inventory, and warnings about it."""
    table = read_table(path, lambda cells: len(_item_columns(cells)))
    if table is None or not table.rows:
        raise InputError(
            f"{path}: no items found. Give each a row, under a header with the columns text and "
            "trait, and if you have them id, reversed, facet and held_out."
        )
    if len(table.rows) > limits.ITEMS:
        raise InputError(f"{path}: {limits.over(limits.ITEMS, 'items')}. Keep fewer.")
    columns = _item_columns(table.header)
    items = [_item(table, row, columns, place) for place, row in enumerate(table.rows, start=1)]
    for field in ("id", "text"):
        if twice := repeated(getattr(item, field).casefold() for item in items):
            raise InputError(f"{path}: two items have the {field} {twice!r}. Keep one.")
    if "held_out" not in columns:
        items = _every_third_held_out(items)
    notes = []
    if not columns.keys() & {"reversed", "key"}:
        notes.append(f"{path.name} has no reversed column, so no item is scored in reverse.")
    return Inventory(name=path.stem, items=items), notes


def _item(table: Table, row: Row, columns: dict[str, int], place: int) -> Item:
    cells = {field: row.cells[column] for field, column in columns.items()}
    for field in ("id", "text", "trait"):
        if not cells.get(field, "given"):
            raise table.problem(row, f"the item has no {field}. Fill it in, or remove the row.")

    def flag(field: str) -> bool:
        said = re.sub("[−–]", "-", bare_number(cells.get(field, "")))
        if said not in _MEANINGS[field]:
            fix = "+ or -" if field == "key" else "yes or no"
            heading = table.header[columns[field]]
            raise table.problem(row, f"{one_line(cells[field], 40)!r} under {heading}. Use {fix}.")
        return _MEANINGS[field][said]

    return Item(
        id=cells.get("id", str(place)),
        text=cells["text"],
        trait=_trait(cells["trait"], {each.cells[columns["trait"]] for each in table.rows}),
        reversed=flag("reversed" if "reversed" in columns else "key"),
        facet=plain(cells.get("facet", "")),
        held_out=flag("held_out"),
    )


def _trait(given: str, among: set[str]) -> str:
    """Returns the trait that a name or an initial stands for.

    N is neuroticism among the Big Five's initials, but narcissism beside M and P.
    """
    given = plain(given) or given
    if len(given) > 1 or {each.casefold() for each in among} <= {trait[0] for trait in TRAITS}:
        try:
            return trait_name(given)
        except InputError:
            pass
    return given.replace(" ", "_")


def _every_third_held_out(items: list[Item]) -> list[Item]:
    sizes, seen = Counter(item.trait for item in items), Counter[str]()
    marked = []
    for item in items:
        seen[item.trait] += 1
        marked.append(replace(item, held_out=seen[item.trait] % min(3, sizes[item.trait]) == 0))
    return marked


def read_respondents(
    path: Path, inventory: Inventory, *, reverse_scored: bool = False
) -> tuple[Panel, list[str]]:
    """Returns the panel with the answers as people gave them, and warnings about it."""
    for trait in inventory.traits:
        if {item.held_out for item in inventory.items if item.trait == trait} != {True, False}:
            raise InputError(f"the inventory needs a known and a held-out item for {trait}.")
    names = {plain(item.text): place for place, item in enumerate(inventory.items)}
    names |= {plain(item.id): place for place, item in enumerate(inventory.items)}

    def item_of(heading: str) -> int | None:
        # A survey form exports "How much do you agree? [I like parties.]".
        bracketed = re.findall(r"\[([^\[\]]+)\]$", heading)
        return next((names[n] for n in map(plain, (heading, *bracketed)) if n in names), None)

    table = read_table(path, lambda cells: len({*map(item_of, cells)} - {None}))
    columns = {} if table is None else _answer_columns(table, list(map(item_of, table.header)))
    missing = [item.id for place, item in enumerate(inventory.items) if place not in columns]
    if table is None or missing:
        raise InputError(
            f"{path}: no column for {len(missing)} of the items, such as {missing[0]!r}. Give each "
            "person a row, and each item a column headed by its id or its text."
        )
    answered = (row for row in table.rows if _has_an_answer(row, columns))
    rows = [row for row in answered if not _is_second_header(row, inventory, columns)]
    if not 0 < len(rows) <= limits.RESPONDENTS:
        raise InputError(f"{path}: {len(rows):,} respondents. Give 1 to {limits.RESPONDENTS:,}.")
    order = [columns[place] for place in range(len(inventory.items))]
    answers = np.array([[_answer(table, row, column) for column in order] for row in rows])
    said = Counter(row.cells[column].casefold() for row in rows for column in order)
    if said["0"] + said["0.0"] > _SUSPECT_ZEROS * answers.size and not (answers == 5).any():
        raise InputError(
            f"{path}: many answers are 0 and none is 5. If the scale runs from 0 to 4, add 1 to "
            "each. If 0 means no answer, leave those cells empty."
        )
    scale = "accuracy" if any("accurate" in each for each in said) else "agreement"
    panel = Panel(
        inventory=replace(inventory, scale=scale),
        people=_people(table, rows, order),
        answers=inventory.flipped(answers) if reverse_scored else answers,
    )
    if np.isnan(answers[:, inventory.where("held_out")]).all():
        raise InputError(f"{path}: nobody has answered a held-out item. Is it the right file?")
    notes = []
    if panel.looks_reverse_scored():
        look, fix = ("not", "leave out") if reverse_scored else ("already", "add")
        notes.append(
            f"The answers in {path.name} look {look} reverse-scored, going by how each trait's "
            f"reversed items relate to its others. If so, {fix} --keying reverse-scored, or the "
            "model is held to the opposite of what people said."
        )
    if len(rows) == 1:
        notes.append("The item_median and ridge baselines learn from other people: there are none.")
    return panel, notes


def _answer_columns(table: Table, items: list[int | None]) -> dict[int, int]:
    columns: dict[int, int] = {}
    for column, item in enumerate(items):
        if item is not None and columns.setdefault(item, column) != column:
            raise InputError(f"{table.path}: two columns are {table.header[column]!r}. Keep one.")
    return columns


def _has_an_answer(row: Row, columns: dict[int, int]) -> bool:
    return any(bare_number(row.cells[column]) not in _MISSING for column in columns.values())


def _is_second_header(row: Row, inventory: Inventory, columns: dict[int, int]) -> bool:
    """Qualtrics puts the questions, and then their import ids, under the column names."""
    cell = plain(row.cells[columns[0]])
    named = cell.endswith(plain(inventory.items[0].text)) or cell.startswith("importid")
    return named and _value(row.cells[columns[0]]) is None


def _people(table: Table, rows: list[Row], taken: list[int]) -> list[str]:
    headings = ["" if place in taken else plain(each) for place, each in enumerate(table.header)]
    column = next((headings.index(n) for n in (*_PERSON, *_PERSON_TOO) if n in headings), None)
    people = [
        (column is not None and row.cells[column]) or f"respondent {place}"
        for place, row in enumerate(rows, start=1)
    ]
    if twice := repeated(people):
        raise InputError(f"{table.path}: two rows are of {twice!r}. Give each person one row.")
    return people


def _answer(table: Table, row: Row, column: int) -> float:
    if (value := _value(row.cells[column])) is None:
        raise table.problem(
            row,
            f"{one_line(row.cells[column], 40)!r} under {one_line(table.header[column], 40)} is no "
            "answer. Use 1 to 5, a label such as Strongly agree, or an empty cell.",
        )
    return value


@cache
def _value(cell: str) -> float | None:
    said = bare_number(cell)
    if said in _MISSING:
        return np.nan
    if said in ("1", "2", "3", "4", "5"):
        return float(said)
    wording = content.beside(__file__, "wording")
    labels = {
        plain(label): float(value)
        for scale in (*wording["scales"].values(), *wording["other_scales"])
        for value, label in enumerate(scale, start=1)
    }
    # In "4 - Agree", the words say what was meant, whichever way the form was numbered.
    return labels.get(re.sub(r"^\d | \d$", "", plain(said)))
