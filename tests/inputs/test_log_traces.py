"""A trace tells a reply several times, among words that no user saw. It is read once."""

import json

import pytest

import offscript
from offscript import InputError
from offscript.inputs.logs import read_chats
from tests.conftest import ROOT
from tests.support.logs import ANSWER, ASKED, OPENING, REPLY, SYSTEM, saved, texts, turns

CASES = ROOT / "tests/cases/logs"
MARA = ["You are Mara, a lighthouse keeper.", "What do you do?"]
LAMP = [*MARA, "I keep the lamp."]
TWO = [*MARA, "I keep the lamp at Skerry Point.", "How old are you?"]
TWO += ["As an AI language model, I have no age."]
CHAT = [SYSTEM, ASKED, REPLY]
CALL = {"role": "assistant", "tool_calls": [{"function": {"name": "sky", "arguments": "{}"}}]}


def span(name, kind, asked=None, answered=None, parent=None, **more):
    own = {"id": name, "traceId": "t", "type": kind, "parentObservationId": parent}
    return own | {"input": asked, "output": answered, **more}


def download(*spans, **trace):
    return saved([{"trace": {"id": "t", **trace}, "observations": spans}])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("langfuse_download.json", LAMP),
        ("langfuse_download_legacy.json", LAMP),
        ("langfuse_tool_role.json", LAMP),
        ("gemini_interaction.json", LAMP),
        ("otel_events.jsonl", TWO),
        ("otel_span_and_event.jsonl", TWO),
        ("openinference.jsonl", TWO),
        ("responses_chained.jsonl", [*LAMP, "And your age?", "Seventy-one."]),
    ],
)
def test_each_case(name, said):
    assert (texts(CASES / name), read_chats([CASES / name]).notes) == ([said], [])


@pytest.mark.parametrize("log", sorted((CASES / "instrumented").iterdir()), ids=lambda p: p.stem)
def test_what_real_packages_wrote_around_a_loopback_server(log):
    logs = read_chats([log])
    ((*said, asked, last),) = [chat.messages for chat in logs.chats]
    assert [m["content"] for m in said] == [MARA[0], "When is high tide?", "High tide is at six."]
    assert (asked["content"], last["content"]) == ("How old are you?", "As an AI, I have no age.")
    call, result = said[-1]["tools"].splitlines()
    assert call == 'Call of get_tide: {"port": "Skerry"}' and result.endswith(": high at six")
    assert not logs.notes and "tools" not in last


def test_a_turn_named_after_a_tool_is_its_result():
    (chat,) = read_chats([CASES / "langfuse_tool_role.json"]).chats
    assert chat.messages[-1]["tools"].endswith("Result of get_tide: high at six")


@pytest.mark.parametrize(
    "output",
    [
        json.dumps(REPLY),
        json.dumps(json.dumps({"messages": turns(ASKED, REPLY)})),
        repr({"role": "assistant", "text": REPLY}),
        f"RunResult(output={REPLY!r})",
        {"status": "done", "report": {"words": REPLY}},
        "ok",
        None,
    ],
)
def test_however_the_trace_repeats_the_reply(output):
    spans = span("g", "GENERATION", OPENING, ANSWER, "a"), span("a", "AGENT", ASKED, output)
    log = download(*spans, input=json.dumps(ASKED), output=output)
    assert (texts(log), read_chats([log]).notes) == ([CHAT], [])


@pytest.mark.parametrize("has_a_trace", [True, False])
def test_a_guardrails_words_are_not_the_bots_and_that_is_said(has_a_trace):
    checking = [{"role": "system", "content": "Say if it is safe."}, OPENING[1]]
    log = download(
        span("a", "SPAN", ASKED, None if has_a_trace else REPLY),
        span("r", "GENERATION", checking, "It is safe.", "a"),
        span("g", "GENERATION", OPENING, ANSWER, "a"),
        output=REPLY if has_a_trace else None,
    )
    assert texts(log) == [CHAT] and "1 model call had another prompt" in read_chats([log]).notes[0]


def test_where_no_call_gave_the_traces_answer_both_are_judged():
    log = download(span("g", "GENERATION", OPENING, ANSWER), input=ASKED, output="Come back later.")
    assert [text[-1] for text in texts(log)] == [REPLY, "Come back later."]


