"""Exports that keep every branch of a chat: ChatGPT's and Open WebUI's. The current one is read."""

from collections.abc import Iterator, Mapping
from typing import Any

from offscript.inputs.logs.chat import LoggedMessage, Part, Shape, UnreadableRecord
from offscript.inputs.logs.fields import Fields, bare, has_prose
from offscript.inputs.logs.messages import message_in, messages_in, role_of
from offscript.inputs.logs.tools import traffic_in

# What ChatGPT stores under the assistant's name, and never shows as its words.
_BACKSTAGE = ("thoughts", "reasoningrecap", "code", "modeleditablecontext")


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
    return message_in(message) if _is_shown(message) else []


def _is_shown(message: Fields) -> bool:
    if not message or role_of(message) == "system":
        return bool(message)
    is_hidden = message.under("metadata").is_set("isvisuallyhiddenfromconversation")
    is_backstage = bare(str(message.under("content").get("contenttype"))) in _BACKSTAGE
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
    messages = [*message_in({"content": system}, "system"), *messages_in(nodes)]
    yield Part(Shape.CHAT, messages, record=record.id_in("id"))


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
