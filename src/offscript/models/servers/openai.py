"""The `openai:` and `ollama:` back ends: the chat completions format."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from offscript.models.calls import Failure, Message, Reply, Request, Tokens, storable
from offscript.models.chosen_option import is_bare
from offscript.models.histories import with_late_notes_in_user_turns
from offscript.models.servers.base import ServerModel
from offscript.models.servers.connection import headers_in
from offscript.models.servers.endings import Ending, ended, ending_of
from offscript.models.servers.faults import from_status

_TOP_LOGPROBS = 20
_NO_LOGPROBS = "gave no log-probabilities, or too few, so its choices were read from its text"


class OpenAIModel(ServerModel):
    provider = "openai"
    path = "/chat/completions"
    default_url = provider_url = "https://api.openai.com/v1"
    url_variable = "OPENAI_BASE_URL"
    usual_key_variable = "OPENAI_API_KEY"

    def _headers_from_environment(self) -> dict[str, str]:
        variables = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
        account = {
            name: os.environ[variable]
            for name, variable in variables.items()
            if variable in os.environ
        }
        return account | headers_in("OPENAI_CUSTOM_HEADERS")

    def _key_headers(self) -> dict[str, str]:
        """Azure reads a key from api-key. Others have paths like its own, and want the usual."""
        may_be_azure = self._key and re.search(r"/openai/(?:deployments/|v1$)", self.url)
        return super()._key_headers() | ({"api-key": self._key} if may_be_azure else {})

    def _body(self, request: Request, messages: list[Message]) -> dict[str, Any]:
        # max_tokens comes first, because Ollama silently ignores the newer name.
        limit = "max_completion_tokens" if "max_tokens" in self._adapted else "max_tokens"
        if self.url != OpenAIModel.provider_url:
            messages = with_late_notes_in_user_turns(messages)
        body = {"model": self.model, "messages": messages, limit: self._token_limit(request)}
        body |= self._sampling(request)
        if "seed" not in self._adapted:
            body["seed"] = request.seed
        if request.sampling.reasoning_effort and "effort" not in self._adapted:
            body["reasoning_effort"] = request.sampling.reasoning_effort
        if self._wants_odds(request):
            body |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        return body

    def _read(self, payload: Any, request: Request) -> Reply | Failure:
        choice, usage = payload["choices"][0], payload.get("usage") or {}
        stated = choice.get("finish_reason")
        if choice.get("error") or ending_of(stated) is Ending.FAILED:
            raise from_status(502, choice.get("error") or f"the generation ended with {stated}", {})
        is_filtered = ending_of(stated) is Ending.FILTERED
        message = (choice.get("message") or {}) if is_filtered else choice["message"]
        details = usage.get("prompt_tokens_details") or {}
        read, written = (int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens"))
        tokens = Tokens(
            input=read,
            # Gemini bills reasoning, but counts it only in the total.
            output=max(written, int(usage.get("total_tokens") or 0) - read),
            cached=int(details.get("cached_tokens") or 0),
            cache_written=int(details.get("cache_write_tokens") or 0),
        )
        if isinstance(price := usage.get("cost"), int | float) and not usage.get("is_byok"):
            tokens = replace(tokens, priced=1, nanodollars=round(price * 1e9))
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        if message.get("refusal") or is_filtered:
            said = storable(str(message.get("refusal") or text))
            cause = "the model refused" if message.get("refusal") else "a content filter stopped it"
            return Failure(reason="refusal", message=cause, text=said, tokens=tokens)
        reasoning = message.get("reasoning") or message.get("reasoning_content") or ""
        outcome = ended(stated, text, str(reasoning), tokens, request)
        if isinstance(outcome, Failure) or not self._wants_odds(request):
            return outcome
        steps = (choice.get("logprobs") or {}).get("content") or []
        # A cap below the number of options would give the ones left out a false zero.
        if not steps or len(steps[0].get("top_logprobs") or []) < len(request.options):
            return replace(outcome, notes=(*outcome.notes, _NO_LOGPROBS))
        # After reasoning or prose, the first token is not the answer.
        if outcome.reasoning or not is_bare(text, request.options):
            return outcome
        return replace(outcome, odds=_odds(steps, request.options))

    def _wants_odds(self, request: Request) -> bool:
        return bool(request.options) and not request.reasoned and "logprobs" not in self._adapted

    def _where_to_look(self) -> str:
        return "Check the model's name, and the URL: most end in /v1."


def _odds(steps: list[Any], options: Mapping[str, str]) -> dict[str, float] | None:
    """Returns each option's probability at the answer's first token, if that token tells them
    apart.
    """

    def begun_by(token: str) -> list[str]:
        word = token.strip(" \n*\"'([▁Ġ").casefold()
        return [label for label in options if word and label.casefold().startswith(word)]

    step = next((step for step in steps if any(map(str.isalnum, step["token"]))), None)
    if step is None or len(begun_by(step["token"])) != 1:
        return None
    odds = dict.fromkeys(options, 0.0)
    for alternative in step.get("top_logprobs") or []:
        labels = begun_by(alternative["token"])
        if len(labels) > 1:
            return None
        if labels and alternative["logprob"] is not None:
            odds[labels[0]] += math.exp(min(0.0, alternative["logprob"]))
    return odds


def ollama_url(given: str) -> str:
    """Returns the URL that Ollama's own client reads from OLLAMA_HOST."""
    text = given.strip().strip("\"'")
    scheme, has_scheme, rest = text.rpartition("://")
    if text == "ollama.com":
        scheme, has_scheme = "https", "://"
    address, slash, path = rest.partition("/")
    found = re.fullmatch(r"(\[.*\]|[^:]*):([^:]*)", address)
    host, port = (found[1], found[2]) if found else (address, "")
    if not (port.isascii() and port.isdigit() and int(port) <= 65535):
        port = "" if has_scheme else "11434"  # With a scheme, it is that scheme's usual port.
    # The server may listen on every address, but a client must name one.
    host = host.strip("[]")
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "localhost"}.get(host, host)
    host = f"[{host}]" if ":" in host else host
    return f"{scheme or 'http'}://{host}{':' if port else ''}{port}{slash}{path}"


class OllamaModel(OpenAIModel):
    provider = "ollama"
    default_url = "http://localhost:11434/v1"
    provider_url = "https://ollama.com/v1"
    url_variable = "OLLAMA_HOST"
    usual_key_variable = "OLLAMA_API_KEY"

    def _base_url(self, url: str) -> str:
        url = super()._base_url(ollama_url(url))
        return url if url.endswith("/v1") else f"{url}/v1"

    def _headers_from_environment(self) -> dict[str, str]:
        return {}

    def _where_to_look(self) -> str:
        return f"Check the name, or run: ollama pull {self.model}"
