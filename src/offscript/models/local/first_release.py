"""The calls that the first release may have got wrong. Its stored replies to them do not replay."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

from offscript.models.calls import Request
from offscript.models.reasoning import MARKERS

# It misread their state, a window that is in the mask alone, or gpt-oss's channels.
_LAYOUTS = ("mamba", "mamba2", "falcon_mamba", "qwen2_moe", "phimoe", "phi3", "gpt_oss")


class FirstRelease:
    """Tells from a model's settings files, so that a run which only replays loads no weights."""

    def __init__(self, read_file: Callable[[str], str]) -> None:
        self._read_file = read_file

    def erred(self, request: Request | None) -> bool:
        if self._misread_the_layout:
            return True
        if request is None or request.options:
            return self._chose_within_reasoning
        return bool(request.sampling.reasoning_effort) or self._miswrote_replies

    @cached_property
    def _misread_the_layout(self) -> bool:
        whole = self._settings("config.json")
        for config in (whole, whole.get("text_config") or {}):
            rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
            switches = "longrope" in (rope.get("rope_type"), rope.get("type"))
            if switches or config.get("model_type") in _LAYOUTS:
                return True
        return False

    @cached_property
    def _miswrote_replies(self) -> bool:
        """It applied no repetition penalty, and dropped the special tokens around reasoning."""
        generation = self._settings("generation_config.json") or self._settings("config.json")
        if (generation.get("repetition_penalty") or 1) != 1:
            return True
        listed = self._settings("tokenizer_config.json").get("added_tokens_decoder") or {}
        added = listed.values() or self._settings("tokenizer.json").get("added_tokens", ())
        return any(token.get("special") and MARKERS.fullmatch(token["content"]) for token in added)

    @cached_property
    def _chose_within_reasoning(self) -> bool:
        """It read a choice inside the reasoning that a template opens and cannot turn off."""
        in_settings = self._settings("tokenizer_config.json").get("chat_template")
        template = self._read_file("chat_template.jinja") or str(in_settings)
        at_the_end = template.rpartition("add_generation_prompt")[2]
        return bool(MARKERS.search(at_the_end)) and "enable_thinking" not in template

    def _settings(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self._read_file(name)))
        except (ValueError, TypeError):
            return {}