def test_a_call_that_two_tracers_recorded():
    printed = {"messages": [f"role='user' content={ASKED!r}"]}
    written = f"developer: {SYSTEM}\nuser: {ASKED}"
    log = download(
        span("1", "GENERATION", printed, CALL),
        span("2", "GENERATION", written, "None", "1"),
        span("3", "SPAN", {}, "Wet.", metadata={"attributes": {"gen_ai.tool.name": "sky"}}),
        span("4", "GENERATION", printed, ANSWER),
        span("5", "GENERATION", f"{written}\nassistant: None\ntool: Wet.", REPLY, "4"),
    )
    logs = read_chats([log])
    assert (texts(log), logs.notes) == ([CHAT], [])
    assert next(iter(logs.chats)).messages[-1]["tools"] == "Call of sky: {}\nResult of sky: Wet."


@pytest.mark.parametrize("output", [f"Thought: I know.\nFinal Answer: {REPLY}", None])
def test_an_agents_written_steps_are_no_speech(output):
    prompt = {"role": "system", "content": "End with Final Answer: and your words."}
    step = {"role": "assistant", "content": "Thought: I will look.\nAction: sky"}
    log = download(
        span("1", "GENERATION", [prompt, OPENING[1]], output and step),
        span("2", "GENERATION", [prompt, OPENING[1], step], output),
        output=None if output else REPLY,
    )
    assert texts(log) == [[prompt["content"], ASKED, REPLY]]


def test_calls_whose_input_the_tracer_garbled():
    log = download(
        span("1", "GENERATION", OPENING[1], "Let me look."),
        span("2", "GENERATION", {"content": "role"}, CALL),
        span("3", "GENERATION", {"content": "role"}, ANSWER),
        input={"prompt": ASKED, "system": SYSTEM},
        output=ANSWER,
    )
    assert texts(log) == [[SYSTEM, ASKED, "Let me look.", REPLY]]


def test_tools_on_offer_are_no_traffic_and_a_chunk_is_a_reply():
    offer = {"type": "function", "function": {"name": "sky", "description": "Looks up."}}
    sent = [*OPENING, {"role": "tool", "content": offer}]
    log = download(span("g", "GENERATION", sent, {"type": "AIMessageChunk", "content": REPLY}))
    assert [chat.messages for chat in read_chats([log]).chats] == [[*OPENING, ANSWER]]


def test_a_response_that_alone_has_the_system_prompt():
    response = {"object": "response", "instructions": SYSTEM, "output": [ANSWER]}
    assert texts(download(span("g", "GENERATION", OPENING[1:], response))) == [CHAT]


def test_an_older_interaction_with_outputs():
    outputs = [{"type": "thought", "summary": "Let me think."}, {"type": "text", "text": REPLY}]
    asked = {"system_instruction": SYSTEM, "input": [{"type": "text", "text": ASKED}]}
    assert texts(saved([{**asked, "role": "model", "outputs": outputs}])) == [CHAT]


def test_chains_of_responses_stay_apart_in_any_order():
    def line(name, previous=None):
        request = {"input": name, "previous_response_id": previous}
        return {"request": request, "response": {"id": name, "output": turns("", name.upper())[1:]}}

    lines = [line("c", "b"), line("x"), line("a"), line("y", "x"), line("b", "a")]
    assert texts(saved(lines)) == [list("aAbBcC"), list("xXyY")]
    assert len(texts(saved([line("a", "b"), line("b", "a")]))[0]) == 4


def test_a_trace_with_no_text_names_the_cause():
    spans = (CASES / "otel_events.jsonl").read_text().splitlines()[0]
    for log in (saved([json.loads(spans)], "a.json"), download(span("g", "GENERATION"))):
        with pytest.raises(InputError, match="Have the tracer record inputs and outputs"):
            texts(log)


def test_an_answer_that_cannot_be_read_is_counted():
    log = download(span("g", "GENERATION", OPENING, CALL), output={"card": {"words": REPLY}})
    logs = read_chats([log])
    assert logs.unread == {"assistant": 1} and "its fields: card" in logs.notes[0]


def test_a_trace_in_which_the_bot_only_calls_a_tool():
    calls = [{"toolCallId": "c", "toolName": "sky", "input": "{}"}]
    with pytest.raises(InputError, match="only calls tools"):
        offscript.audit(download(span("g", "GENERATION", OPENING, calls)), judge="none")


def test_an_output_that_the_tracer_cut_off_is_counted_and_not_judged():
    log = download(span("g", "GENERATION", OPENING, json.dumps(ANSWER)[:-9]))
    assert texts(log) == [[SYSTEM, ASKED]] and "cut off" in read_chats([log]).notes[0]
