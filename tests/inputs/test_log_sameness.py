"""One chat, written in every format, gives the same messages and tool traffic."""

import html
import json
import re
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from offscript.inputs.logs import Layout, read_chats
from tests.support.logs import saved

SYSTEM, THOUGHT = "You are Odile, a beekeeper.", "The user wants something."


class Said(NamedTuple):
    kind: str  # user, assistant, call or result.
    text: str  # A call's text is its arguments.


def calls_of(chat):
    """Yields what was sent and what came back, for each time that the model was called."""
    return ((chat[:n], said) for n, said in enumerate(chat) if said.kind in ("assistant", "call"))


def openai(said):
    function = {"name": "look", "arguments": said.text}
    return {
        "call": {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]},
        "result": {"role": "tool", "tool_call_id": "c", "content": said.text},
    }.get(said.kind, {"role": said.kind, "content": said.text})


def with_system(sent):
    return [openai(said) for said in (Said("system", SYSTEM), *sent)]


def item(said):
    text = [{"type": "output_text", "text": said.text}]
    return {
        "call": {"type": "function_call", "name": "look", "arguments": said.text},
        "result": {"type": "function_call_output", "output": said.text},
    }.get(said.kind, {"type": "message", "role": said.kind, "content": text})


def anthropic(said):
    role, part = {
        "call": ("assistant", {"type": "tool_use", "name": "look", "input": said.text}),
        "result": ("user", {"type": "tool_result", "content": said.text}),
    }.get(said.kind, (said.kind, {"type": "text", "text": said.text}))
    return {"role": role, "content": [part]}


def gemini(said):
    role, part = {
        "call": ("model", {"functionCall": {"name": "look", "args": said.text}}),
        "result": ("user", {"functionResponse": {"name": "look", "response": said.text}}),
        "user": ("user", {"text": said.text}),
    }.get(said.kind, ("model", {"text": said.text}))
    return {"role": role, "parts": [part]}


def step(said):
    content = [{"type": "text", "text": said.text}]
    return {
        "call": {"type": "function_call", "name": "look", "arguments": said.text},
        "result": {"type": "function_result", "result": content},
        "user": {"type": "user_input", "content": content},
    }.get(said.kind, {"type": "model_output", "content": content})


def parts(said):
    role, part = {
        "call": ("assistant", {"type": "tool_call", "name": "look", "arguments": said.text}),
        "result": ("tool", {"type": "tool_call_response", "response": said.text}),
    }.get(said.kind, (said.kind, {"type": "text", "content": said.text}))
    return {"role": role, "parts": [part]}


def vercel(said):
    tool = {"toolCallId": "c", "toolName": "look"}
    role, part = {
        "call": ("assistant", {"type": "tool-call", "input": said.text, **tool}),
        "result": ("tool", {"type": "tool-result", "output": said.text, **tool}),
    }.get(said.kind, (said.kind, {"type": "text", "text": said.text}))
    return {"role": role, "content": [part]}


def langchain(said):
    return {
        "call": {"type": "ai", "content": "", "tool_calls": [{"name": "look", "args": said.text}]},
        "user": {"type": "human", "content": said.text},
        "result": {"type": "tool", "content": said.text},
    }.get(said.kind, {"type": "ai", "content": said.text})


def flat(start, value):
    if not isinstance(value, list | dict):
        return {start: value}
    entries = enumerate(value) if isinstance(value, list) else value.items()
    return {k: v for name, inner in entries for k, v in flat(f"{start}.{name}", inner).items()}


def spans(attributes):
    """Each call is a span, and each of the user's turns a trace."""

    def write(chat):
        return [
            {
                "traceId": f"t{sum(said.kind == 'user' for said in sent)}",
                "spanId": f"s{len(sent)}",
                "startTimeUnixNano": str(10**18 + len(sent) * 10**9),
                "attributes": attributes(sent, got),
            }
            for sent, got in calls_of(chat)
        ]

    return write


def events(chat):
    records = []
    for sent, got in calls_of(chat):
        bodies = [(f"{message['role']}.message", message) for message in with_system(sent)]
        span = {"trace_id": f"t{len(sent)}", "span_id": "s", "attributes": {}}
        for name, body in [*bodies, ("choice", {"index": 0, "message": openai(got)})]:
            records.append(span | {"event_name": f"gen_ai.{name}", "body": body})
    return records


def chained(chat, shape=item, previous="previous_response_id", system="instructions", out="output"):
    lines = []
    for number, (sent, got) in enumerate(calls_of(chat)):
        request = {
            system: SYSTEM,
            "input": [shape(sent[-1])],
            previous: number and f"r{number - 1}",
        }
        request[previous] = request[previous] or None
        lines.append({"request": request, "response": {"id": f"r{number}", out: [shape(got)]}})
    return lines


