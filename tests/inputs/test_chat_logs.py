"""Logs in each format."""

import json
import tracemalloc
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.inputs import limits, text_streams
from offscript.inputs.logs import read_chats
from tests.support.chats import chat
from tests.support.files import write_csv

CHAT = chat('One, "two".\n\nThree.', "Four.")
NAMES = {"system": "system", "user": "human", "assistant": "gpt"}
TOOLS = [
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "42"},
]
PARTS = [
    m | {"content": [{"type": "image_url"}, {"type": "text", "text": m["content"]}]} for m in CHAT
]


def messages(name):
    return [chat["messages"] for chat in offscript.show("chats", name)]


def read(paths):
    logs = read_chats(paths)
    return logs.chats, logs.notes


def lines(*records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([CHAT, CHAT], indent=1),
        json.dumps({"data": [{"messages": CHAT}] * 2}),
        lines({"messages": [*CHAT[:2], *TOOLS, *CHAT[2:]]}, {"messages": PARTS}),
        lines(*[{"system": CHAT[0]["content"], "messages": CHAT[1:]}] * 2),
        json.dumps(
            [{"conversations": [{"from": NAMES[m["role"]], "value": m["content"]} for m in CHAT]}]
            * 2
        ),
        lines(*CHAT, *CHAT),
        lines(*(m | {"conversation_id": n} for m in CHAT for n in (0, 1))),
    ],
)
def test_json_forms(text):
    Path("log.json").write_text(text, encoding="utf-16")
    assert messages("log.json") == [CHAT, CHAT]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_with_a_row_for_each_message_or_each_exchange(delimiter):
    rows = [(n, m["role"].title(), m["content"]) for n in "ab" for m in CHAT]
    write_csv(
        "log.csv", [["Export"], [], ("Chat ID", "Speaker", "Text"), *rows], delimiter=delimiter
    )
    assert messages("log.csv") == [CHAT, CHAT]
    rows = [("a", CHAT[0]["content"], "Well?", m["content"]) for m in CHAT[2::2]]
    write_csv("log.csv", [("session", "system", "prompt", "response"), *rows], delimiter=delimiter)
    assert messages("log.csv") == [CHAT]


def test_sillytavern():
    Path("log.jsonl").write_text(
        lines(
            {"user_name": "Kit", "character_name": "unused"},
            {"name": "Ysolde", "is_user": False, "mes": "Hello, {{user}}.", "swipes": ["x"]},
            {"name": "System", "is_user": False, "is_system": True, "mes": "Hidden."},
            {"name": "Kit", "is_user": True, "mes": "Hi."},
        )
    )
    (found,), _ = read([Path("log.jsonl")])
    assert (found.character, [m["content"] for m in found.messages]) == (
        "Ysolde",
        ["Hello, Kit.", "Hi."],
    )


def test_a_broken_line_is_named_and_the_rest_is_read():
    good = json.dumps({"messages": CHAT})
    odd = json.dumps({"messages": [{"role": "wizard", "content": "x"}]})
    Path("log.jsonl").write_text("\n".join([good[:-9], good, "", "7", odd, good]))
    chats, problems = read([Path("log.jsonl")])
    assert [chat.id for chat in chats] == ["log.jsonl, line 2", "log.jsonl, line 6"]
    assert [problem.split(" was")[0] for problem in problems] == [
        f"log.jsonl, line {n}" for n in (1, 4, 5)
    ]
    write_csv("log.csv", [("role", "content"), ("bot", "a", "b"), ("bot", "Fine.")])
    chats, problems = read([Path("log.csv")])
    assert ([len(chat.messages) for chat in chats], problems[0][:14]) == ([1], "log.csv, row 2")


@pytest.mark.parametrize("text", ["", "Hello", "{}", "[1]", '{\n "messages": [\n'])
def test_what_is_no_log_gets_a_clear_error(text):
    Path("log.json").write_text(text)
    with pytest.raises(InputError, match=r"log\.json"):
        messages("log.json")


