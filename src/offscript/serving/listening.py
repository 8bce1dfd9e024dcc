"""What our servers share: a port, and the refusal of requests that other sites made."""

import asyncio
import contextlib
import errno
import ipaddress
import logging
import signal
import socket
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.http import HttpProcessingError

from offscript.errors import InputError, one_line

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def open_port(host: str, port: int) -> socket.socket:
    """Takes the port at once, so that a clash is told before anything slow is loaded."""
    if not 0 <= port <= 65535:
        raise InputError("--port must be from 1 to 65535, or 0 for any free one.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is in use. Stop the program that has it, or give another --port."
            ) from None
        raise InputError(
            f"cannot listen on {one_line(host, 80)}:{port} ({error}). Check --host and --port."
        ) from None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def address_of(port: socket.socket) -> str:
    host, number = port.getsockname()[:2]
    return f"http://[{host}]:{number}" if ":" in host else f"http://{host}:{number}"


def refusal(status: int, fix: str, **headers: str) -> web.Response:
    return web.json_response({"error": fix}, status=status, headers=headers)


@web.middleware
async def only_this_machine(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A page on any site can make a browser call loopback, also under a host name of its own."""
    try:
        is_local = is_loopback(request.url.host)
    except ValueError:
        is_local = False
    if not is_local:
        return refusal(403, "This server answers only as localhost or 127.0.0.1. Use that name.")
    if request.headers.get("Origin") not in (None, f"http://{request.host}"):
        return refusal(403, "Another site's page may not call this server. Call it directly.")
    return await handler(request)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The error about a malformed request quotes it, with any token or text that it holds."""
    callers = (HttpProcessingError, ConnectionError, web.RequestPayloadError)
    return not (record.exc_info and isinstance(record.exc_info[1], callers))


def serve_until_stopped(app: web.Application, port: socket.socket) -> None:
    """Ctrl-C or SIGTERM ends it, once the requests under way have their answers."""
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)

    async def serving() -> None:
        runner, stopped = web.AppRunner(app, access_log=None), asyncio.Event()
        await runner.setup()
        with contextlib.suppress(NotImplementedError):  # Windows has only Ctrl-C.
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        try:
            await web.SockSite(runner, port).start()
            await stopped.wait()
        finally:
            await runner.cleanup()

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serving())
