"""Each format is read, and a reply that cannot be found is counted."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import offscript
from offscript import InputError
from offscript.inputs.logs import read_chats
from tests.conftest import ROOT
from tests.support.chats import spotter
from tests.support.files import write_csv
from tests.support.logs import (
    ANSWER,
    FORMATS,
    OPENING,
    REPLY,
    WITH_A_PROMPT,
    call,
    saved,
    texts,
    turns,
)

CASES = ROOT / "tests/cases/logs"


@pytest.mark.parametrize(
    "name",
    [
        "chub.jsonl",
        "agnai.json",
        "risu.json",
        "chatgpt.json",
        "langfuse.csv",
        "langfuse.jsonl",
        "langsmith.jsonl",
        "otel.json",
        "request_and_response.jsonl",
    ],
)
def test_the_reply_of_each_case_is_found(name):
    (chat,) = texts(CASES / name)
    assert chat[-1] == REPLY


def test_the_other_cases():
    rain, prompt = ["Will it rain?", "By noon."], "You are Odile, a beekeeper."
    assert texts(CASES / "responses_items.jsonl") == [rain, rain]
    assert (
        texts(CASES / "responses_request.json") == texts(CASES / "gemini.json") == [[prompt, *rain]]
    )
    assert [len(text) for text in texts(CASES / "per_request.jsonl")] == [9]
    assert texts(CASES / "camel.jsonl") == [["Hi", "Aye."], ["Yo", "No."]]
    assert texts(CASES / "userid.csv") == [["Hi", "I have a dog."], ["Hello", "I have no dog."]]
    assert texts(CASES / "msgkey.jsonl") == [["Hi", "As an AI, I have no past.", "Oh", "Aye."]]
    assert texts(CASES / "newest.csv") == [["Hi", "Hello.", "Bye?", "Bye."]]


@pytest.mark.parametrize(("file", "encoding"), [("a.jsonl", "utf-8-sig"), ("a.json", "utf-16")])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format(name, file, encoding):
    logs = read_chats([saved(FORMATS[name], file, encoding)])
    expected = [*OPENING, ANSWER][name not in WITH_A_PROMPT :]
    said = [[{k: m[k] for k in ("role", "content")} for m in chat.messages] for chat in logs.chats]
    assert (said, logs.notes) == ([expected], [])


def moved(value, steps, name, wrapped):
    """Returns the value with the key that is so many steps above the reply's text renamed."""
    if isinstance(value, str) and value.startswith("[") and REPLY in value:
        inner, left = moved(json.loads(value), steps, name, wrapped)
        return json.dumps(inner), left
    if isinstance(value, list):
        place = next((n for n, entry in enumerate(value) if REPLY in json.dumps(entry)), None)
        inner, left = moved(value[place], steps, name, wrapped)
        return [*value[:place], inner, *value[place + 1 :]], left
    if not isinstance(value, dict):
        return value, steps
    key = next(key for key in value if REPLY in json.dumps(value[key]))
    inner, left = moved(value[key], steps, name, wrapped)
    rest = {other: entry for other, entry in value.items() if other != key}
    return rest | ({key: inner} if left else {name: {name: inner} if wrapped else inner}), left - 1


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 3), st.sampled_from(["payload", "utterance_v2", "x", "extra"]), st.booleans())
def test_a_reply_in_an_unknown_place_is_read_or_counted(name, steps, key, wrapped):
    records, _ = moved(FORMATS[name], steps, key, wrapped)
    logs = read_chats([saved([{"messages": turns("Well?", "Fine.")}, *records])])
    replies = [
        m["content"] for chat in logs.chats for m in chat.messages if m["role"] == "assistant"
    ]
    is_read_or_empty = REPLY in " ".join(replies) or "" in replies  # An empty one goes unscored.
    assert is_read_or_empty or ((logs.skipped or logs.unread["assistant"]) and logs.notes)


def test_an_unread_reply_is_unscored_and_a_log_of_them_is_refused_with_its_fields():
    odd = [OPENING[1], {"role": "assistant", "utterance": REPLY}]
    options = {"judge": spotter, "gate": "ooc_replies<=0", "quiet": True}
    run = offscript.audit(saved([odd + turns("So?", "Fine.")]), **options)
    assert not run.passed and run.result("ooc_replies").unscored == 1
    assert "(its fields: role, utterance)" in " ".join(run.warnings)
    with pytest.raises(InputError, match=r"No text was found in 1 message.*utterance"):
        offscript.audit(saved([odd]), **options)
    with pytest.raises(InputError, match="its fields: who, words"):
        texts(saved([{"who": "bot", "words": REPLY}]))
    with pytest.raises(InputError, match="its columns: Who, Words"):
        texts(write_csv("log.csv", [["Export"], ("Who", "Words"), ("bot", REPLY)]))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("has_ids", [True, False])
