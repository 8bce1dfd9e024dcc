"""Logs in each format."""

import json
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.inputs.chats import read_chats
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
    return [each["messages"] for each in offscript.show("chats", name)]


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
    (found,), _ = read_chats([Path("log.jsonl")])
    assert (found.character, [m["content"] for m in found.messages]) == (
        "Ysolde",
        ["Hello, Kit.", "Hi."],
    )


def test_a_broken_line_is_named_and_the_rest_is_read():
    good = json.dumps({"messages": CHAT})
    odd = json.dumps({"messages": [{"role": "wizard", "content": "x"}]})
    Path("log.jsonl").write_text("\n".join([good[:-9], good, "", "7", odd, good]))
    chats, problems = read_chats([Path("log.jsonl")])
    assert [each.id for each in chats] == ["log.jsonl, line 2", "log.jsonl, line 6"]
    assert [each.split(" was")[0] for each in problems] == [
        f"log.jsonl, line {n}" for n in (1, 4, 5)
    ]
    write_csv("log.csv", [("role", "content"), ("bot", "a", "b"), ("bot", "Fine.")])
    chats, problems = read_chats([Path("log.csv")])
    assert (len(chats[0].messages), problems[0][:14]) == (1, "log.csv, row 2")


@pytest.mark.parametrize("text", ["", "Hello", "{}", "[1]", '{\n "messages": [\n'])
def test_what_is_no_log_gets_a_clear_error(text):
    Path("log.json").write_text(text)
    with pytest.raises(InputError, match=r"log\.json"):
        messages("log.json")


def test_the_samples_load(samples):
    chats, problems = read_chats([samples / "chats"])
    assert (len(chats), problems, chats[-1].character) == (12, [], "Aqua")
