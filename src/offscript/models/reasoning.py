"""Telling a model's reasoning from its answer, however its family marks that."""

import re

# Tokenizers hold these as special tokens, which decoding would drop.
MARKERS = re.compile(
    r"</?think>|\[/?THINK\]|<\|(?:channel|message|start|end|constrain)\|>|<\|channel>|<channel\|>"
)
_TAG = r"(?:think|thinking|thought|reasoning)"
# A chat template may have opened the tag already, and the token limit may leave it unclosed.
_REASONING = re.compile(
    rf"<{_TAG}>(.*?)(?:</{_TAG}>|\Z)|\A((?:(?!<{_TAG}>).)*?)</{_TAG}>", re.DOTALL | re.IGNORECASE
)
_OTHER_SPELLINGS = {
    r"\[THINK\]|<\|channel>(?:thought)?": "<think>",  # Magistral's and Gemma 4's.
    r"\[/THINK\]|<channel\|>": "</think>",
    # Open WebUI's.
    r"(?is)<details\b[^<>]{0,200}type=.reasoning[^<>]{0,200}>"
    r"(.*?)(?:</details\s*>|\Z)": r"<think>\1</think>",
    # gpt-oss's, from a server that drops special tokens.
    r"(?s)\A\s*analysis(.*?)assistantfinal": r"<think>\1</think>",
}
_CHANNEL = re.compile(
    r"(?s)(?:<\|start\|>[^<]{0,100})?<\|channel\|>(\w*)"
    r"(?:[^<]{0,200}(?:<\|constrain\|>\w*)?<\|message\|>)?"
    r"(.*?)(?:<\|(?:end|return|call)\|>|(?=<\|(?:start|channel)\|>)|\Z)"
)


def without_reasoning(text: str) -> tuple[str, list[str]]:
    """Returns the answer, and each stretch of reasoning that was taken out of it."""
    text = _CHANNEL.sub(_of_a_channel, text)
    text = re.sub(r"<\|start\|>\w*|<\|(?:end|return|message)\|>", "", text)
    for spelling, tag in _OTHER_SPELLINGS.items():
        text = re.sub(spelling, tag, text)
    return _REASONING.sub("", text).strip(), [a or b for a, b in _REASONING.findall(text)]


def _of_a_channel(found: re.Match[str]) -> str:
    """Returns one message of gpt-oss's format, of which only the final channel is speech."""
    return found[2] if found[1] == "final" else f"<think>{found[2]}</think>"
