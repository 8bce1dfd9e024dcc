"""What every model behind HTTP shares: time-outs, retries, and adapting to the server's errors."""

import os
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import urlsplit

from offscript.errors import InputError, Stopped, one_line
from offscript.inputs.logins import split_login
from offscript.models.base import Model
from offscript.models.calls import Failure, Message, Reason, Reply, Request, Tokens, timed, too_long
from offscript.models.dispatcher import Dispatcher
from offscript.models.histories import alternated, system_folded
from offscript.models.secrets import redacted
from offscript.models.servers.connection import Connection, origin
from offscript.models.servers.context_watch import DROPPING, ContextWatch
from offscript.models.servers.costs import list_price
from offscript.models.servers.faults import (
    ADAPTATIONS,
    SHOULD_RETRY,
    ServerError,
    ServerErrorKind,
    adaptation,
    from_status,
)
from offscript.models.servers.pacing import AdaptiveLimit, asked_wait, backoff

LONGEST_ASKED_WAIT = 300.0
_ROOM_TO_THINK = 4096  # Tokens.
_TIMEOUTS_A_CALL = 3  # A request that timed out may still be billed.
_REASONS: dict[ServerErrorKind, Reason] = {
    ServerErrorKind.OVERFLOW: "context_overflow",
    ServerErrorKind.FILTERED: "refusal",
    ServerErrorKind.REJECTED: "rejected",
    ServerErrorKind.TRUNCATED: "truncated",
    ServerErrorKind.TIMEOUT: "timeout",
}


