"""JSON over HTTP to one address.

The providers' SDKs are not used: only this one call is needed of them, and each takes as long to
import as all the rest.
"""

import asyncio
import json
import os
import ssl
import urllib.request
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from offscript.models.servers.faults import Fault, Kind, from_status

_CONNECT_SECONDS = 5.0


def headers_in(variable: str) -> dict[str, str]:
    """Returns the headers that an environment variable lists, as "Name: value" on each line."""
    lines = (line.partition(":") for line in os.environ.get(variable, "").splitlines())
    return {name.strip().lower(): value.strip() for name, colon, value in lines if colon}


def _proxy_for(url: str) -> str | None:
    address = urlsplit(url)
    if urllib.request.proxy_bypass(address.netloc):
        return None
    proxies = urllib.request.getproxies()
    return proxies.get(address.scheme) or proxies.get("all")


class Connection:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        import aiohttp  # Slow to import, and not needed by a run that only replays.
        import truststore

        self._url, self._proxy = url, _proxy_for(url)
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
            async with (
                asyncio.timeout(seconds),
                self._session.post(self._url, json=body, proxy=self._proxy) as response,
            ):
                text = await response.text(errors="replace")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault(Kind.UNREACHABLE, str(getattr(error, "os_error", "no answer"))) from None
        except TimeoutError:
            raise Fault(Kind.TIMEOUT, f"no reply within --timeout {seconds:g} s") from None
        except aiohttp.InvalidURL:
            raise Fault(Kind.UNREACHABLE, "its URL, or that of the proxy, is invalid") from None
        except aiohttp.ClientError as error:
            raise Fault(Kind.TRANSIENT, f"the connection dropped: {error}") from None
        try:
            payload = json.loads(text)
        except ValueError as error:
            if response.ok and response.content_type.endswith("json"):
                raise Fault(Kind.TRANSIENT, f"the reply was not JSON: {error}") from None
            payload = text
        if not response.ok:
            raise from_status(response.status, payload, response.headers)
        return payload

    async def close(self) -> None:
        await self._session.close()
