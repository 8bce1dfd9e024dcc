"""Each stated limit, and what happens past it."""

import json
import re
from pathlib import Path

import polars
import pytest

import offscript
from offscript import InputError
from offscript.inputs import limits
from offscript.models.calls import Reply, finished
from tests.conftest import ROOT
from tests.support.cards import V3, png, text_chunk
from tests.support.chats import chat, spotter
from tests.support.files import write_csv, write_xlsx, write_zip
from tests.support.server import Answer
from tests.support.valid_files import CHAT, TABLES, read, write_all, write_document

ROWS = [
    ("A persona as text", "PERSONA_BYTES"),
    ("YAML with", "YAML_CHARACTERS"),
    ("A persona or card", "CARD_BYTES"),
    ("A card's picture", "CARD_FILE_BYTES"),
    ("A list of personas", "PERSONAS"),
    ("The rules", "RULES"),
    ("A file of saved", "SAVED_FILE_BYTES"),
    ("Prices", "TABLE_BYTES"),
    ("The opening of a log", "ENCODING_SAMPLE_BYTES"),
    ("A workbook or Parquet", "UNPACKED_BYTES"),
    ("A workbook, or any table", "CELLS"),
    ("An inventory", "ITEMS"),
    ("A panel", "RESPONDENTS"),
    ("A panel", "PANEL_ANSWERS"),
    ("A panel", "PANEL_BYTES"),
    ("Those of a panel", "RESPONDENTS_ASKED"),
    ("The values of one field", "GROUPS"),
    ("The turns of one replay", "CASES"),
    ("Nesting", "NESTING"),
    ("One line", "CHAT_CHARACTERS"),
    ("A logged message", "MESSAGE_CHARACTERS"),
    ("A tool's call", "TOOL_CHARACTERS"),
    ("A reply without", "REPLY_CHARACTERS"),
    ("A reply without", "REPLY_SENTENCES"),
]


def refused(path, limit):
    with pytest.raises(InputError, match=rf"{limit:,}\b"):
        read(path)


def test_the_page_gives_the_figures_of_the_code():
    page = (ROOT / "docs/reference/limits.md").read_text(encoding="utf-8")
    stated = re.findall(r"(?m)^\| (.+?) \| ([\d,]+) (\w+)", page)
    assert {name for _, name in ROWS} == set(filter(str.isupper, vars(limits)))
    for (what, figure, unit), (start, name) in zip(stated, ROWS, strict=True):
        scale = 1_000_000 if unit == "MB" else 1
        assert what.startswith(start)
        assert int(figure.replace(",", "")) * scale == getattr(limits, name)


@pytest.mark.parametrize(
    ("limit", "value", "names"),
    [
        ("PERSONA_BYTES", 7, "persona.md persona.toml persona.yaml"),
        ("CARD_BYTES", 300, "persona-card.json persona.png persona.charx"),
        ("CARD_FILE_BYTES", 7, "persona.png persona.charx"),
        ("SAVED_FILE_BYTES", 7, "questions.json answers_qa.json scores.json"),
        ("TABLE_BYTES", 7, "news.csv prices.json prices.parquet labels.jsonl chats.xlsx"),
        ("UNPACKED_BYTES", 7, "prices.xlsx prices.ods prices.parquet"),
        ("CELLS", 7, "prices.csv prices.jsonl prices.parquet prices.ods chats.xlsx"),
        ("ITEMS", 2, "inventory.csv"),
        ("RESPONDENTS", 2, "respondents.csv"),
        ("MESSAGE_CHARACTERS", 17, "news.csv"),
        ("REPLY_CHARACTERS", 17, "labels.csv labels.jsonl"),
    ],
)
def test_each_reader_keeps_to_its_limits(monkeypatch, limit, value, names):
    write_all()
    monkeypatch.setattr(limits, limit, value)
    for name in names.split():
        refused(name, value)


@pytest.mark.parametrize("kind", [b"tEXt", b"zTXt", b"iTXt"])
@pytest.mark.parametrize("size", [11_000_000, 21_000_000])
def test_a_huge_card_in_a_png(kind, size):
    name = png(after=text_chunk(kind, b"chara", V3 | {"padding": "x" * size}))
    refused(Path(name).rename("persona.png"), limits.CARD_BYTES)


@pytest.mark.parametrize("place", ["XFD1048576", "Z1048576"])
def test_a_stray_cell_far_from_the_rest(place):
    stray = f'<row r="1048576"><c r="{place}"><v>1</v></c></row>'
    refused(write_xlsx("prices.xlsx", TABLES["prices"], stray), limits.CELLS)


