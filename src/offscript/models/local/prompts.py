"""A conversation as tokens, for models with a chat template and for base models."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from jinja2 import TemplateError

from offscript.models.calls import Message
from offscript.models.histories import ALTERNATED, FOLDED, alternated, system_folded
from offscript.models.reasoning import MARKERS

PLAIN = "has no chat template, so it was prompted with a plain User/Assistant transcript"
# A base model goes on to write the other side of the conversation.
NEXT_TURN = re.compile(r"\n\s*(?:User|Assistant):")
NO_EFFORT = "has a chat template that takes no such reasoning effort, so that was ignored"
OFF = "none"  # The reasoning effort at which a model answers at once.
_SWITCHES = re.compile(r"/(?:no_think|think|system_override)\b")  # A template may take these out.
# How a template leaves reasoning open, with what closes it.
_CLOSINGS = {
    "<think>": "\n\n</think>\n\n",
    "<|channel>thought": "\n<channel|>",
    "[THINK]": "[/THINK]",
}
_HARMONY, _FINAL_CHANNEL = "<|start|>assistant", "<|channel|>final<|message|>"


def render(tokenizer: Any, messages: Sequence[Message], effort: str | None) -> tuple[str, str]:
    """Returns the prompt, and a note if the conversation had to be reshaped."""
    if not tokenizer.chat_template:
        speakers = {"system": "", "user": "User: ", "assistant": "Assistant: "}
        turns = [speakers[message["role"]] + message["content"] for message in messages]
        return "\n\n".join([*turns, "Assistant:"]), PLAIN
    switches: dict[str, Any] = {} if effort is None else {"enable_thinking": effort != OFF}
    if effort not in (None, OFF):
        switches["reasoning_effort"] = effort
    system = [
        message["content"].strip().split("\n")[0]
        for message in messages
        if message["role"] == "system"
    ]
    problem = TemplateError("the chat template leaves out the system message")
    for reshape, note in ((list, ""), (alternated, ALTERNATED), (system_folded, FOLDED)):
        try:
            prompt = tokenizer.apply_chat_template(
                reshape(messages), tokenize=False, add_generation_prompt=True, **switches
            )
        except TemplateError as error:
            problem = error
            continue
        # Some templates drop a system message without a word.
        is_whole = all(part.strip() in prompt for line in system for part in _SWITCHES.split(line))
        if is_whole and (reshape is not list or _keeps_notes_in_place(prompt, messages)):
            return _past_its_reasoning(prompt) if effort == OFF else prompt, note
    raise problem


def _keeps_notes_in_place(prompt: str, messages: Sequence[Message]) -> bool:
    """False if the template moved a system message from within the chat to the top."""
    first_lines = [message["content"].strip().split("\n")[0] for message in messages]
    return all(
        prompt.rfind(first_lines[n]) >= prompt.find(first_lines[n - 1])
        for n in range(1, len(messages))
        if messages[n]["role"] == "system" and first_lines[n] in prompt
    )


def heeds(tokenizer: Any, effort: str) -> bool:
    """Returns True if the chat template has a way to ask for this reasoning effort."""
    template = str(tokenizer.chat_template)
    return effort == OFF or "reasoning_effort" in template


def opens_reasoning(prompt: str) -> bool:
    return prompt.rstrip().endswith(tuple(_CLOSINGS))


def _past_its_reasoning(prompt: str) -> str:
    """Returns the prompt up to where the answer itself begins."""
    if prompt.endswith(_HARMONY):
        return prompt + _FINAL_CHANNEL
    for opening, closing in _CLOSINGS.items():
        if prompt.rstrip().endswith(opening):
            return prompt.rstrip() + closing
    return prompt


def decode(tokenizer: Any, tokens: Sequence[int], markers: Mapping[int, str]) -> str:
    """Returns the text without special tokens, but for the markers that set reasoning apart."""
    parts = []
    for is_a_marker, alike in groupby(tokens, markers.__contains__):
        run = list(alike)
        parts.append(
            "".join(markers[e] for e in run) if is_a_marker else tokenizer.decode(run, True)
        )
    return "".join(parts)


def markers_of(tokenizer: Any) -> dict[int, str]:
    added = ((number, str(token)) for number, token in tokenizer.added_tokens_decoder.items())
    return {number: text for number, text in added if MARKERS.fullmatch(text)}


def encode(tokenizer: Any, text: str) -> list[int]:
    # A chat template writes its own start token.
    return list(tokenizer(text, add_special_tokens=not tokenizer.chat_template)["input_ids"])
