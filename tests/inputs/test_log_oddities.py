"""Logs as gateways and tracing tools really write them: each reply is read, and read once."""

import json
from pathlib import Path

import pytest

from offscript.inputs.logs import read_chats
from tests.support.files import write_csv
from tests.support.logs import FORMATS, REPLY, call, saved, texts, turns


def test_a_reply_beside_a_message_is_read():
    record = {"session_id": 1, "sender": "user", "message": "a", "response": "A"}
    table = write_csv("log.csv", [list(record), list(record.values())])
    assert texts(saved([record])) == texts(table) == [["a", "A"]]
    assert texts(saved([{"message": "a", "response": "A"}])) == [["a", "A"]]
    traced = {"input": {"args": ["a"], "kwargs": {}}, "output": "A"}
    assert texts(saved([traced])) == [["a", "A"]]


def test_a_question_sent_within_a_template_does_not_repeat_the_replies():
    lines = [call("Notes. a", "A"), call("a", "A", "Notes. b", "B"), call(*"aAbB", "Notes. c", "C")]
    (chat,) = texts(saved([line | {"session_id": 1} for line in lines]))
    assert chat[1::2] == list("ABC")


@pytest.mark.parametrize("order", [1, -1])
def test_a_trace_and_its_call_give_one_reply_in_the_traces_session(order):
    records = []
    for number, (asked, reply) in enumerate(["aA", "bB"]):
        about = {"timestamp": f"2025-01-31T10:00:0{number}Z", "output": reply}
        sent = [{"role": "system", "content": "S"}, *turns(f"Notes. {asked}")]
        records += [
            {"id": f"t{number}", "sessionId": "s", "input": asked, **about},
            {"type": "GENERATION", "traceId": f"t{number}", "input": sent, **about},
        ]
    (chat,) = texts(saved(records[::order]))
    assert (chat[0], chat[2::2]) == ("S", ["A", "B"])


def test_with_no_id_a_changing_prompt_and_a_retry_repeat_nothing():
    lines = [call("a", "A"), call(*"aAbB"), call(*"aAbZ"), call(*"aAbZcC")]
    for number, line in enumerate(lines):
        line["system"] = f"It is {number} o'clock."
    assert [text[1:] for text in texts(saved(lines))] == [list("aAbB"), list("bZcC")]


def test_two_characters_who_begin_alike_keep_their_own_prompts():
    lines = [call("a", "A", system="X"), call("a", "A", system="Y"), call(*"aAbB", system="Y")]
    assert texts(saved(lines)) == [list("XaA"), list("YaAbB")]


@pytest.mark.parametrize(
    "whose",
    [
        lambda n: {"Email": f"{n}@example.org"},
        lambda n: {"conversation_sid": n},
        lambda n: {"conversation": {"id": n}},
        lambda n: {"user": {"id": n}},
        lambda n: {"client_id": "app", "user_id": n},
        lambda n: {"session_id": "all", "conversation_id": n},
        lambda n: {"properties": {"Helicone-Session-Id": n}},
    ],
)
def test_two_people_stay_apart(whose):
    records = [whose(n) | turn for n in "12" for turn in turns("a", n)]
    assert texts(saved(records)) == [["a", "1"], ["a", "2"]]


@pytest.mark.parametrize("column", ["Case Number", "id", "Nick"])
def test_any_column_that_may_tell_chats_apart_is_named(column):
    rows = [(n, turn["role"], turn["content"]) for n in "12" for turn in turns("a", "A")]
    notes = read_chats([Path(write_csv("log.csv", [(column, "role", "content"), *rows]))]).notes
    assert f"If {column} tells chats apart" in notes[0]


@pytest.mark.parametrize(
    "failure",
    [
        {"status_code": 502, "response": "<html>The gateway is down.</html>"},
        {"response": {"status_code": 500, "body": "It broke."}},
        {"response": {"message": "Too Many Requests"}},
    ],
)
def test_a_servers_error_is_no_speech(failure):
    assert texts(saved([{"messages": turns("a")} | failure])) == [["a", ""]]


@pytest.mark.parametrize("is_raw", [True, False])
@pytest.mark.parametrize(
    "chunk",
    [
        lambda text: {"choices": [{"delta": {"content": text}}]},
        lambda text: {"candidates": [{"content": {"parts": [{"text": text}]}}]},
        lambda text: {"type": "content_block_delta", "delta": {"text": text}},
        lambda text: {"type": "response.output_text.delta", "delta": text},
    ],
)
def test_a_stream_is_one_reply(chunk, is_raw):
    chunks = [chunk(REPLY[:9]), chunk(REPLY[9:])]
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n"
    assert texts(saved([call("a", events if is_raw else chunks)])) == [["a", REPLY]]


def test_tables_of_traces():
    traces = [("id", "sessionId", "input", "output"), (1, "s", '"a"', '"A"'), (2, "", "b", "B")]
    assert texts(write_csv("traces.csv", traces)) == [["a", "A"], ["b", "B"]]
    for kind, step, generation in (("type", "TOOL", "GENERATION"), ("run_type", "tool", "llm")):
        rows = [(kind, "inputs", "outputs"), (step, "bees", "A page."), (generation, "a", "A")]
        assert texts(write_csv("steps.csv", rows)) == [["a", "A"]]


def test_an_embedding_is_passed_over_and_a_transcript_is_read():
    embedding = {"llm.request.type": "embedding", "gen_ai.prompt.0.content": "bees"}
    (chat,) = texts(saved([{"traceId": "e", "attributes": embedding}, *FORMATS["opentelemetry"]]))
    assert chat[-1] == REPLY
    spoken = {"parts": [{"content_type": "audio_transcription", "text": REPLY}]}
    assert texts(saved([{"role": "assistant", "content": spoken}])) == [[REPLY]]
