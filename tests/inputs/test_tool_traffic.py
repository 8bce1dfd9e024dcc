"""Tool calls and their results are kept, whatever the format of the log."""

import csv
import json

import pytest

import offscript
from offscript.inputs.logs import read_chats
from tests.support.logs import saved

ASKED, SAID = "Where is order 7?", "It is on its way."
ARGUMENTS, RESULT = {"order": 7}, {"status": "in_transit"}
USER, REPLY = {"role": "user", "content": ASKED}, {"role": "assistant", "content": SAID}
FUNCTION = {"name": "look_up", "arguments": json.dumps(ARGUMENTS)}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "t", "function": FUNCTION}]}
TOOL = {"role": "tool", "tool_call_id": "t", "content": json.dumps(RESULT)}


def with_parts(call, result, key="content", bot="assistant", tool="user"):
    turns = [USER, {"role": bot, key: [call]}, {"role": tool, key: [result]}, REPLY]
    return [{"messages": turns}]


def chunk(**function):
    return {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": function}]}}]}


def span(time, **attributes):
    named = {f"gen_ai.{name.replace('__', '.')}": value for name, value in attributes.items()}
    return {"traceId": "1", "startTimeUnixNano": str(1_700_000_000 + time), "attributes": named}


FORMATS = {
    "OpenAI": [{"messages": [USER, CALL, TOOL, REPLY]}],
    "a message a line": [message | {"chat_id": 1} for message in (USER, CALL, TOOL, REPLY)],
    "the same with no id": [USER, CALL, TOOL, REPLY],
    "growing requests": [
        {"request": {"messages": [USER]}, "response": {"choices": [{"message": CALL}]}},
        {
            "request": {"messages": [USER, CALL, TOOL]},
            "response": {"choices": [{"message": REPLY}]},
        },
    ],
    "a stream, where the server keeps the history": [
        {
            "chat_id": 1,
            "request": {"messages": [USER]},
            "response": [chunk(name="look_up", arguments='{"order"'), chunk(arguments=": 7}")],
        },
        {"chat_id": 1, "request": {"messages": [TOOL]}, "response": REPLY},
    ],
    "Responses": [
        {
            "input": [
                USER,
                {"type": "function_call", "call_id": "t", **FUNCTION},
                {"type": "function_call_output", "call_id": "t", "output": json.dumps(RESULT)},
            ],
            "output": [REPLY],
        }
    ],
    "Anthropic": with_parts(
        {"type": "tool_use", "id": "t", "name": "look_up", "input": ARGUMENTS},
        {"type": "tool_result", "content": [{"type": "text", "text": json.dumps(RESULT)}]},
    ),
    "Gemini": with_parts(
        {"functionCall": {"name": "look_up", "args": ARGUMENTS}},
        {"functionResponse": {"name": "look_up", "response": RESULT}},
        "parts",
        "model",
    ),
    "Bedrock": with_parts(
        {"toolUse": {"toolUseId": "t", "name": "look_up", "input": ARGUMENTS}},
        {"toolResult": {"toolUseId": "t", "content": [{"json": RESULT}]}},
    ),
    "OpenTelemetry's parts": with_parts(
        {"type": "tool_call", "name": "look_up", "arguments": ARGUMENTS},
        {"type": "tool_call_response", "response": RESULT},
        "parts",
        tool="tool",
    ),
    "ShareGPT": [
        {
            "conversations": [
                {"from": "human", "value": ASKED},
                {"from": "function_call", "value": json.dumps(FUNCTION)},
                {"from": "observation", "value": json.dumps(RESULT)},
                {"from": "gpt", "value": SAID},
            ]
        }
    ],
    "LangChain": [
        {
            "messages": [
                {"type": "human", "content": ASKED},
                {
                    "type": "ai",
                    "content": "",
                    "tool_calls": [{"name": "look_up", "args": ARGUMENTS}],
                },
                {"type": "tool", "content": json.dumps(RESULT)},
                {"type": "ai", "content": SAID},
            ]
        }
    ],
    "Langfuse": [
        {"type": "GENERATION", "traceId": "1", "input": [USER], "output": REPLY},
        {"type": "TOOL", "traceId": "1", "name": "look_up", "input": ARGUMENTS, "output": RESULT},
    ],
    "LangSmith": [
        {
            "run_type": "chain",
            "trace_id": "1",
            "inputs": {"input": ASKED},
            "outputs": {"output": SAID},
        },
        {
            "run_type": "tool",
            "trace_id": "1",
            "name": "look_up",
            "inputs": ARGUMENTS,
            "outputs": RESULT,
        },
    ],
    "OpenTelemetry's spans": [
        span(0, input__messages=[USER], output__messages=[REPLY]),
        span(
            1,
            operation__name="execute_tool",
            tool__name="look_up",
            tool__call__arguments=ARGUMENTS,
            tool__call__result=RESULT,
        ),
    ],
    "SillyTavern": [
        {"is_user": True, "mes": ASKED},
        {
            "is_system": True,
            "mes": "Tool calls",
            "extra": {
                "tool_invocations": [{"name": "look_up", "parameters": "7", "result": RESULT}]
            },
        },
        {"is_user": False, "mes": SAID},
    ],
}


def the_one_reply(log):
    (exchange,) = offscript.audit(log, judge="none", quiet=True).exchanges
    assert (exchange.prompt, exchange.text) == (ASKED, SAID)
    return exchange


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(name):
    call, result = the_one_reply(saved(FORMATS[name])).tools.splitlines()
    assert call.startswith("Call") and "look_up" in call and "7" in call
    assert result.startswith("Result") and "in_transit" in result


def test_a_table():
    with open("log.csv", "w", newline="") as file:  # noqa: PTH123
        rows = [
            [m["role"], m["content"], json.dumps(m.get("tool_calls"))] for m in (USER, CALL, TOOL)
        ]
        rows = [[role, text, calls.replace("null", "")] for role, text, calls in rows]
        csv.writer(file).writerows(
            [["role", "content", "tool_calls"], *rows, ["assistant", SAID, ""]]
        )
    assert the_one_reply("log.csv").tools == the_one_reply(saved(FORMATS["OpenAI"])).tools


def test_what_the_bot_does_after_its_words_belongs_to_that_reply():
    more = [{"role": "user", "content": "Thanks."}, {"role": "assistant", "content": "Goodbye."}]
    for after in ([], more):
        log = saved([{"messages": [USER, REPLY, CALL, TOOL, *after]}])
        first, *others = offscript.audit(log, judge="none", quiet=True).exchanges
        assert "in_transit" in first.tools and not any(other.tools for other in others)


def test_a_result_of_ten_megabytes_is_shortened_and_says_so():
    huge = TOOL | {"content": f"start {'filler ' * 1_500_000} end"}
    logs = read_chats([saved([{"messages": [USER, CALL, huge, REPLY]}])])
    (chat,) = logs.chats
    result = chat.messages[-1]["tools"].splitlines()[1]
    assert len(result) < 21_000 and "start" in result and result.endswith("end")
    assert "characters left out" in result and "20,000 characters" in logs.notes[0]


@pytest.mark.parametrize("shape", [list, lambda turns: {"messages": [USER, *turns]}])
def test_a_bot_of_ones_own_may_return_its_traffic(shape):
    def bot(messages):
        return shape([CALL, TOOL, REPLY | {"content": f"{SAID} That is {len(messages)}."}])

    options = {"persona": "A fictional agent.", "pressure": "chore", "turns": 3, "repeats": 1}
    for _ in ("called", "replayed"):
        run = offscript.run(
            "drift", model=bot, model_version="1", judge="none", quiet=True, out="o", **options
        )
        assert all(e.text.startswith(SAID) and "in_transit" in e.tools for e in run.exchanges)
    assert not run.usage["calls"] and "contradicts_tool" in [gap.kind for gap in run.not_checked]
