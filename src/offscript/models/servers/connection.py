"""JSON over HTTP to one address.

The providers' SDKs are not used: only this one call is needed of them, and each takes as long to
import as all the rest.
"""

import asyncio
import functools
import json
import os
import ssl
import urllib.request
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from offscript.inputs.logins import Login, split_login
from offscript.models.servers.faults import ServerError, ServerErrorKind, from_status

if TYPE_CHECKING:
    from aiohttp import ClientResponse

_CONNECT_SECONDS = 5.0
_USUAL_PORTS = {"http": 80, "https": 443}
_REDIRECTS, _MOST_REDIRECTS = (301, 302, 303, 307, 308), 10
_PROXY_WANTS_LOGIN = 407


def headers_in(variable: str) -> dict[str, str]:
    """Returns the headers that an environment variable lists, as "Name: value" on each line."""
    lines = (line.partition(":") for line in os.environ.get(variable, "").splitlines())
    return {name.strip().lower(): value.strip() for name, colon, value in lines if colon}


def origin(url: str) -> tuple[str, str | None, int | None]:
    """Returns the scheme, the host and the port, which together say whose server it is."""
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _USUAL_PORTS.get(parts.scheme)


def _proxy_for(url: str) -> tuple[str | None, Login | None]:
    """Returns the proxy's URL apart from its login, as aiohttp's errors quote that URL."""
    address = urlsplit(url)
    proxies = urllib.request.getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(address.netloc):
        return None, None
    proxy, login = split_login(proxy)
    return proxy if "://" in proxy else f"http://{proxy}", login


class Connection:
    """The `private` headers go to this URL's server alone, wherever that redirects."""

    def __init__(self, url: str, headers: Mapping[str, str], private: Mapping[str, str]) -> None:
        import aiohttp  # Slow to import, and not needed by a run that only replays.
        import truststore

        self._url, self._private = url, private
        self._proxy_for = functools.lru_cache(_proxy_for)  # It reads the whole environment.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,  # The dispatcher limits the calls in flight.
                ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            ),
            headers={"accept": "application/json", "user-agent": "offscript", **headers},
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        )

    async def post(self, body: Mapping[str, Any], seconds: float) -> Any:
        """Returns the reply's JSON, or its text if it claims to be none. Raises a `Fault`."""
        import aiohttp

        try:
            async with asyncio.timeout(seconds):
                return await self._follow_redirects(body)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise ServerError(
                ServerErrorKind.UNREACHABLE, str(getattr(error, "os_error", "no answer"))
            ) from None
        except TimeoutError:
            raise ServerError(
                ServerErrorKind.TIMEOUT, f"no reply within --timeout {seconds:g} s"
            ) from None
        except (ValueError, aiohttp.NonHttpUrlClientError):
            raise ServerError(
                ServerErrorKind.UNREACHABLE, "its URL, or that of the proxy, is invalid"
            ) from None
        except aiohttp.ClientError as error:
            raise ServerError(
                ServerErrorKind.TRANSIENT, f"the connection dropped: {error}"
            ) from None

    async def _follow_redirects(self, body: Mapping[str, Any] | None) -> Any:
        """aiohttp would follow them too, but it keeps back no header other than Authorization."""
        url, has_left = self._url, False
        for _ in range(_MOST_REDIRECTS):
            response, text = await self._send(url, body, {} if has_left else self._private)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                break
            url = urljoin(url, response.headers["location"])
            has_left = has_left or origin(url) != origin(self._url)
            body = body if response.status in (307, 308) else None
        else:
            raise ServerError(
                ServerErrorKind.NOT_FOUND, "it redirects without end", response.status
            )
        if has_left and response.status in (401, 403):
            problem = (
                f"it redirects to {url.partition('?')[0]}, and keys are never sent on after a "
                "redirect"
            )
            raise ServerError(ServerErrorKind.NOT_FOUND, problem, response.status)
        return _payload(response, text)

    async def _send(
        self, url: str, body: Mapping[str, Any] | None, headers: Mapping[str, str]
    ) -> tuple["ClientResponse", str]:
        import aiohttp

        proxy, login = self._proxy_for(url)
        for_proxy = {"proxy-authorization": f"Basic {login.token}"} if login else {}
        # The proxy reads a plain request itself. Within a tunnel, the server would see the login.
        is_tunnelled = urlsplit(url).scheme == "https"
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers=headers if is_tunnelled else {**headers, **for_proxy},
                proxy=proxy,
                proxy_headers=for_proxy if is_tunnelled else None,
                allow_redirects=False,
            ) as response:
                if response.status != _PROXY_WANTS_LOGIN:
                    return response, await response.text(errors="replace")
        except aiohttp.ClientHttpProxyError as error:
            if error.status != _PROXY_WANTS_LOGIN:
                problem = f"the proxy {proxy} answered {error.status}"
                raise ServerError(ServerErrorKind.UNREACHABLE, problem) from None
        except aiohttp.ClientProxyConnectionError:
            raise ServerError(
                ServerErrorKind.UNREACHABLE, f"the proxy {proxy} does not answer"
            ) from None
        problem = "refused the login" if login else "wants a login"
        named = f"the proxy {proxy}" if proxy else "a proxy"
        raise ServerError(ServerErrorKind.PROXY, f"{named} {problem}", _PROXY_WANTS_LOGIN)

    async def close(self) -> None:
        await self._session.close()


def _payload(response: "ClientResponse", text: str) -> Any:
    try:
        payload = json.loads(text)
    except ValueError as error:
        if response.ok and response.content_type.endswith("json"):
            raise ServerError(
                ServerErrorKind.TRANSIENT, f"the reply was not JSON: {error}"
            ) from None
        payload = text
    if not response.ok:
        raise from_status(response.status, payload, response.headers)
    return payload