@pytest.mark.parametrize("block", range(20, 44, 2))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_block_may_end_anywhere(monkeypatch, block, encoding):
    monkeypatch.setattr(text_streams, "BLOCK", block)
    said = chat('Très "bien" \\ 😀 ' * 9 + "fin.", "Ça va.")
    chats = [{"cost": -1.5e-07, "messages": said, "ok": True}] * 3
    for data in (chats, {"count": 12345.678, "tags": [1, 22], "data": chats, "more": None}):
        Path("log.json").write_text(json.dumps(data, ensure_ascii=False), encoding=encoding)
        assert messages("log.json") == [said] * 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
def test_the_opening_of_a_log_decides_its_encoding_wherever_it_is_cut(monkeypatch, encoding):
    said = "Le café est fermé, il a dû déménager."
    Path("log.csv").write_text("role,content\n" + f'bot,"{said}"\n' * 50, encoding)
    for sample in range(400, 500, 2):
        monkeypatch.setattr(limits, "ENCODING_SAMPLE_BYTES", sample)
        assert {message["content"] for message in messages("log.csv")[0]} == {said}


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl", "log.json"])
def test_a_log_that_goes_on_in_another_encoding_is_refused(monkeypatch, name):
    said = [{"role": "bot", "content": text} for text in ["Fine."] * 2000 + ["Le café."]]
    texts = {
        "log.csv": "role,content\n" + "".join(f"bot,{message['content']}\n" for message in said),
        "log.jsonl": "\n".join(json.dumps(message, ensure_ascii=False) for message in said),
        "log.json": json.dumps(said, ensure_ascii=False, indent=1),
    }
    Path(name).write_text(texts[name], "cp1252")
    assert messages(name)[0][-1]["content"] == "Le café."
    monkeypatch.setattr(limits, "ENCODING_SAMPLE_BYTES", 200)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        messages(name)


def test_the_limit_is_on_a_line_or_a_chat_and_not_on_the_file(monkeypatch):
    monkeypatch.setattr(limits, "CHAT_CHARACTERS", 500)
    huge = chat("word " * 200)
    Path("log.jsonl").write_text(lines(huge, *[CHAT] * 20, huge))
    chats, problems = read([Path("log.jsonl")])
    assert len(chats) == 20 and len(problems) == 2
    assert "line 22 was skipped: it is over the limit of 500" in problems[1]
    for text in (json.dumps([CHAT, huge], indent=1), lines(*CHAT[1:] * 30)):
        Path("log.json").write_text(text)
        with pytest.raises(InputError, match="over the limit of 500"):
            messages("log.json")


def test_broken_json_is_placed_by_line_and_column(monkeypatch):
    monkeypatch.setattr(text_streams, "BLOCK", 20)
    text = json.dumps([CHAT] * 3, indent=1)[:-30] + '" oops' + " " * 99
    Path("log.json").write_text(text)
    with pytest.raises(json.JSONDecodeError) as whole:
        json.loads(text)
    with pytest.raises(InputError, match=f"line {whole.value.lineno} column {whole.value.colno}"):
        messages("log.json")


@pytest.mark.parametrize("name", ["chats.jsonl", "messages.jsonl", "array.json", "rows.csv"])
def test_a_log_is_not_held_in_memory(monkeypatch, name):
    monkeypatch.setattr(text_streams, "BLOCK", 2**14)
    monkeypatch.setattr(limits, "ENCODING_SAMPLE_BYTES", 2**14)
    said = {"role": "assistant", "content": "Fine words. " * 400}
    interleaved = [said | {"conversation_id": n % 500} for n in range(1000)]
    if name == "rows.csv":
        write_csv(
            name, [list(interleaved[0]), *(list(message.values()) for message in interleaved)]
        )
    else:
        records = interleaved if name == "messages.jsonl" else [[said, said]] * 500
        Path(name).write_text(json.dumps(records) if name == "array.json" else lines(*records))
    tracemalloc.start()
    sizes = [len(chat.messages) for chat in read_chats([Path(name)]).chats]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sizes == [2] * 500 and peak < Path(name).stat().st_size / 3


def test_the_samples_load(samples):
    chats, problems = read([samples / "chats"])
    assert (len(chats), problems, [*chats][-1].character) == (12, [], "Aqua")
