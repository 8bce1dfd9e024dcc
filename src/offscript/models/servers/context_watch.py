"""Noticing a server that silently drops the start of a long prompt."""

from collections import OrderedDict
from collections.abc import Sequence

from offscript.models.calls import Message

DROPPING = (
    "seems to drop part of long prompts: its count of prompt tokens stopped growing with the "
    "text. This would pass for persona drift. Raise the server's context length "
    "(for Ollama, OLLAMA_CONTEXT_LENGTH), and run again with --fresh"
)
_REMEMBERED = 4096
_LONG_PROMPT = 8000  # Characters: about the smallest context that a server is started with.
_MOST_CHARACTERS_A_TOKEN = 8  # Twice what prose has.


class ContextWatch:
    def __init__(self) -> None:
        self._counts: OrderedDict[int, int] = OrderedDict()

    def dropped_text(self, messages: Sequence[Message], prompt_tokens: int) -> bool:
        if not prompt_tokens:
            return False
        chain, earlier = 0, 0
        for message in messages:
            earlier = self._counts.get(chain, earlier)
            chain = hash((chain, message["role"], message["content"]))
        self._counts[chain] = prompt_tokens
        if len(self._counts) > _REMEMBERED:
            self._counts.popitem(last=False)
        characters = sum(len(message["content"]) for message in messages)
        too_few = characters > max(_LONG_PROMPT, prompt_tokens * _MOST_CHARACTERS_A_TOKEN)
        return too_few or prompt_tokens <= earlier
