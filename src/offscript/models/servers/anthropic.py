"""The `anthropic:` back end: the messages format."""

import os
from typing import Any, ClassVar

from offscript.models.calls import Failure, Message, Reply, Request, Tokens, storable
from offscript.models.histories import with_one_system_message
from offscript.models.servers.base import ServerModel
from offscript.models.servers.connection import headers_in
from offscript.models.servers.endings import Ending, ended, ending_of

_TOKEN = "ANTHROPIC_AUTH_TOKEN"


class AnthropicModel(ServerModel):
    provider = "anthropic"
    path = "/v1/messages"
    default_url = provider_url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    usual_key_variable = "ANTHROPIC_API_KEY"
    # Version 2026-10-21 takes no temperature or top_p on any model.
    fixed_headers: ClassVar = {"anthropic-version": "2023-06-01"}
    may_refuse = ("top_p", "temperature")

    def _usual_key_variable(self) -> str:
        has_key, has_token = (os.environ.get(name) for name in (self.usual_key_variable, _TOKEN))
        return _TOKEN if has_token and not has_key else self.usual_key_variable

    def _key_headers(self) -> dict[str, str]:
        """Anthropic and Foundry read a key from x-api-key, and many gateways as a bearer token."""
        bearer = super()._key_headers()
        if not self._key or self.key_variable == _TOKEN:
            return bearer
        is_a_gateway = not (self._is_hosted or ".azure.com" in self.url)
        return {"x-api-key": self._key} | (bearer if is_a_gateway else {})

    def _base_url(self, url: str) -> str:
        return super()._base_url(url).removesuffix("/v1")

    def _headers_from_environment(self) -> dict[str, str]:
        return headers_in("ANTHROPIC_CUSTOM_HEADERS")

    def _body(self, request: Request, messages: list[Message]) -> dict[str, Any]:
        blocks: list[dict[str, Any]] = [
            dict(message) for message in with_one_system_message(messages)
        ]
        system = blocks.pop(0)["content"] if blocks[0]["role"] == "system" else ""
        if "cache" not in self._adapted:
            system = system and _marked(system)
            # The next turn repeats all up to here. What follows may hold a reminder, which moves.
            for latest in [block for block in blocks if block["role"] == "assistant"][-1:]:
                latest["content"] = _marked(latest["content"])
            if (end := request.shared_start) and not system:
                first = blocks[0]["content"]
                blocks[0]["content"] = [
                    *_marked(first[:end]),
                    {"type": "text", "text": first[end:]},
                ]
        body: dict[str, Any] = {
            "model": self.model,
            "messages": blocks,
            "max_tokens": self._token_limit(request),
            **self._sampling(request),
        }
        if system:
            body["system"] = system
        if request.sampling.reasoning_effort and "effort" not in self._adapted:
            body["output_config"] = {"effort": request.sampling.reasoning_effort}
        return body

    def _read(self, payload: Any, request: Request) -> Reply | Failure:
        blocks, usage = payload["content"], payload.get("usage") or {}
        text, reasoning = (
            "".join(block[kind] for block in blocks if block["type"] == kind)
            for kind in ("text", "thinking")
        )
        fresh, stored, cached, written = (
            int(usage.get(f"{part}_tokens") or 0)
            for part in ("input", "cache_creation_input", "cache_read_input", "output")
        )
        read = fresh + stored + cached
        tokens = Tokens(input=read, output=written, cached=cached, cache_written=stored)
        if ending_of(stated := payload.get("stop_reason")) is Ending.FILTERED:
            message = "the model refused"
            return Failure(reason="refusal", message=message, text=storable(text), tokens=tokens)
        return ended(stated, text, reasoning, tokens, request)


def _marked(text: str) -> list[dict[str, Any]]:
    """Returns the text as the end of a prefix to cache. Unmarked, it is billed in full."""
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