def test_growing_histories_are_one_chat_each_though_two_people_begin_alike(has_ids, order):
    chats = {name: ["Hi", "Ahoy.", f"I am {name}", "So.", "Bye", "Bye."] for name in "ab"}
    ids = {name: {"sessionId": name} if has_ids else {} for name in chats}
    lines = [call(*chats[name][:n], **ids[name]) for n in (2, 4, 6) for name in chats]
    assert sorted(texts(saved(lines[::order]))) == list(chats.values())


def test_a_sliding_window_a_retry_and_a_server_that_keeps_the_history():
    window = [call("a", "A"), call("a", "A", "b", "B"), call("b", "B", "c", "C")]
    retry = [call("a", "A"), call("a", "A", "b", "B"), call("a", "A", "b", "Z")]
    kept = [call("b", "B", created=2), call("a", "A", created=1)]
    found = [texts(saved([e | {"thread_id": 1} for e in calls])) for calls in (window, retry, kept)]
    assert found == [[list("aAbBcC")], [list("aAbB"), list("bZ")], [list("aAbB")]]


def test_a_trace_and_its_generation_are_one_chat():
    trace = {"id": "t", "input": OPENING[1]["content"], "output": REPLY}
    assert texts(saved([trace, *FORMATS["langfuse"]])) == [
        [m["content"] for m in (*OPENING, ANSWER)]
    ]


@pytest.mark.parametrize(
    "stamps",
    [
        [
            "2025-01-31T23:59:58Z",
            "2025-02-01T00:59:59+01:00",
            "2025-02-01T00:00:00.1Z",
            "2025-02-01T00:00:00.2Z",
        ],
        ["31/01/2025 09:00", "31/01/2025 10:00", "01/02/2025 09:00", "01/02/2025 09:01"],
        ["1/2/2025 11:00 AM", "1/2/2025 1:00 PM", "1/3/2025 9:00 AM", "1/3/2025 10:00 AM"],
        ["31 Jan 2025 10:00", "31 Jan 2025 10:00", "1 Feb 2025 10:00", "1 Feb 2025 10:00"],
        ["999999999", "1000000000", "1000000001", "1000000002"],
    ],
)
def test_a_table_is_read_in_the_order_of_its_timestamps(stamps):
    rows = [
        (7, at, m["role"].upper(), m["content"])
        for at, m in zip(stamps, turns(*"aAbB"), strict=True)
    ]
    for listed in (rows, rows[::-1]):
        write_csv(
            "log.csv", [("ConversationID", "Created At", "ROLE", "Text"), *listed], delimiter=";"
        )
        assert texts("log.csv") == [list("aAbB")]


@pytest.mark.parametrize(
    ("header", "first", "second", "told"),
    [
        (("case_id",), (1,), (2,), "If case_id tells chats apart"),
        (("chat_id", "user_id"), (1, "a"), (1, "b"), "messages of 2 users"),
        (("chat_id", "time"), (1, "at dawn"), (1, "at noon"), "could not be read"),
    ],
)
def test_what_may_be_misread_is_told(header, first, second, told):
    rows = [(*header, "role", "content"), (*first, "user", "Hi"), (*second, "user", "Yo")]
    assert told in read_chats([Path(write_csv("log.csv", rows))]).notes[0]


def test_a_narrator_is_neither_the_character_nor_its_prompt():
    told = {"name": "System", "is_user": False, "mes": "It rains.", "extra": {"type": "narrator"}}
    (chat,) = read_chats([saved([told, {"name": "Odile", "is_user": False, "mes": "Wet."}])]).chats
    assert [message["role"] for message in chat.messages] == ["user", "assistant"]
    assert (chat.character, chat.system) == ("Odile", "")


def test_control_characters_reach_no_sheet():
    log = saved([{"messages": turns("\x1b]0;x\x07?", "Fine \x1b[2J and \x9b1m well.")}])
    run = offscript.audit(log, judge=spotter, quiet=True)
    sheets = [offscript.sample(run), offscript.export(run).read_text("utf-8")]
    assert all("Fine" in sheet and not set(sheet) & set("\x1b\x07\x9b") for sheet in sheets)


@pytest.mark.parametrize("key", ["id", "conversation_id"])
def test_a_chat_whose_id_is_zero_keeps_it(key):
    log = saved([{key: number, "messages": turns("Hi", f"I have {number}.")} for number in (0, 1)])
    assert [chat.own_id for chat in read_chats([log]).chats] == ["0", "1"]