class ServerModel(Model):
    provider: ClassVar[str]
    path: ClassVar[str]
    default_url: ClassVar[str]
    provider_url: ClassVar[str]  # Where the provider itself serves its models.
    url_variable: ClassVar[str]
    usual_key_variable: ClassVar[str]
    fixed_headers: ClassVar[Mapping[str, str]] = {}
    may_refuse: ClassVar[Sequence[str]] = ()  # Settings, in words that we do not know.

    def __init__(
        self,
        spec: str,
        model: str,
        url: str | None,
        dispatcher: Dispatcher,
    ) -> None:
        self.name, self.model, self._dispatcher = spec, model, dispatcher
        usual_url, login = split_login(os.environ.get(self.url_variable) or self.default_url)
        address, mark, query = (url or usual_url).partition("?")
        usual_url = usual_url.partition("?")[0]
        self.url, self._query = self._base_url(address), mark + query
        self._is_at_usual_url = _is_same_url(self.url, self._base_url(usual_url))
        self._is_hosted = _is_same_url(self.url, self.provider_url)
        self._login = login if self._is_at_usual_url else None
        self.can_change_unseen = not self._is_hosted
        self.fingerprint = f"{self.provider}:{model}@{self.url}"
        # The provider's key is not for any other server that speaks its format.
        is_trusted = self._is_hosted or self._is_at_usual_url
        self.use_key(self._usual_key_variable() if is_trusted else None, named=False)
        self.key_flag = "--api-key-env"  # The flag that names a key for its role.
        self._adapted: set[str] = set()
        self._pace = AdaptiveLimit(dispatcher.concurrency)
        self._context = ContextWatch()
        self._reached = False
        self._last_answer = 0.0
        self._connection: Connection | None = None

    @abstractmethod
    def _headers_from_environment(self) -> dict[str, str]:
        """Returns the headers that the provider's own SDK would take from the environment."""

    @abstractmethod
    def _body(self, request: Request, messages: list[Message]) -> dict[str, Any]: ...

    @abstractmethod
    def _read(self, payload: Any, request: Request) -> Reply | Failure: ...

    def _usual_key_variable(self) -> str:
        return self.usual_key_variable

    def _key_headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self._key or 'none'}"}

    def use_key(self, variable: str | None, *, named: bool = True) -> None:
        """Sends the key in this variable of the environment, or with None, no key."""
        self.key_variable, self._key_named = variable, named
        self._key = os.environ.get(variable, "").strip() if variable else ""

    def _base_url(self, url: str) -> str:
        return url.rstrip("/").removesuffix(self.path)

    def _token_limit(self, request: Request) -> int:
        has_room = request.limit_is_ours and "thinking" in self._adapted
        return request.sampling.max_tokens + _ROOM_TO_THINK * has_room

    def _sampling(self, request: Request) -> dict[str, Any]:
        """Always sent, as each server has defaults of its own."""
        wanted = {"temperature": request.sampling.temperature, "top_p": request.sampling.top_p}
        return {name: value for name, value in wanted.items() if name not in self._adapted}

    def preflight(self) -> None:
        if self.key_variable and not self._key and (self._is_hosted or self._key_named):
            raise InputError(f"{self.name} needs a key. Set {self.key_variable}.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(
                f"{self.key_variable} holds a character that cannot be part of a key. Set the "
                "variable again."
            )

    async def close(self) -> None:
        if self._connection is not None:
            await self._connection.close()

    def price(self, tokens: Tokens, calls: int) -> float | None:
        return list_price(tokens, calls, model=self.model, url=self.url, provider=self.provider)

    async def complete(self, request: Request) -> Reply | Failure:
        async with self._dispatcher.slots:
            had_room = "thinking" in self._adapted
            outcome = await self._with_retries(request)
            if request.limit_is_ours and not had_room and _went_to_thinking(outcome, request):
                self._adapted.add("thinking")
                again = await self._with_retries(request)
                return replace(again, tokens=again.tokens + outcome.tokens)
            return outcome

    async def _with_retries(self, request: Request) -> Reply | Failure:
        started, failures, timeouts = time.monotonic(), 0, 0
        left_out: list[str] = []  # On trial, for an error that names no setting.
        fault: ServerError | None = None
        while True:
            async with self._pace.slot():
                if fault is not None and self._has_gone_silent(fault, started):
                    return self._failure(fault)
                self._dispatcher.spend()
                body, notes = self._shaped(request, left_out)
                try:
                    sent = time.monotonic()
                    outcome = self._answered(await self._post(body), request, notes)
                except ServerError as raised:
                    fault = raised
                else:
                    self._adapted.update(left_out)
                    return timed(outcome, sent)
                if change := adaptation(fault, body):
                    # Sent again only if that changes it, which bounds this loop.
                    self._adapted.add(change)
                    if self._shaped(request, left_out)[0] != body:
                        continue
                if setting := self._setting_to_try_without(fault, body):
                    left_out.append(setting)
                    continue
                failures, timeouts = (
                    failures + 1,
                    timeouts + (fault.kind is ServerErrorKind.TIMEOUT),
                )
                self._raise_if_fatal(fault, failures)
                if fault.headers.get(SHOULD_RETRY) == "false" or fault.kind not in (
                    ServerErrorKind.TRANSIENT,
                    ServerErrorKind.TIMEOUT,
                    ServerErrorKind.UNREACHABLE,
                ):
                    return self._failure(fault)
                self._pace.failed()
            if failures > self._dispatcher.retries or timeouts >= _TIMEOUTS_A_CALL:
                return self._failure(fault)
            await self._dispatcher.pause(max(backoff(failures), asked_wait(fault.headers)))

    def _setting_to_try_without(self, fault: ServerError, sent: Mapping[str, Any]) -> str | None:
        """Only until the settings are known to pass, so that other errors cost no more calls."""
        if fault.kind is not ServerErrorKind.REJECTED:
            return None
        doubted = (name for name in self.may_refuse if name in sent)
        return next(
            (name for name in doubted if not self._last_answer or name in self._adapted), None
        )

    def _has_gone_silent(self, fault: ServerError, started: float) -> bool:
        """Returns True if the server has answered nothing for several time-outs.

        With one slot left, each waiting call would otherwise sit out its time-outs in turn.
        """
        quiet = time.monotonic() - max(started, self._last_answer)
        patience = _TIMEOUTS_A_CALL * (self._dispatcher.timeout + 2)
        return fault.kind is ServerErrorKind.TIMEOUT and quiet > patience

    def _shaped(
        self, request: Request, left_out: Sequence[str]
    ) -> tuple[dict[str, Any], list[str]]:
        messages = list(request.messages)
        if "alternate" in self._adapted:
            messages = alternated(messages)
        if "fold_system" in self._adapted:
            messages = system_folded(messages)
        notes = [note for name, note in ADAPTATIONS.items() if name in (*self._adapted, *left_out)]
        body = self._body(request, messages)
        return {name: value for name, value in body.items() if name not in left_out}, notes

    async def _post(self, body: dict[str, Any]) -> Any:
        if self._connection is None:
            private = self._key_headers()
            if self._login and not self._key_named:
                private["authorization"] = f"Basic {self._login.token}"
            if self._is_at_usual_url:  # They were set for that server, and may be secret.
                private |= self._headers_from_environment()
            self._connection = Connection(
                self.url + self.path + self._query, self.fixed_headers, private
            )
        try:
            payload = await self._connection.post(body, self._dispatcher.timeout)
        except ServerError as fault:
            self._reached = self._reached or fault.status is not None
            raise
        self._reached = True
        return payload

    def _answered(self, payload: Any, request: Request, notes: list[str]) -> Reply | Failure:
        if isinstance(payload, dict) and payload.get("error"):
            # Gateways report an upstream error under status 200.
            code = payload["error"].get("code") if isinstance(payload["error"], dict) else None
            raise from_status(code if isinstance(code, int) else 502, payload, {})
        try:
            outcome = self._read(payload, request)
        except (LookupError, TypeError, AttributeError, ValueError):
            kind = (
                ServerErrorKind.TRANSIENT
                if self._last_answer or isinstance(payload, dict)
                else ServerErrorKind.NOT_FOUND
            )
            raise ServerError(kind, f"not a chat reply: {str(payload)[:200]}") from None
        if isinstance(outcome, Failure):  # A refusal's text has not been through `finished`.
            outcome = too_long(outcome.text, outcome.tokens) or outcome
        self._pace.succeeded()
        self._last_answer = time.monotonic()
        if self._context.dropped_text(request.messages, outcome.tokens.input):
            notes.append(DROPPING)
        return replace(outcome, notes=(*notes, *outcome.notes))

    def _said(self, fault: ServerError) -> str:
        status = f"HTTP {fault.status}: " if fault.status else ""
        return status + one_line(redacted(fault.message, self._key), 300)

    def _failure(self, fault: ServerError) -> Failure:
        return Failure(reason=_REASONS.get(fault.kind, "unavailable"), message=self._said(fault))

    def _raise_if_fatal(self, fault: ServerError, failures: int) -> None:
        """Stops the run for what would happen to every other call too."""
        said = self._said(fault)
        if fault.kind is ServerErrorKind.QUOTA:
            raise Stopped(
                f"{self.name} is out of quota or credit ({said}). Add credit to the account, and "
                "run the command again."
            )
        if fault.kind is ServerErrorKind.PROXY:
            variable = f"{urlsplit(self.url).scheme.upper()}_PROXY"
            raise InputError(f"could not reach {self.name} ({said}). Check {variable}.")
        if fault.kind is ServerErrorKind.KEY and self.key_variable is None:
            raise InputError(
                f"{self.name} wants a key, and was sent none ({said}). Put its key in an "
                f"environment variable, and name that with {self.key_flag}."
            )
        if fault.kind is ServerErrorKind.KEY:
            raise InputError(f"{self.name} refused the key ({said}). Check {self.key_variable}.")
        if fault.kind is ServerErrorKind.NOT_FOUND:
            raise InputError(f"{self.name} was not found ({said}). {self._where_to_look()}")
        if fault.kind is ServerErrorKind.RESPONSES_ONLY:
            raise InputError(
                f"{self.name} does not answer chat completions ({said}). OpenAI's -pro and -codex "
                "models answer only on the Responses API, which offscript does not call. Name "
                "another model, or call it from a py: function."
            )
        if fault.kind is ServerErrorKind.SETTING:
            raise InputError(f"{self.name} refused a setting ({said}). Give a value in its range.")
        last_try = failures > min(1, self._dispatcher.retries)
        if fault.kind is ServerErrorKind.UNREACHABLE and not self._reached and last_try:
            raise InputError(
                f"could not connect to {self.name} ({said}). Start the server, or check the URL."
            )
        if (wait := asked_wait(fault.headers)) > LONGEST_ASKED_WAIT:
            raise Stopped(f"{self.name} asks us to wait {wait / 60:.0f} minutes ({said}).")

    def _where_to_look(self) -> str:
        return "Check the model's name and the URL."


def _went_to_thinking(outcome: Reply | Failure, request: Request) -> bool:
    """Hidden thinking shows as a cut reply with fewer letters than the limit has tokens."""
    if isinstance(outcome, Failure):
        return outcome.reason == "truncated"
    is_short = len(outcome.text.encode()) < request.sampling.max_tokens <= outcome.tokens.output
    return outcome.cut and (is_short or bool(outcome.reasoning))


def _is_same_url(one: str, other: str) -> bool:
    try:
        return origin(one) == origin(other) and urlsplit(one).path == urlsplit(other).path
    except ValueError:  # The first call says that it is invalid.
        return one == other
