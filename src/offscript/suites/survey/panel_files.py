"""A user's own respondents. A panel may be large, so it is read a row at a time."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from offscript import content
from offscript.errors import InputError, one_line, unknown
from offscript.inputs import limits
from offscript.inputs.amounts import bare_number
from offscript.inputs.tables import Row, plain, repeated, stream_table
from offscript.suites.survey.inventories import Answers, Inventory, Panel
from offscript.suites.survey.scales import Scale

_PERSON = ("id", "respondent", "respondent id", "participant", "participant id", "case", "subject")
_PERSON_TOO = ("responseid", "response id", "person", "name")
_DEMOGRAPHIC = re.compile(
    r"age(?: group| band| range)?|gender|sex|race|ethnicity|nationality|country|region|state"
    r"|education(?: level)?|income|religion|party|occupation|employment|marital status|language"
)
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "-", ".")
_MANY_ZEROS = 0.02  # Of the answers. So many may be a point of the scale.
# How a cell is held until the scale is known. A number stands for itself.
_LARGEST, _FIRST_LABEL, _BLANK = 99, 100, 255


class _Codes(dict[str, int]):
    """Each distinct cell is read once. Looking up one that is no answer raises a KeyError."""

    def __init__(self, scale: Scale | None) -> None:
        wording = content.beside(__file__, "wording")
        known = (*wording["scales"].values(), *wording["other_scales"])
        self._labels = {
            plain(label): _FIRST_LABEL + place
            for labels in ([scale.labels] if scale and scale.labels else known)
            for place, label in enumerate(labels)
        }

    def __missing__(self, cell: str) -> int:
        said = bare_number(cell)
        if re.fullmatch(r"[0-9]{1,2}", said):
            return self.setdefault(cell, int(said))
        # In "4 - Agree", the words say what was meant, whichever way the form was numbered.
        label = re.sub(r"^\d | \d$", "", plain(said))
        is_blank = said in _MISSING and label not in self._labels
        return self.setdefault(cell, _BLANK if is_blank else self._labels[label])


def read_respondents(
    path: Path,
    inventory: Inventory,
    *,
    reverse_scored: bool = False,
    scale: Scale | None = None,
    demographics: Sequence[str] = (),
    in_prompts: bool = False,
) -> tuple[Panel, list[str]]:
    """Returns the panel with the answers as people gave them, and warnings about it.

    `in_prompts` says that the model will read the demographic columns.
    """
    for trait in inventory.traits:
        if {item.held_out for item in inventory.items if item.trait == trait} != {True, False}:
            raise InputError(f"the inventory needs a known and a held-out item for {trait}.")
    header, order, rows = _table(path, inventory)
    headings = ["" if place in order else plain(heading) for place, heading in enumerate(header)]
    who = next((headings.index(n) for n in (*_PERSON, *_PERSON_TOO) if n in headings), None)
    columns = _demographic_columns(path, headings, demographics)
    codes, cells_of, held = _Codes(scale), itemgetter(*order), bytearray()
    people, numbers, about = list[str](), array("I"), {name: list[str]() for name in columns}
    for row in rows:
        try:
            coded = bytes(map(codes.__getitem__, cells_of(row.cells)))
        except KeyError:
            if _is_second_header(row.cells[order[0]], inventory):
                continue
            column = next(place for place in order if row.cells[place] not in codes)
            raise _no_answer(path, row.number, row.cells[column], header[column], scale) from None
        if coded.count(_BLANK) == len(coded):
            continue
        held += coded
        numbers.append(row.number)
        people.append((who is not None and row.cells[who]) or f"respondent {len(people) + 1}")
        for name, column in columns.items():
            about[name].append(_demographic(name, row.cells[column]))
        if len(people) > limits.RESPONDENTS or len(held) > limits.PANEL_ANSWERS:
            raise InputError(
                f"{path}: {limits.over(limits.RESPONDENTS, 'respondents')}, or that of "
                f"{limits.PANEL_ANSWERS:,} answers. Keep fewer."
            )
    if twice := repeated(people):
        raise InputError(f"{path}: two rows have the id {twice!r}. Give each person one row.")
    table = np.frombuffer(held, np.uint8).reshape(len(people), len(order))
    counts = sum(
        (np.bincount(column, minlength=_BLANK + 1) for column in table.T), np.zeros(256, int)
    )
    found, notes = (scale, []) if scale else _scale_of(path, counts)
    meanings = _meanings(found)
    for code in (code for code in np.flatnonzero(counts).tolist() if code not in meanings):
        place, column = divmod(held.index(code), len(order))
        cell = next(text for text in codes if codes[text] == code)
        raise _no_answer(path, numbers[place], cell, header[order[column]], found)
    answers = np.array([meanings.get(code, np.nan) for code in range(256)], np.float32)[table]
    kind = "accuracy" if any("accurate" in code.casefold() for code in codes) else "agreement"
    panel = Panel(
        inventory=replace(inventory, scale=kind, range=found),
        people=people,
        answers=answers,
        about=about,
    )
    panel = _of_those_who_answered(path, panel)
    if reverse_scored:
        panel = replace(panel, answers=panel.inventory.flipped(panel.answers))
    unused = [name for n, name in enumerate(headings) if name and name not in columns and n != who]
    if in_prompts and columns and unused and not demographics:
        notes.append(
            f"The model reads these columns of {path.name}: {', '.join(columns)}. It does not read "
            f"{one_line(', '.join(unused))}. To choose, name each with --demographics."
        )
    return panel, [*notes, *_cautions(path, panel, reverse_scored=reverse_scored)]


def _table(path: Path, inventory: Inventory) -> tuple[list[str], list[int], Iterator[Row]]:
    """Returns the header, the column of each item, and the rows."""
    names = {plain(item.text): place for place, item in enumerate(inventory.items)}
    names |= {plain(item.id): place for place, item in enumerate(inventory.items)}

    def item_of(heading: str) -> int | None:
        # A survey form exports "How much do you agree? [I like parties.]".
        bracketed = re.findall(r"\[([^\[\]]+)\]$", heading)
        return next((names[n] for n in map(plain, (heading, *bracketed)) if n in names), None)

    def refuse(place: str, message: str) -> None:
        raise InputError(f"{path}, {place}: {message}")

    _, header, rows = stream_table(
        path,
        lambda cells: len({*map(item_of, cells)} - {None}),
        refuse,
        max_bytes=limits.PANEL_BYTES,
    )
    columns: dict[int, int] = {}
    for column, item in enumerate(map(item_of, header)):
        if item is not None and columns.setdefault(item, column) != column:
            raise InputError(f"{path}: two columns are headed {header[column]!r}. Keep one.")
    if missing := [item.id for place, item in enumerate(inventory.items) if place not in columns]:
        raise InputError(
            f"{path}: no column for {len(missing)} of the items, such as {missing[0]!r}. Give each "
            "person a row, and each item a column headed by its id or its text."
        )
    return header, [columns[place] for place in range(len(inventory.items))], rows


def _demographic_columns(path: Path, headings: list[str], named: Sequence[str]) -> dict[str, int]:
    """Returns those that were named, or else the usual ones. Others may hold private matters."""
    wanted = [plain(name) for given in named for name in given.split(",")]
    if strange := [name for name in wanted if not name or name not in headings]:
        raise InputError(f"{path}: {unknown('column', strange[0], filter(None, headings))}")
    return {
        name: headings.index(name) for name in wanted or filter(_DEMOGRAPHIC.fullmatch, headings)
    }


def _demographic(column: str, cell: str) -> str:
    """Returns the cell, or nothing for a blank. None is a religion, and NA is Namibia."""
    is_a_place = cell == "NA" and column in ("country", "nationality", "region")
    is_blank = cell.casefold() in _MISSING and cell.casefold() != "none" and not is_a_place
    return "" if is_blank else one_line(cell, 60)


def _is_second_header(cell: str, inventory: Inventory) -> bool:
    """Qualtrics puts the questions, and then their import ids, under the column names."""
    return plain(cell).endswith(plain(inventory.items[0].text)) or plain(cell).startswith(
        "importid"
    )


def _scale_of(path: Path, counts: Answers) -> tuple[Scale, list[str]]:
    if counts[_FIRST_LABEL:_BLANK].any():  # The labels that we know are those of five points.
        return Scale(), []
    found = Scale.shown_by(Counter({n: int(counts[n]) for n in range(_LARGEST + 1) if counts[n]}))
    if found is None:
        raise InputError(
            f"{path}: many answers are 0. If the scale starts there, name it, as --scale 0-4. If 0 "
            "means no answer, name the scale without it, as --scale 1-5."
        )
    note = (
        f"The answers in {path.name} were read on a scale of {found}. If that is wrong, give the "
        "right one as --scale."
    )
    if found.low and counts[0] > _MANY_ZEROS * counts[:_LARGEST].sum():
        return found, [f"{note} Its {counts[0]:,} zeros were taken for no answer."]
    return found, [] if found.is_usual else [note]


def _meanings(scale: Scale) -> dict[int, float]:
    meanings: dict[int, float] = {_BLANK: np.nan, 0: np.nan} | {n: n for n in scale.points}
    if scale.labels or len(scale.points) == 5:
        meanings |= dict(enumerate(scale.points, start=_FIRST_LABEL))
    return meanings


def _no_answer(path: Path, row: int, cell: str, heading: str, scale: Scale | None) -> InputError:
    return InputError(
        f"{path}, row {row}: {one_line(cell, 40)!r} under {one_line(heading, 40)} is no answer. "
        f"Use {scale or Scale()}, a label such as Strongly agree, or an empty cell, or name a "
        "--scale."
    )


def _of_those_who_answered(path: Path, panel: Panel) -> Panel:
    is_missing = np.isnan(panel.answers)
    kept = np.flatnonzero(~is_missing.all(1))
    if not len(kept):
        raise InputError(f"{path}: 0 respondents. Give each person a row below the header.")
    if is_missing[:, panel.inventory.where("held_out")].all():
        raise InputError(f"{path}: nobody has answered a held-out item. Is it the right file?")
    return panel if len(kept) == len(panel.people) else panel.of_rows(kept.tolist())


def _cautions(path: Path, panel: Panel, *, reverse_scored: bool) -> Iterator[str]:
    if panel.looks_reverse_scored():
        look, fix = ("not", "leave out") if reverse_scored else ("already", "add")
        yield (
            f"The answers in {path.name} look {look} reverse-scored, going by how each "
            f"trait's reversed items relate to its other items. If so, {fix} --keying "
            "reverse-scored. Otherwise the model is scored against the opposite of what "
            "people said."
        )
    if len(panel.people) == 1:
        yield (
            "The item_median and ridge baselines were left out, because they learn from other "
            "people and the file has only one person."
        )