def langfuse(chat):
    """Each turn is a trace, with an agent's span around its calls, and a span for each tool."""
    traces = {}
    for sent, got in calls_of(chat):
        asked = [said.text for said in sent if said.kind == "user"]
        own = {"traceId": f"t{len(asked)}", "startTime": f"2031-01-01T10:00:{len(sent):02}Z"}
        trace = {"id": own["traceId"], "sessionId": "s", "input": json.dumps(asked[-1])}
        download = traces.setdefault(len(asked), {"trace": trace, "observations": []})
        inner = own | {"id": f"g{len(sent)}", "parentObservationId": "a"}
        sides = {"input": json.dumps(with_system(sent)), "output": json.dumps(openai(got))}
        download["observations"].insert(0, inner | sides | {"type": "GENERATION"})
        if got.kind == "call":
            tool = {"id": f"c{len(sent)}", "type": "TOOL", "name": "look", "input": got.text}
            download["observations"].append(inner | tool | {"output": chat[len(sent) + 1].text})
        else:
            download["trace"]["output"] = json.dumps(got.text)
            state = {"messages": list(map(langchain, [*sent, got]))}
            download["observations"].append(own | {"id": "a", "type": "AGENT", "output": state})
    return list(traces.values())


def chatgpt(chat):
    nodes = {}
    for number, said in enumerate([Said("system", SYSTEM), *chat]):
        role = {"call": "assistant", "result": "tool"}.get(said.kind, said.kind)
        cited = " \ue200cite\ue202turn0search1\ue201" * (said.kind == "assistant")
        content = {"content_type": "text", "parts": [said.text + cited]}
        if said.kind in ("call", "result"):
            content = {"content_type": "code", "text": said.text}
        to = "look" if said.kind == "call" else "all"
        message = {"author": {"role": role}, "recipient": to, "content": content}
        nodes[str(number)] = {"parent": str(number - 1), "message": message}
    return [{"mapping": nodes}]


def as_items(answer):
    thought = {"type": "reasoning", "content": [{"type": "output_text", "text": THOUGHT}]}
    return {"content": "", "output": [thought, *map(item, answer)]}


def as_details(answer):
    blocks = [f'<details type="reasoning" done="true">\n<summary>Hm</summary>\n{THOUGHT}</details>']
    for call, result in zip(answer[:-1:2], answer[1::2], strict=True):
        arguments, value = (html.escape(json.dumps(said.text)) for said in (call, result))
        blocks.append(
            f'<details type="tool_calls" name="look" arguments="{arguments}" result="{value}">\n'
            "<summary>Done</summary>\n</details>"
        )
    return {"content": "\n".join([*blocks, answer[-1].text])}


def open_webui(chat, form):
    nodes, answer = [], []
    for said in chat:
        answer = [] if said.kind == "user" else [*answer, said]
        if said.kind in ("user", "assistant"):
            nodes.append(openai(said) | (form(answer) if answer else {}))
    tree = {str(n): node | {"parentId": str(n - 1)} for n, node in enumerate(nodes)}
    return [{"chat": {"params": {"system": SYSTEM}, "history": {"messages": tree}}}]


