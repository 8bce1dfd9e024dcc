"""The guard over HTTP, for bots in any language."""

import hmac
import os
from collections.abc import Callable
from typing import Any

from aiohttp import web
from pydantic import ValidationError

from offscript.api.guard import Guard
from offscript.errors import InputError, one_line
from offscript.inputs.masking import Mask, secrets_of
from offscript.runs.masked import masked
from offscript.serving import listening
from offscript.serving.guard_shapes import MOST_BYTES, Break, Check, Gap, Ruling, openapi
from offscript.serving.listening import Handler, refusal

TOKEN = "OFFSCRIPT_TOKEN"
_SHORTEST_TOKEN = 16
_EXAMPLE = 'Send {"messages": [{"role": "user", "content": "..."}], "reply": "..."}.'


def serve(
    persona: str, *, host: str, port: int, ready: Callable[[str], None], **options: Any
) -> None:
    """Runs until it is stopped. `ready` gets the address once the judge is loaded."""
    token = os.environ.get(TOKEN, "").strip()
    if not token and not listening.is_loopback(host):
        raise InputError(
            f"other machines could reach {one_line(host, 80)!r}, so it needs a token. Set {TOKEN} "
            f"to {_SHORTEST_TOKEN} random characters or more."
        )
    if token and (len(token) < _SHORTEST_TOKEN or not token.isascii()):
        raise InputError(f"set {TOKEN} to {_SHORTEST_TOKEN} random ASCII characters or more.")
    with listening.open_port(host, port) as opened, Guard(persona, **options) as guard:
        app = guard_app(guard, token)
        ready(listening.address_of(opened))
        listening.serve_until_stopped(app, opened)


def guard_app(guard: Guard, token: str = "") -> web.Application:
    # A caller may well log what it gets.
    mask = Mask(secrets_of(guard.persona) if guard.persona else [])
    gaps = [Gap.model_validate(gap) for gap in guard.not_checked]

    async def check(request: web.Request) -> web.Response:
        if token and not _bears(request, token):
            fix = f"Send the value of {TOKEN} in the header Authorization: Bearer TOKEN."
            return refusal(401, fix, **{"WWW-Authenticate": "Bearer"})
        if (request.content_length or 0) > MOST_BYTES:
            raise web.HTTPRequestEntityTooLarge(MOST_BYTES, request.content_length or 0)
        asked = Check.model_validate_json(await request.read())
        ruling = await guard.acheck(asked.messages, asked.reply)
        answer = Ruling(
            ok=ruling.ok,
            verdict=ruling.verdict,
            findings=list(map(Break.model_validate, ruling.findings)),
            doubts=list(map(Break.model_validate, ruling.doubts)),
            unscored=ruling.unscored,
            problems=ruling.problems,
            not_checked=gaps,
        ).model_dump(mode="json")
        return web.json_response(masked(answer, mask) | {"verdict": ruling.verdict})

    async def health(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def described(_: web.Request) -> web.Response:
        return web.json_response(openapi(needs_token=bool(token)))

    # With a token, it may stand behind any name or proxy.
    steps = [_saying_the_fix] if token else [listening.only_this_machine, _saying_the_fix]
    app = web.Application(middlewares=steps, client_max_size=MOST_BYTES)
    app.router.add_post("/v1/check", check)
    app.router.add_get("/health", health)
    app.router.add_get("/openapi.json", described)
    return app


def _bears(request: web.Request, token: str) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    is_same = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
    return is_same and scheme.lower() == "bearer"


@web.middleware
async def _saying_the_fix(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        field = one_line(first["loc"][0], 80) if first["loc"] else "The body"
        return refusal(400, f"{field}: {first['msg']}. {_EXAMPLE}")
    except InputError as error:
        return refusal(400, str(error))
    except web.RequestPayloadError:
        return refusal(400, "The body does not match its Content-Encoding. Send it as plain JSON.")
    except web.HTTPRequestEntityTooLarge:
        return refusal(413, f"The body is over {MOST_BYTES:,} bytes. Leave out the oldest turns.")
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else {}
        fix = "Use POST /v1/check, GET /health or GET /openapi.json."
        return refusal(error.status, fix, **allowed)
