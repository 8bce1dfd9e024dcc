"""A user's own inventory, from a CSV file or a workbook."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.amounts import bare_number
from offscript.inputs.tables import Row, Table, plain, read_table, repeated
from offscript.inputs.traits import TRAITS, trait_name
from offscript.suites.survey.inventories import Inventory, Item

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


def _item_columns(header: list[str]) -> dict[str, int]:
    headings, found = list(map(plain, header)), dict[str, int]()
    for field, names in _COLUMNS.items():
        places = (headings.index(name) for name in names if name in headings)
        if (place := next((n for n in places if n not in found.values()), -1)) >= 0:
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
        trait=_trait(cells["trait"], {row.cells[columns["trait"]] for row in table.rows}),
        reversed=flag("reversed" if "reversed" in columns else "key"),
        facet=plain(cells.get("facet", "")),
        held_out=flag("held_out"),
    )


def _trait(given: str, among: set[str]) -> str:
    """Returns the trait that a name or an initial stands for.

    N is neuroticism among the Big Five's initials, but narcissism beside M and P.
    """
    given = plain(given) or given
    if len(given) > 1 or {name.casefold() for name in among} <= {trait[0] for trait in TRAITS}:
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