def test_a_stray_cell_within_the_limit_changes_nothing():
    stray = '<row r="200000"><c r="A200000" t="inlineStr"><is><t>Source</t></is></c></row>'
    clean = read(write_xlsx("prices.xlsx", TABLES["prices"]))
    assert read(write_xlsx("prices.xlsx", TABLES["prices"], stray)) == clean


@pytest.mark.parametrize("filler", ["\n", "never say ", "a"], ids=repr)
def test_a_card_that_invites_backtracking_is_read(filler):
    card = {"personality": "You are an AI. {{random:" + filler * 50_000 + "x"}
    assert read(write_document("persona.json", card))["is_ai"]


def test_parquet_that_repeats_a_long_text():
    polars.select(news=polars.repeat("x" * 1_000_000, 600)).write_parquet("news.parquet")
    refused("news.parquet", limits.UNPACKED_BYTES)


def test_records_that_share_no_key():
    records = [{str(number): 1} for number in range(6000)]
    refused(write_document("prices.json", records), limits.CELLS)


@pytest.mark.parametrize("last", ["description: *a9", "? [*a9]\n: x"])
def test_yaml_aliases_that_multiply(last):
    steps = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10))
    Path("persona.yaml").write_text("a0: &a0 x\n" + "".join(steps) + last)
    refused("persona.yaml", limits.YAML_CHARACTERS)
    Path("persona.yaml").write_text("description: &said A keeper.\nfacts: [*said]")
    assert read("persona.yaml")["facts"] == ["A keeper."]


@pytest.mark.parametrize("depth", [101, 600, 5000])
@pytest.mark.parametrize(
    ("name", "start"),
    [("persona.toml", "a = "), ("persona.yaml", "a: "), ("prices.json", ""), ("chats.json", "[")],
)
def test_deep_nesting(name, start, depth):
    Path(name).write_text(start + "[" * depth + "]" * (depth + start.count("[")))
    refused(name, limits.NESTING)


def test_a_deep_or_huge_line_of_a_log_is_skipped():
    deep = {"role": "bot", "content": json.loads("[" * 600 + "]" * 600)}
    huge = {"role": "user", "content": "x" * (limits.MESSAGE_CHARACTERS + 1)}
    chats, notes = read(write_document("chats.jsonl", [[deep], CHAT, [huge]]))
    assert chats == [CHAT]
    assert "line 1 was skipped: nested too deeply, over the limit of 100 levels" in notes[0]
    assert "line 3 was skipped: a message is over the limit of 1,000,000" in notes[1]
    write_csv("chats.csv", [("role", "content"), *(message.values() for message in (huge, *CHAT))])
    chats, (note,) = read("chats.csv")
    assert chats == [CHAT] and "row 2 was skipped: a message is over" in note


def test_the_bounds_of_a_reply():
    longest, thought = "a" * limits.REPLY_CHARACTERS, "b" * 500_000
    assert isinstance(finished(f"<think>{thought}</think>{longest}"), Reply)
    assert isinstance(finished("Ha... 3.5!\n" * 1000), Reply)
    for text in (longest + "a", "Ha. " * 2001, "a" + "\n" * 2001 + "4", thought * 9):
        assert (finished(text).reason, finished(text).text) == ("too_long", "")
    assert finished("4", reasoning=thought * 2).reason == "too_long"


@pytest.mark.parametrize("source", ["function", "server", "refusal", "log"])
def test_an_endless_reply_is_counted_and_never_scored_or_stored(serve, source):
    endless, options = "And so on. " * 80_000, {"judge": spotter, "quiet": True, "out": "out"}
    if source == "log":
        run = offscript.audit(write_document("log.jsonl", [chat(endless)] * 2), **options)
    else:
        answer = Answer(endless, "content_filter" if source == "refusal" else "stop")
        model = (lambda _: endless) if source == "function" else serve(lambda _: answer).spec()
        few = {"turns": 3, "repeats": 1, "no_controls": True}
        run = offscript.run("drift", persona="A keeper.", model=model, **few, **options)
    assert "too_long" in {unit.reason for unit in run.units}
    assert all(unit.value is None for unit in run.units)
    assert Path("out/run.db").stat().st_size < len(endless) / 2


def test_saved_sentences_cannot_stand_in_for_a_reply_past_the_limit():
    saved = {"0": {"raw_response": "Hm.", "atomic_response": ["So. " * 30_000]}}
    ((replies,),) = read(write_document("scores.json", saved)).replies.values()
    assert replies[0].atomic_response is None


def test_a_long_name_does_not_multiply_through_macros():
    card = {"name": "n" * 10_000, "personality": "{{char}}" * 10_000}
    name = write_zip("persona.charx", {"card.json": json.dumps(card)})
    assert len(read(name)["description"]) < limits.CARD_BYTES
