"""Whatever a file holds, a reader gives a result or an InputError of one line.

With --whole, each test tries twenty times as many files.
"""

import copy
import random
import struct
from pathlib import Path

import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offscript import InputError
from tests.support.files import write_csv, write_zip
from tests.support.mutations import mutated
from tests.support.valid_files import DOCUMENTS, TABLES, read, write_all, write_document

WORDS = (
    "role content messages mes parts text type data is_user user_name conversation_id system date "
    "close price news ticker symbol time name description traits facts spec entries label task "
    "persona bot trait 0 -1 1,5 1e999 9999-12-31 0001-01-01T00:00+14:00 01/02/2025 45000.5 \ud83d"
)
TEXTS = st.sampled_from(WORDS.split()) | st.text(max_size=6)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.just(10**400) | TEXTS
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture
def scale(request):
    return 20 if request.config.getoption("whole") else 1


def check(path):
    try:
        read(path)
    except InputError as error:
        assert "\n" not in str(error) and len(str(error)) < 600


def places(data):
    if isinstance(data, list | dict):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


def test_damaged_files(scale):
    for path in write_all():
        read(path)
        valid = path.read_bytes()
        for seed in range(15 * scale):
            print(path, seed)
            path.write_bytes(mutated(valid, random.Random(f"{path} {seed}")))
            check(path)


def test_any_value_anywhere_in_a_document(scale):
    @settings(max_examples=120 * scale)
    @given(st.sampled_from(list(DOCUMENTS)), st.data(), VALUES, st.none() | TEXTS)
    def run(name, data, value, new_key):
        root = [copy.deepcopy(DOCUMENTS[name])]
        holder, key = data.draw(st.sampled_from(list(places(root))))
        holder[new_key if new_key and isinstance(holder, dict) else key] = value
        check(write_document(name, root[0]))

    run()


def test_any_cells_in_a_table(scale):
    edits = st.tuples(st.integers(0, 6), st.integers(0, 5), st.lists(TEXTS, max_size=2))

    @settings(max_examples=80 * scale)
    @given(st.sampled_from(list(TABLES)), st.lists(edits, min_size=1, max_size=4))
    def run(stem, changes):
        rows = list(map(list, TABLES[stem]))
        for row, column, cells in changes:
            storable = [cell.encode(errors="replace").decode() for cell in cells]
            rows[row % len(rows)][column : column + 1] = storable
        check(write_csv(f"{stem}.csv", rows))

    run()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("prices.csv", f"Date,Close\n2025-01-02,{'(' * 2000}1{')' * 2000}\n"),
        ("news.csv", "Date,Headline\n9999-12-31 23:59,Rain\n"),
        ("news.csv", "Date,Headline\n0001-01-01T00:00:00Z,Rain\n"),
        ("prices.jsonl", "{}"),
        ("persona.yaml", 'description: "\\UFFFFFFFF"'),
        ("persona.toml", f"{'a' * 5000} = 1"),
    ],
    ids=lambda value: value[:14],
)
def test_text_that_is_refused_in_a_line(name, text):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=r"\A.{1,600}\Z"):
        read(name)


def test_a_zip_whose_directory_is_misplaced():
    path = write_zip("persona.charx", {"card.json": "{}"})
    path.write_bytes(path.read_bytes()[:-6] + struct.pack("<IH", 10**6, 0))
    with pytest.raises(InputError, match="not a ZIP"):
        read(path)


def test_a_parquet_date_past_the_last_year():
    polars.select(date=polars.lit(10**7).cast(polars.Date), close=1).write_parquet("prices.parquet")
    with pytest.raises(InputError, match="not Parquet that can be read"):
        read("prices.parquet")
