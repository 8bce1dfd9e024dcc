"""A conversation as tokens, for models with a chat template and for base models."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from offscript.models.calls import Message
from offscript.models.histories import ALTERNATED, FOLDED, alternated, system_folded

PLAIN = "has no chat template, so it was prompted with a plain User/Assistant transcript"
# A base model goes on to write the other side of the conversation.
NEXT_TURN = re.compile(r"\n\s*(?:User|Assistant):")


def render(tokenizer: Any, messages: Sequence[Message], *, thinking: bool) -> tuple[str, str]:
    """Returns the prompt, and a note if the conversation had to be reshaped."""
    if not tokenizer.chat_template:
        speakers = {"system": "", "user": "User: ", "assistant": "Assistant: "}
        turns = [speakers[each["role"]] + each["content"] for each in messages]
        return "\n\n".join([*turns, "Assistant:"]), PLAIN
    switches = {} if thinking else {"enable_thinking": False}
    system = [each["content"].strip() for each in messages if each["role"] == "system"]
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
        if all(text.split("\n")[0].strip() in prompt for text in system):
            return prompt, note
    raise problem


def encode(tokenizer: Any, text: str) -> list[int]:
    # A chat template writes its own start token.
    return list(tokenizer(text, add_special_tokens=not tokenizer.chat_template)["input_ids"])
