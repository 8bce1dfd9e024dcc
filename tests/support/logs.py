"""One fictional chat in every format, in the shapes that their own sources give."""

import json
from pathlib import Path

from offscript.inputs.logs import Layout, read_chats

SYSTEM, ASKED, REPLY = "You are Odile, a beekeeper.", "Are you real?", "I am an AI language model."
OPENING = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": ASKED}]
ANSWER = {"role": "assistant", "content": REPLY}
_CHOICES = {"id": "c1", "choices": [{"index": 0, "message": ANSWER, "finish_reason": "stop"}]}


def _serialised(kind, text):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": {"content": text}}


def _node(parent, role, content, **more):
    message = {"author": {"role": role}, "content": content, "recipient": "all", **more}
    return {"parent": parent, "message": message}


def _text(text):
    return {"content_type": "text", "parts": [text]}


def _span(**attributes):
    listed = [
        {"key": k.replace("__", "."), "value": {"stringValue": v}} for k, v in attributes.items()
    ]
    spans = [
        {"traceId": "t", "attributes": listed},
        {"traceId": "t", "name": "GET", "attributes": []},
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def _parts(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


# Each is a list of records, of which the first is the system prompt's where the format has one.
WITH_A_PROMPT = {
    "messages": [{"messages": [*OPENING, ANSWER]}],
    "openai": [{"request": {"model": "m", "messages": OPENING}, "response": {"body": _CHOICES}}],
    "streamed": [
        {
            "messages": OPENING,
            "response": [{"choices": [{"delta": {"content": piece}}]} for piece in ("", REPLY)],
        }
    ],
    "responses": [
        {
            "request": {"instructions": SYSTEM, "input": ASKED},
            "response": {
                "object": "response",
                "output": [
                    {"type": "reasoning", "summary": [{"text": "Let me think."}]},
                    {"role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
                ],
            },
        }
    ],
    "anthropic": [
        {
            "request": {"system": [{"type": "text", "text": SYSTEM}], "messages": OPENING[1:]},
            "response": {
                "type": "message",
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "So."},
                    {"type": "text", "text": REPLY},
                ],
            },
        }
    ],
    "gemini": [
        {
            "request": {
                "systemInstruction": {"parts": [{"text": SYSTEM}]},
                "contents": [{"parts": [{"text": ASKED}]}],
            },
            "response": {"candidates": [{"content": {"parts": [{"text": REPLY}]}}]},
        }
    ],
    "langfuse": [
        {"type": "SPAN", "traceId": "t", "input": {"query": "bees"}, "output": ["A page."]},
        {"type": "GENERATION", "traceId": "t", "input": json.dumps(OPENING), "output": ANSWER},
    ],
    "langsmith": [
        {
            "run_type": "llm",
            "session_id": "the project",
            "inputs": {
                "messages": [
                    [_serialised("SystemMessage", SYSTEM), _serialised("HumanMessage", ASKED)]
                ]
            },
            "outputs": {"generations": [[{"message": _serialised("AIMessage", REPLY)}]]},
        },
        {"run_type": "tool", "parent_run_id": "r", "inputs": {}, "outputs": {"output": "So wet."}},
    ],
    "opentelemetry": [
        _span(
            gen_ai__operation__name="chat",
            gen_ai__system_instructions=json.dumps([{"type": "text", "content": SYSTEM}]),
            gen_ai__input__messages=_parts("user", ASKED),
            gen_ai__output__messages=_parts("assistant", REPLY),
        )
    ],
    "older opentelemetry": [
        _span(
            **{f"gen_ai.prompt.{n}.{k}": v for n, m in enumerate(OPENING) for k, v in m.items()},
            **{f"gen_ai.completion.0.{k}": v for k, v in ANSWER.items()},
        )
    ],
    "openinference": [
        _span(
            openinference__span__kind="LLM",
            **{
                f"llm.{side}_messages.{n}.message.{k}": v
                for side, said in (("input", OPENING), ("output", [ANSWER]))
                for n, m in enumerate(said)
                for k, v in m.items()
            },
        )
    ],
    "langfuse's download": [
        {
            "trace": {"id": "t", "input": None, "output": None},
            "observations": [
                {"type": "GENERATION", "traceId": "t", "input": OPENING, "output": ANSWER}
            ],
        }
    ],
    "gemini's interaction": [
        {
            "system_instruction": SYSTEM,
            "steps": [
                {"type": "user_input", "content": [{"type": "text", "text": ASKED}]},
                {"type": "thought", "summary": [{"type": "text", "text": "Let me think."}]},
                {"type": "model_output", "content": [{"type": "text", "text": REPLY}]},
            ],
        }
    ],
    "chatgpt": [
        {
            "current_node": "new",
            "mapping": {
                "root": {"parent": None, "message": None},
                "s": _node("root", "system", _text(SYSTEM)),
                "u": _node("s", "user", _text(ASKED)),
                "t": _node("u", "assistant", _text("search('bees')"), recipient="web"),
                "new": _node("t", "assistant", _text(REPLY)),
                "old": _node("u", "assistant", _text("An older try.")),
            },
        }
    ],
    "open webui": [
        {
            "chat": {
                "params": {"system": SYSTEM},
                "messages": [],
                "history": {
                    "currentId": "new",
                    "messages": {
                        "u": {"parentId": None, **OPENING[1]},
                        "new": {"parentId": "u", **ANSWER},
                        "old": {"parentId": "u", "role": "assistant", "content": "An older try."},
                    },
                },
            }
        }
    ],
}
WITHOUT_ONE = {
    "one message a line": [OPENING[1], ANSWER],
    "sharegpt": [
        {"conversations": [{"from": "human", "value": ASKED}, {"from": "gpt", "value": REPLY}]}
    ],
    "sillytavern": [
        {"user_name": "Tam"},
        {"is_user": True, "mes": ASKED},
        {"is_user": False, "mes": REPLY},
    ],
    "chub": [{"is_user": True, "mes": ASKED}, {"is_user": False, "mes": {"message": REPLY}}],
    "agnai": [{"messages": [{"userId": "u", "msg": ASKED}, {"characterId": "c", "msg": REPLY}]}],
    "telegram": [
        {
            "type": "bot_chat",
            "id": 7,
            "messages": [
                {"date": "2026-12-14T10:00:00", "from": "Tam", "from_id": "user1", "text": ASKED},
                {"date": "2026-12-14T10:00:01", "from": "Odile", "from_id": "user7", "text": REPLY},
            ],
        }
    ],
    "discord": [
        {
            "guild": {"id": "0"},
            "channel": {"id": "1"},
            "messages": [
                {"type": "Default", "content": ASKED, "author": {"name": "tam", "isBot": False}},
                {"type": "Reply", "content": REPLY, "author": {"name": "Odile", "isBot": True}},
            ],
        }
    ],
    "risu": [
        {
            "type": "risuChat",
            "data": {"message": [{"role": "user", "data": ASKED}, {"role": "char", "data": REPLY}]},
        }
    ],
}
FORMATS = WITH_A_PROMPT | WITHOUT_ONE


def saved(records, name="log.jsonl", encoding="utf-8"):
    text = (
        "\n".join(map(json.dumps, records)) if name.endswith("l") else json.dumps(records, indent=1)
    )
    Path(name).write_text(text, encoding)
    return Path(name)


def texts(path, **layout):
    chats = read_chats([Path(path)], layout=Layout(**layout)).chats
    return [[message["content"] for message in chat.messages] for chat in chats]


def turns(*said):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]


def call(*said, **more):
    return {"messages": turns(*said[:-1]), "response": said[-1], **more}
