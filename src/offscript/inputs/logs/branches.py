"""Exports that keep every branch of a chat: ChatGPT's and Open WebUI's. The current one is read."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Any

from offscript.inputs.logs.chat import About, LoggedMessage, Part, Shape, UnreadableRecord
from offscript.inputs.logs.fields import Fields, bare, has_prose, unpacked, unquoted
from offscript.inputs.logs.messages import message_in, role_of
from offscript.inputs.logs.tools import spoken, traffic_in

# What ChatGPT stores under the assistant's name, and never shows as its words.
_BACKSTAGE = ("thoughts", "reasoningrecap", "code", "modeleditablecontext")
# ChatGPT marks citations and widgets within the text, with characters for private use.
_MARKER = re.compile(
    r"( ?)(?:\ue200([^\ue200\ue201]*+)\ue201|【\d+(?::\d+)?†[^【】]*+】)|[\ue203\ue204\ue206]"
)
# Open WebUI used to keep reasoning and tool calls within the text.
_DETAILS = re.compile(
    r'(?s)<details type="(reasoning|tool_calls|code_interpreter)"((?:[^>"]|"[^"]*+")*+)>'
    r"\s*(?:<summary>[^<]*+</summary>)?(.*?)(?:</details>|\Z)"
)


def is_chatgpt(record: Fields) -> bool:
    return isinstance(record.get("mapping"), Mapping)


def read_chatgpt(record: Fields) -> Iterator[Part]:
    nodes = _branch(record["mapping"], record.get("currentnode"), "parent")
    messages = [said for message in map(_message_of, nodes) for said in _said_in(message)]
    yield Part(Shape.CHAT, messages, record=record.id_in("conversationid", "id"))


def _message_of(node: Fields) -> Fields:
    """Returns the node's message. The root has none, and no words either."""
    is_elsewhere = not node.under("message") and has_prose(node)
    return Fields({"role": "assistant", **node}) if is_elsewhere else node.under("message")


def _said_in(message: Fields) -> list[LoggedMessage]:
    if role_of(message) == "assistant" and (tool := message.get("recipient")) not in (None, "all"):
        return traffic_in(
            {"name": tool, "input": message.under("content").first("text", "parts")}, "call"
        )
    if role_of(message) == "tool":  # The user is not shown it, but the bot is.
        result = message.under("content").first("text", "parts", "result")
        parts = result if isinstance(result, list) else [result]
        text = " ".join(part for part in parts if isinstance(part, str))
        return traffic_in({"name": message.under("author").get("name"), "text": text}, "tool")
    found = message_in(message) if _is_shown(message) else []
    return [said._replace(content=_MARKER.sub(_shown_for, said.content).strip()) for said in found]


def _shown_for(marker: re.Match[str]) -> str:
    """Returns the words that a marker stands for. A citation or a widget has none."""
    kind, _, values = (marker[2] or "").partition("\ue202")
    value = values.partition("\ue202")[0]
    if isinstance(entity := unpacked(value), list):  # Its kind comes before its name.
        value = "".join(map(str, entity[1:2]))
    is_text = kind.endswith("entity") or kind in ("url", "link_title")
    return f"{marker[1]}{value}" if is_text else ""


def _is_shown(message: Fields) -> bool:
    if not message or role_of(message) == "system":
        return bool(message)
    is_hidden = message.under("metadata").is_set("isvisuallyhiddenfromconversation")
    is_backstage = bare(str(message.under("content").get("contenttype"))) in _BACKSTAGE
    is_backstage = is_backstage or message.get("channel") == "analysis"
    return message.get("recipient") in (None, "all") and not (is_hidden or is_backstage)


def _chat_in(record: Fields) -> Fields:
    return record.under("chat") or record


def is_open_webui(record: Fields) -> bool:
    tree = _chat_in(record).under("history").get("messages")
    return isinstance(tree, Mapping) and bool(tree)


def read_open_webui(record: Fields) -> Iterator[Part]:
    chat = _chat_in(record)
    history, system = (
        chat.under("history"),
        chat.under("params").get("system") or chat.get("system"),
    )
    nodes = _branch(history["messages"], history.get("currentid"), "parentid")
    messages = message_in({"content": system}, "system")
    messages += (said._replace(about=About(node)) for node in nodes for said in _turn_in(node))
    yield Part(Shape.CHAT, messages, record=record.id_in("id"))


def _turn_in(node: Fields) -> list[LoggedMessage]:
    items = [said for item in node.each("output") for said in message_in(item, "assistant")]
    if any(said.content or said.unread for said in spoken(items)):
        return items
    content = node.get("content")
    if role_of(node) != "assistant" or not isinstance(content, str):
        return message_in(node)
    if not (items or _DETAILS.search(content)):
        return message_in(node)
    found, (before, *rest) = [], _DETAILS.split(content)
    found += message_in({"content": before}, "assistant")
    for start in range(0, len(rest), 4):
        kind, attributes, body, after = rest[start : start + 4]
        if kind != "reasoning" and not items:
            found += traffic_in(_call_in(attributes, body), "toolcall")
        found += message_in({"content": after}, "assistant") if after.strip() else []
    return [*items, *found]


def _call_in(attributes: str, body: str) -> dict[str, Any]:
    call = {"result": body.strip()} if body.strip() else {}
    call |= dict(re.findall(r'\b(name|arguments|result|output)="([^"]*)"', attributes))
    return {name: unquoted(html.unescape(value)) for name, value in call.items()}


def _branch(tree: Mapping[str, Any], current: object, parent: str) -> list[Fields]:
    """Returns the nodes from the root to the current one, which by default is the last leaf."""
    nodes = {name: Fields(node) for name, node in tree.items()}
    parents = {str(node.get(parent)) for node in nodes.values()}
    leaves = [name for name in nodes if name not in parents]
    name = str(current) if str(current) in nodes else "".join(leaves[-1:])
    path: dict[str, Fields] = {}
    while name in nodes and name not in path:
        path[name] = nodes[name]
        name = str(nodes[name].get(parent))
    if nodes and (not path or name in path):
        raise UnreadableRecord("its messages are each other's parents. Export it again")
    return list(reversed(path.values()))
