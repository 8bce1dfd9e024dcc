"""The `anthropic:` back end: the messages format."""

from typing import Any, ClassVar

from offscript.models.calls import Failure, Message, Reply, Request, Tokens, finished, storable
from offscript.models.servers.base import ServerModel
from offscript.models.servers.connection import headers_in


class AnthropicModel(ServerModel):
    provider = "anthropic"
    path = "/v1/messages"
    default_url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    # The version, and a bearer token for the key, are what Anthropic's SDK 2.25 sends.
    fixed_headers: ClassVar = {"anthropic-version": "2026-10-21"}

    def _base_url(self, url: str) -> str:
        return super()._base_url(url).removesuffix("/v1")

    def _headers_from_environment(self) -> dict[str, str]:
        return headers_in("ANTHROPIC_CUSTOM_HEADERS")

    def _body(self, request: Request, messages: list[Message]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [each for each in messages if each["role"] != "system"],
            "max_tokens": request.sampling.max_tokens,
            **self._sampling(request),
        }
        if system := [each["content"] for each in messages if each["role"] == "system"]:
            body["system"] = "\n\n".join(system)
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
        tokens = Tokens(input=fresh + stored + cached, output=written, cached=cached)
        ending = payload.get("stop_reason")
        if ending == "refusal":
            message = "the model refused"
            return Failure(reason="refusal", message=message, text=storable(text), tokens=tokens)
        cut = ending in ("max_tokens", "model_context_window_exceeded")
        cut_at = request.sampling.max_tokens if cut else None
        return finished(text, cut_at=cut_at, reasoning=reasoning, tokens=tokens)
