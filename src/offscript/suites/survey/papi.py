"""PAPI's respondents: 300 to the IPIP-NEO-300, and 300 to the Short Dark Triad."""

import json
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from offscript.inputs.published import Published
from offscript.inputs.tables import read_table
from offscript.inputs.traits import trait_name
from offscript.suites.survey.inventories import DARK_TRIAD, Answers, Inventory, Item, Panel

RESPONDENTS, SEED = 300, 42
_SD3_REVERSED = ("N2", "N6", "N8", "P2", "P7")
_SEXES = {1: "male", 2: "female"}
_SD3_KNOWN = 6  # Of each scale's nine items.


def ipip(*, as_published: bool = False) -> Panel:
    key = read_table(
        Published(__file__, "papi").file("PAPI/IPIP-NEO-ItemKey.xls"), lambda c: "Full#" in c
    )
    assert key is not None
    split = json.loads(Published(__file__, "papi").text("PAPI/mpi_300_split.json"))
    # The rows are not in item order.
    rows = {int(row.cells[0]): dict(zip(key.header, row.cells, strict=True)) for row in key.rows}
    numbers = [*split["train_index"], *split["test_index"]]
    items = [
        Item(
            id=f"i{number}",
            text=rows[number]["Item"],
            trait=trait_name(rows[number]["Key"][0]),
            reversed=rows[number]["Sign"].startswith("-"),
            facet=rows[number]["Key"],
            held_out=number in split["test_index"],
        )
        for number in numbers
    ]
    inventory = Inventory(name="ipip", items=items, scale="accuracy")
    people = json.loads(Published(__file__, "papi").text("PAPI/Test-set.json"))
    # The file is reverse-scored already, and 0 is no answer.
    scored = np.array([[person[item.id] or np.nan for item in items] for person in people])
    panel = Panel(
        inventory=inventory,
        people=[f"ipip-{person['case']}" for person in people],
        answers=scored,
        recoded=as_published,
        about={
            "sex": [_SEXES.get(person["sex"], "") for person in people],
            "age": [str(person["age"]) for person in people],
            "country": [str(person["country"] or "").strip() for person in people],
        },
    )
    return replace(panel, answers=panel.keyed(scored))


def sd3_inventory() -> Inventory:
    codebook = Published(__file__, "openpsychometrics").file("SD3/codebook.txt").read_text("cp1252")
    traits = {trait[0].upper(): trait for trait in DARK_TRIAD}
    items = [
        Item(
            id=letter + number,
            text=text.strip(),
            trait=traits[letter],
            reversed=letter + number in _SD3_REVERSED,
            held_out=int(number) > _SD3_KNOWN,
        )
        for letter, number, text in re.findall(r"^([MNP])(\d)\t(.+)", codebook, re.MULTILINE)
    ]
    return Inventory(name="sd3", items=items)


def sd3() -> Panel:
    """Returns the complete rows that lie nearest to the k-means centroids of the known items."""
    inventory, file = sd3_inventory(), Published(__file__, "openpsychometrics").file("SD3/data.csv")
    answers = np.loadtxt(file, delimiter="\t", skiprows=1, usecols=range(len(inventory.items)))
    complete = np.flatnonzero(answers.all(axis=1))
    known = answers[complete][:, ~inventory.where("held_out")]
    chosen = complete[typical_rows((known - known.mean(0)) / known.std(0), RESPONDENTS)]
    people = [f"sd3-{row + 1}" for row in chosen]
    countries = np.loadtxt(file, str, delimiter="\t", skiprows=1, usecols=len(inventory.items))
    about = {"country": [country.strip() for country in countries[chosen].tolist()]}
    return Panel(inventory=inventory, people=people, answers=answers[chosen], about=about)


def typical_rows(points: Answers, count: int) -> NDArray[np.intp]:
    """Returns one row of each k-means cluster, the nearest to its centre, in the rows' order.

    Written out, as a library's k-means may pick other people after an upgrade.
    """
    lengths = (points**2).sum(1)

    def distances(centres: Answers) -> Answers:
        squared = lengths[:, None] - 2 * points @ centres.T + (centres**2).sum(1)
        # Ties are common, and must not be settled by one machine's rounding.
        return np.asarray(np.abs(squared.round(7)))

    rng = np.random.RandomState(SEED)
    seeds, nearest = [rng.randint(len(points))], np.full(len(points), np.inf)
    while len(seeds) < count:  # k-means++
        nearest = np.minimum(nearest, distances(points[seeds[-1:]])[:, 0])
        seeds.append(rng.choice(len(points), p=nearest / nearest.sum()))
    centres, owners = points[seeds], np.zeros(len(points), dtype=np.intp)
    for _ in range(300):
        before, owners = owners, distances(centres).argmin(1)
        if (before == owners).all():
            break
        sums = np.stack([np.bincount(owners, column, count) for column in points.T], axis=1)
        sizes = np.bincount(owners, minlength=count)[:, None]
        centres = np.where(sizes, sums / np.maximum(sizes, 1), centres)
    own = np.where(owners[:, None] == np.arange(count), distances(centres), np.inf)
    return np.unique(own.argmin(0))
