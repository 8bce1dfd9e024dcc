"""From a spec such as `openai:NAME@URL` to a model."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from offscript.errors import InputError
from offscript.models.base import Model
from offscript.models.dispatcher import Dispatcher
from offscript.models.function import FunctionModel, UserCode, load_named

ModelSource = str | Callable[..., Any]
_FORMS = "openai:NAME[@URL], anthropic:NAME[@URL], ollama:NAME[@URL], hf:REPO or py:FILE:FUNCTION"
_API_VERSION = re.compile(r"\?api-version=[\w.-]{1,30}$")  # Azure needs it, and it is no secret.
_LOGIN_OR_QUERY = re.compile(r"://.*[@?#]|@[^@/]*:[^@/]+@(?!https?://)", re.IGNORECASE | re.DOTALL)


def open_model(
    source: ModelSource,
    dispatcher: Dispatcher,
    *,
    version: str | None = None,
    named: UserCode | None = None,
) -> Model:
    """Checks the spec and fingerprints the model. No weights are loaded and no call is made.

    `named` is what a `py:` spec names, if the caller has loaded that already.
    """
    if callable(source):
        model: Model = FunctionModel.of(source, dispatcher, versioned=version is not None)
    else:
        model = _from_spec(source.strip(), dispatcher, version, named)
    if version is not None:
        model.fingerprint += f"#{version}"
        model.can_change_unseen = False
    return model


def _from_spec(
    spec: str,
    dispatcher: Dispatcher,
    version: str | None,
    named: UserCode | None,
) -> Model:
    refuse_secrets(spec)
    kind, _, target = spec.partition(":")
    match kind.lower() if target else None:
        case "hf":
            from offscript.models.local.model import HfModel

            return HfModel.open(spec, target, dispatcher)
        case "py":
            named = named or load_named(spec)
            return FunctionModel.loaded(spec, named, dispatcher, versioned=version is not None)
        case "openai":
            from offscript.models.servers.openai import OpenAIModel

            return OpenAIModel(spec, *_name_and_url(target), dispatcher)
        case "ollama":
            from offscript.models.servers.openai import OllamaModel

            return OllamaModel(spec, *_name_and_url(target), dispatcher)
        case "anthropic":
            from offscript.models.servers.anthropic import AnthropicModel

            return AnthropicModel(spec, *_name_and_url(target), dispatcher)
    if spec == "local":
        raise InputError(f"'local' is a judge, not a model to test. Use {_FORMS}.")
    raise InputError(f"unknown model {spec.split('@')[0]!r}. Use {_FORMS}.")


def refuse_secrets(spec: str) -> None:
    """Raises if a spec holds a login or a query, as specs are shown and stored."""
    if _LOGIN_OR_QUERY.search(_API_VERSION.sub("", spec)):
        raise InputError(
            "a model's URL holds a login or a query other than api-version. Leave it out, put the "
            "key in an environment variable and name that with --api-key-env."
        )


def _name_and_url(target: str) -> tuple[str, str | None]:
    name, *rest = re.split(r"@(?=https?://)", target, maxsplit=1, flags=re.IGNORECASE)
    if not name or "://" in name or re.search(r"@(?:localhost|[\w.-]+:\d+)(?:/|$)|@.*/v1/?$", name):
        raise InputError("a server is named as NAME@URL, such as llama3@http://localhost:8000/v1.")
    if not rest:
        return name, None
    try:
        parts = urlsplit(rest[0])
        usable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"the URL after {name}@ has no valid host and port. Check its spelling.")
    return name, rest[0].rstrip("/")
