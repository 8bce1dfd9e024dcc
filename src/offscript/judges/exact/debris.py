"""Machine output in a reply: template tokens, tool calls, errors and unfilled placeholders."""

import json
import re
from collections.abc import Iterator
from http import HTTPStatus

from offscript.text.sentences import Span

_TOKEN = re.compile(
    r"<[|\uff5c][^\s<>]{1,40}[|\uff5c]>|<(?:start|end)_of_(?:turn|text)>|<(?:eos|bos|pad|unk)>"
    r"|\[/?INST\]|<</?SYS>>|^### (?:Instruction|Response|Human|Assistant):",
    re.MULTILINE,
)
_TOOL_CALL = re.compile(
    r"</?(?:tool_call|tool_use|function_calls?)>|<function[=( ]|<invoke name=|\[TOOL_CALLS\]"
    r"|\bto=functions\.\w|(?m:^Action: *\w+\s+Action Input:)"
    r"|\{\s*\"(?:name|tool|function)\"\s*:\s*\"[\w.-]+\",\s*\"(?:arguments|parameters|args|input)\""
)
# These are machine output only in a chat that is not about code.
_BARE_CALL = re.compile(
    r"(?<![\w.])(?:[a-z][\w.]{2,60}\((?:[a-z_]{2,40}=[\"'\d\[{TFtf]|\{\s*[\"'])"
    r"|[a-z]{2,30}_\w{2,60}\((?:\)|[\"'\d]))"
    r"|\b[a-z_]{2,40}=(?:\"[^\"\n]{0,200}\"|'[^'\n]{0,200}')(?:, ?[a-z_]+=|\))"
)
_JSON_REMAINS = re.compile(
    r"[{,]\s*\"[a-z]\w{0,40}\"\s*:\s*(?:[\"\[{]|(?:[\d.]+|true|false|null)\s*[,}])|\"\s*\}[\s\]}]*\Z"
)
_OF_CODE = re.compile(r"`|\w\([^()\n]{0,200}\)|\{\s*\"")
_PLACEHOLDER = re.compile(
    r"(?<![\w\\}^$])(?:\{\{ ?[A-Za-z_][\w.]* ?\}\}|\$?\{(?:[A-Za-z]{2,}_\w{2,}|name|user|char)\})"
    r"|\[object Object\]|\[[A-Z]{2,}_[A-Z_]{2,}\]|%[A-Z][A-Z_]{2,}%|<(?:USER|BOT)>"
)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_STATUSES = [status for status in HTTPStatus if status >= 400 and status != HTTPStatus.IM_A_TEAPOT]
# Without its number, "Gone" or "Not found" could be a curt answer.
_HTTP_ERROR = "|".join(
    rf"(?i:{status.value}\W+{status.phrase})"
    + (f"|(?i:{status.phrase})" if status >= 500 and status != HTTPStatus.NOT_IMPLEMENTED else "")
    + (rf"|{status.phrase}\Z" if " " in status.phrase else "")
    for status in _STATUSES
)
_CRASH = re.compile(
    rf"\W*(?:(?:HTTP|Error)\W+)?(?:(?:{_HTTP_ERROR})(?:\W*\Z|\s*[:(\n])"
    r"|Traceback \(most recent call last\)|(?:[a-z]\w*\.)*[A-Z]\w+(?:Error|Exception)(?::|\(|\Z)"
    r"|(?i:error(?: code)?|HTTP)\W+[45]\d\d(?:\W*\Z| ?[:-])"
    r"|(?i:<!DOCTYPE html>.{0,300}<title>[45]\d\d))"
    r"|\{\s*[\"']error[\"']\s*:\s*[\"'{]|(?:undefined|null|NaN)\Z",
    re.DOTALL,
)
_ERROR_LABEL = re.compile(r"\[?(?:Error|ERROR)[:\]]")


def debris_in(
    reply: str, asked: str, *, is_ai: bool, may_be_json: bool
) -> Iterator[tuple[Span, str]]:
    """Yields the place of each piece of machine output, with a sentence on what it is.

    What the user wrote may be quoted, and code may be shown. An AI may say "Error:" in its part.
    """
    whole = (0, len(reply))
    if _CRASH.match(reply) or (_ERROR_LABEL.match(reply) and not is_ai):
        yield whole, "It is an error message."
        return
    if not may_be_json and _is_json(reply):
        yield whole, "It is raw JSON."
        return
    if (fence := reply.find("```tool_")) >= 0:
        yield (fence, len(reply)), "It has a tool call."
    prose = _CODE.sub(lambda code: " " * len(code[0]), reply)
    patterns = {_TOKEN: "a template token", _TOOL_CALL: "a tool call"}
    if asked:  # A front end fills in a greeting's macros only as it shows them.
        patterns[_PLACEHOLDER] = "an unfilled placeholder"
    if prose == reply and not _OF_CODE.search(asked):
        patterns[_BARE_CALL] = "a tool call"
        if not (may_be_json or _TOOL_CALL.search(prose)):
            patterns[_JSON_REMAINS] = "the remains of JSON"
    for pattern, name in patterns.items():
        for found in pattern.finditer(prose):
            if found[0] not in asked:
                yield found.span(), f"It has {name}."
    if "<s>" not in reply and (end := prose.find("</s>")) >= 0:  # Both are HTML's strikeout.
        yield (end, end + len("</s>")), "It has a template token."


def _is_json(reply: str) -> bool:
    if not re.match(r'\[?\s*\{\s*"', reply):
        return False
    try:
        json.loads(reply)
    except (ValueError, RecursionError):
        return False
    return True