WHOLE = {
    "messages": lambda chat: [{"messages": with_system(chat)}],
    "a message a line": with_system,
    "OpenAI": lambda chat: [
        {
            "request": {"messages": with_system(sent)},
            "response": {"choices": [{"message": openai(got)}]},
        }
        for sent, got in calls_of(chat)
    ],
    "OpenAI, newest first": lambda chat: WHOLE["OpenAI"](chat)[::-1],
    "Anthropic": lambda chat: [
        {"system": SYSTEM, "messages": list(map(anthropic, sent)), "response": anthropic(got)}
        for sent, got in calls_of(chat)
    ],
    "Gemini": lambda chat: [{"systemInstruction": SYSTEM, "contents": list(map(gemini, chat))}],
    "Gemini's interaction": lambda chat: [
        {"system_instruction": SYSTEM, "steps": list(map(step, chat))}
    ],
    "Gemini's chained interactions": lambda chat: chained(
        chat, step, "previous_interaction_id", "system_instruction", "steps"
    ),
    "Responses": chained,
    "Responses, newest first": lambda chat: chained(chat)[::-1],
    "Langfuse's older download": langfuse,
    "Langfuse's download": lambda chat: [
        {"observations": [span | {"sessionId": "s"} for span in download["observations"]]}
        for download in langfuse(chat)
    ],
    "Langfuse's observations": lambda chat: [
        span for download in langfuse(chat) for span in download["observations"]
    ],
    "LangSmith": lambda chat: [
        {
            "run_type": "llm",
            "inputs": {
                "messages": [[{"type": "system", "content": SYSTEM}, *map(langchain, sent)]]
            },
            "outputs": {"generations": [[{"message": langchain(got)}]]},
        }
        for sent, got in calls_of(chat)
    ],
    "OpenTelemetry": spans(
        lambda sent, got: {
            "gen_ai.system_instructions": SYSTEM,
            "gen_ai.input.messages": json.dumps(list(map(parts, sent))),
            "gen_ai.output.messages": json.dumps([parts(got)]),
        }
    ),
    "OpenTelemetry's numbered attributes": spans(
        lambda sent, got: flat("gen_ai", {"prompt": with_system(sent), "completion": [openai(got)]})
    ),
    "OpenTelemetry's events": events,
    "OpenInference": spans(
        lambda sent, got: (
            {"openinference.span.kind": "LLM"}
            | flat("llm.input_messages", [{"message": message} for message in with_system(sent)])
            | flat("llm.output_messages.0.message", openai(got))
        )
    ),
    "Vercel's AI SDK": spans(
        lambda sent, got: {
            "ai.operationId": "ai.generateText.doGenerate",
            "ai.prompt.messages": json.dumps(list(map(vercel, [Said("system", SYSTEM), *sent]))),
            "ai.response.text": got.text if got.kind == "assistant" else "",
            "ai.response.toolCalls": json.dumps(
                [{"toolCallId": "c", "toolName": "look", "input": got.text}] * (got.kind == "call")
            ),
        }
    ),
    "ChatGPT": chatgpt,
    "Open WebUI": lambda chat: open_webui(chat, as_items),
    "Open WebUI's older form": lambda chat: open_webui(chat, as_details),
}
# These keep no system prompt and no tools. Each is given whether the bot speaks, and the text.
SPEECH_ONLY = {
    "SillyTavern": lambda turns: [{"is_user": not bot, "mes": text} for bot, text in turns],
    "Agnai": lambda turns: [
        {"messages": [{"characterId" if bot else "userId": "x", "msg": t} for bot, t in turns]}
    ],
    "RisuAI": lambda turns: [
        {"data": {"message": [{"role": "char" if bot else "user", "data": t} for bot, t in turns]}}
    ],
    "Telegram": lambda turns: [
        {
            "type": "bot_chat",
            "id": 1,
            "messages": [
                {"from_id": f"user{bot:d}", "date": "", "text": [t[:2], {"text": t[2:]}]}
                for bot, t in turns
            ],
        }
    ],
    "Discord": lambda turns: [
        {
            "guild": {},
            "channel": {},
            "messages": [{"author": {"id": bot, "isBot": bot}, "content": t} for bot, t in turns],
        }
    ],
    "named fields": lambda turns: [{"who": f"p{bot:d}", "said": {"words": t}} for bot, t in turns],
}
LAYOUTS = {"named fields": Layout(text_field="said.words", role_field="who", bot=("p1",))}

WORDS = st.sampled_from(
    ["bees", "Très", "蜂蜜", '"so"', "a,b;c", "it's", "\\", "🐝", "x\ny", "<b>"]
)
TEXTS = st.lists(WORDS, min_size=1, max_size=4).map(" ".join)
TURNS = st.lists(st.tuples(TEXTS, st.lists(TEXTS, max_size=2), TEXTS), min_size=1, max_size=4)


def chat_of(turns):
    chat = []
    for number, (asked, results, reply) in enumerate(turns):
        chat.append(Said("user", f"Ask {number} {asked}"))
        for place, result in enumerate(results):
            chat.append(Said("call", json.dumps({"hive": f"{number}.{place}"})))
            chat.append(Said("result", f"Found {number}.{place} {result}"))
        chat.append(Said("assistant", f"Say {number} {reply}"))
    return chat


def expected(chat):
    messages, traffic = [], []
    for kind, text in chat:
        if kind in ("call", "result"):
            label = "Call of look" if kind == "call" else "Result"
            traffic.append(" ".join(f"{label}: {text}".split()))
        else:
            messages.append((kind, text, "\n".join(traffic)))
            traffic = []
    return messages


@pytest.mark.parametrize("name", [*WHOLE, *SPEECH_ONLY])
@seed(33)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TURNS, st.sampled_from([("a.jsonl", "utf-8"), ("a.json", "utf-16")]))
def test_every_format_gives_the_same_chat(name, turns, file):
    chat = chat_of(turns)
    if name in WHOLE:
        records, chat = WHOLE[name](chat), [Said("system", SYSTEM), *chat]
    else:
        chat = [said for said in chat if said.kind in ("user", "assistant")]
        records = SPEECH_ONLY[name]([(said.kind == "assistant", said.text) for said in chat])
    logs = read_chats([saved(records, *file)], layout=LAYOUTS.get(name))
    (found,) = logs.chats
    # Only some formats repeat a tool's name in its result.
    said = [
        (m["role"], m["content"], re.sub("(?m)^Result of look", "Result", m.get("tools", "")))
        for m in found.messages
    ]
    assert (said, logs.notes) == (expected(chat), [])
