"""Files as people, Windows and spreadsheets save them: the same result, or the cause."""

import json
import unicodedata
from pathlib import Path

import pytest

from offscript import InputError
from tests.support.files import write_csv, write_xlsx
from tests.support.valid_files import CHAT, DOCUMENTS, TABLES, read, write_all, write_document

TEXT = (".csv", ".json", ".jsonl", ".toml", ".yaml", ".md")


def edit(name, change):
    Path(name).write_text(change(Path(name).read_text("utf-8")), "utf-8")


@pytest.mark.parametrize(
    ("encoding", "form"),
    [("utf-8-sig", "NFC"), ("utf-16", "NFC"), ("cp1252", "NFC"), ("utf-8", "NFD")],
)
def test_every_text_file_in_another_encoding(encoding, form):
    for path in (valid for valid in write_all() if valid.suffix in TEXT):
        clean, text = read(path), unicodedata.normalize(form, path.read_text("utf-8"))
        path.write_text(text, encoding, newline="\r\n")
        assert read(path) == clean, path


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("inventory.csv", ",0\n", ",0E+00\n"),
        ("inventory.csv", ",1\n", ',"1,0"\n'),
        ("labels.csv", "4.5", "\uff14.\uff15"),
        ("respondents.csv", "5", "\uff15"),
        ("respondents.csv", "E3\n", "E3\n,-,-,-\n"),
        ("chats-tavern.jsonl", "false", '"False"'),
    ],
)
def test_another_spelling(name, old, new):
    write_all()
    clean = read(name)
    edit(name, lambda text: text.replace(old, new))
    assert read(name) == clean


@pytest.mark.parametrize("name", ["chats-paired.csv", "chats.jsonl"])
def test_logs_that_were_joined_with_their_byte_order_marks(name):
    write_all()
    chats, _ = read(name)
    edit(name, lambda text: f"\ufeff{text}" * 2)
    assert read(name) == (chats * 2, [])


def test_an_array_named_jsonl_and_tasks_in_another_order():
    write_all()
    prices, questions = read("prices.jsonl"), read("questions.json")
    Path("prices.jsonl").write_text(json.dumps(DOCUMENTS["prices.jsonl"], indent=1))
    write_document("questions.json", dict(reversed(DOCUMENTS["questions.json"].items())))
    assert (read("prices.jsonl"), str(read("questions.json"))) == (prices, str(questions))


@pytest.mark.parametrize(
    ("names", "change", "cause"),
    [
        ("persona.toml persona.yaml chats.json", lambda t: f"```\n{t}```", "the code fence"),
        ("persona.json chats.json prices.jsonl", lambda t: f"// Mine\n{t}", "the comment"),
        ("persona.json chats.json", lambda t: t[:-2] + ",}", "the comma after the last"),
        ("persona.toml persona.yaml", lambda t: t.replace(" ", "\xa0", 2), "no-break spaces"),
        ("prices.jsonl", lambda t: t + "{", "line 5: not valid JSON"),
        ("chats-paired.csv", lambda t: t.replace('please."', "please."), "row 2: a quote is left"),
    ],
)
def test_a_slip_is_named(names, change, cause):
    write_all()
    for name in names.split():
        edit(name, change)
        with pytest.raises(InputError, match=cause):
            read(name)


def test_rows_under_a_merged_id_never_run_together():
    header, *rows = TABLES["chats"]
    rows = [(number if role == "system" else "", role, text) for number, role, text in rows]
    chats, notes = read(write_csv("chats.csv", [header, *rows]))
    assert (chats, len(notes)) == ([CHAT[:1]] * 2, 4)
    assert "row 3 was skipped: it has no conversation id" in notes[0]


def test_more_columns_beside_an_exchange():
    said = [message["content"] for message in CHAT[1:]]
    for header in (("prompt", "response", "text"), ("user", "assistant", "prompt")):
        assert read(write_csv("chats.csv", [header, (*said, "x")])) == ([CHAT[1:]], [])
    for heading in ("message", "prompt"):
        with pytest.raises(InputError, match=f"under 'user' or '{heading}'"):
            read(write_csv("chats.csv", [("user", heading, "response"), ("Kit", *said)]))


def test_a_folder_with_a_workbook_that_is_open_in_excel():
    Path("chats/old.json").mkdir(parents=True)
    write_xlsx("chats/log.xlsm", TABLES["chats"])
    Path("chats/~$log.xlsx").write_bytes(b"\x03Kit\0")
    assert read("chats") == ([CHAT] * 2, [])


def test_a_broken_formula_is_not_read_as_an_empty_cell():
    rows = [("text", "trait", "reversed"), ("I talk.", "E", "no"), ("I hide.", "E", "#REF!")]
    for path in (write_xlsx("inventory.xlsx", rows), write_csv("inventory.csv", rows)):
        with pytest.raises(InputError, match="row 3: '#REF!' under reversed"):
            read(path)
