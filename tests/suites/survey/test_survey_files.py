"""Inventories and respondents, as people save them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from offscript import InputError
from offscript.suites.survey.files import read_inventory
from offscript.suites.survey.panel_files import read_respondents
from tests.support.files import write_csv, write_workbook
from tests.support.panel import (
    HELD_OUT,
    ITEMS,
    REVERSED,
    SCALE,
    answer_rows,
    item_rows,
    simulated,
)

ANSWERS = simulated(30)


def inventory(rows=None, **dialect):
    return read_inventory(Path(write_csv("items.csv", rows or item_rows(), **dialect)))[0]


def read(rows, reverse_scored=False, **dialect):
    path = Path(write_csv("people.csv", rows, **dialect))
    return read_respondents(path, inventory(), reverse_scored=reverse_scored)


def test_every_third_item_of_a_trait_is_held_out_unless_a_column_says():
    assert inventory().where("held_out").tolist() == HELD_OUT.tolist()
    rows = [["Item", "Scale", "Key", "Split"], ["Hum.", "E", "−", "test"], ["Sing.", "e", "+1", ""]]
    found = [(i.id, i.text, i.trait, i.reversed, i.held_out) for i in inventory(rows).items]
    assert found == [
        ("1", "Hum.", "extraversion", True, True),
        ("2", "Sing.", "extraversion", False, False),
    ]


def test_n_is_not_neuroticism_beside_the_dark_triad():
    assert inventory([["text", "trait"], ["A.", "M"], ["B.", "N"]]).traits == ["m", "n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    delimiter=st.sampled_from(",;\t|"),
    say=st.sampled_from(
        [
            str,
            "{}.0".format,
            "{},0".format,
            lambda n: SCALE[n - 1].upper(),
            lambda n: f"{6 - n} - {SCALE[n - 1]}",
        ]
    ),
    heading=st.sampled_from(["{id}", " {id} ", "{text}", "Do you agree? [{text}]"]),
    order=st.permutations(range(len(ITEMS))),
    title=st.sampled_from([[], [["Survey, wave 2; final"], []]]),
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(delimiter, say, heading, order, title):
    header = ["Age", "Participant", *(heading.format(**ITEMS[n]).title() for n in order)]
    rows = [[40, f"p{n}", *(say(row[i]) for i in order)] for n, row in enumerate(ANSWERS.tolist())]
    rows.insert(3, [""] * len(header))
    panel, notes = read([*title, header, *rows], delimiter=delimiter)
    assert (panel.answers.tolist(), panel.people[-1], notes) == (ANSWERS.tolist(), "p29", [])
    assert inventory([*title, *item_rows()], delimiter=delimiter) == inventory()


def test_one_workbook_may_hold_both_on_any_sheet():
    book = write_workbook("all.ods", [["Notes"]], answer_rows(ANSWERS.tolist()), item_rows())
    found, _ = read_inventory(book)
    assert found.items == inventory().items
    assert read_respondents(book, found)[0].answers.tolist() == ANSWERS.tolist()


def test_missing_answers_and_a_second_header_are_not_answers():
    rows = answer_rows(ANSWERS.tolist())
    rows[1][1:5] = ["", "0", "NA", "n/a"]
    rows.insert(1, ["Response", *(f"How true? - {item['text']}" for item in ITEMS)])
    panel, _ = read(rows)
    assert (len(panel.people), np.isnan(panel.answers).sum()) == (30, 4)


@pytest.mark.parametrize("seed", range(5))
def test_answers_that_look_reverse_scored_earn_a_warning_and_can_be_turned_back(seed):
    given = simulated(10, seed)
    scored = answer_rows(np.where(REVERSED, 6 - given, given))
    assert read(answer_rows(given))[1] == []
    assert "look already reverse-scored" in read(scored)[1][0]
    panel, notes = read(scored, reverse_scored=True)
    assert (panel.answers.tolist(), notes) == (given.tolist(), [])


def changed(row, column, value):
    rows = answer_rows(ANSWERS.tolist())
    rows[row][column] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (changed(2, 3, 7), "row 3: '7' under w3 is no answer"),
        (changed(2, 3, "3.5"), "row 3"),
        (changed(2, 3, "not agree"), "row 3"),
        (changed(0, 3, "w33"), "no column for 1 of the items, such as 'w3'"),
        (changed(0, 3, "W2"), "two columns"),
        (changed(2, 0, "p0"), "two rows have the id 'p0'"),
        (answer_rows(ANSWERS - 1), "many answers are 0.*0-4"),
        (answer_rows([]), "0 respondents"),
        ([*answer_rows(ANSWERS), ["p", "x", *ANSWERS[0]]], "row 32: more cells"),
        ([["nothing"]], "no column for 36"),
    ],
)
def test_bad_answers_name_their_place_and_the_fix(rows, message):
    with pytest.raises(InputError, match=message):
        read(rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["a", "b"]], "no items found"),
        ([["text", "trait"], ["Hum.", ""]], "row 2: the item has no trait"),
        ([["text", "trait", "reversed"], ["Hum.", "E", "-1"]], "Use yes or no"),
        ([["text", "trait"], ["Hum.", "E"], ["hum.", "A"]], "two items"),
    ],
)
def test_a_bad_inventory_names_the_cause(rows, message):
    with pytest.raises(InputError, match=message):
        inventory(rows)


def test_a_broken_workbook_gets_a_clear_error():
    Path("items.xlsx").write_text("text,trait")
    with pytest.raises(InputError, match="not a workbook"):
        read_inventory(Path("items.xlsx"))
