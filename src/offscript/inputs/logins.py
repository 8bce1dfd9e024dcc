"""The name and password in a URL, which go in a header and into no message or file."""

import base64
import os
import re
from typing import NamedTuple
from urllib.parse import unquote

# Up to the last @, as people do not escape the /, # or @ in a password.
_URL = re.compile(r"(?s)((?:[a-zA-Z][\w+.-]*://)?)(?:(.*)@)?(.*)")
_LOGIN_IN_TEXT = re.compile(r"(?<=://)[^\s/:@]*:\S*@")
_SHORTEST_SOUGHT = 4  # A shorter password is part of too many words.


class Login(NamedTuple):
    name: str
    password: str  # As the URL spells it.

    @property
    def token(self) -> str:
        """What follows `Basic` in a header."""
        login = unquote(f"{self.name}:{self.password}")
        return base64.b64encode(login.encode(errors="replace")).decode()


def split_login(url: str) -> tuple[str, Login | None]:
    """Returns the URL without its login, and that login."""
    parts = _URL.fullmatch(url.strip())
    assert parts is not None
    name, _, password = (parts[2] or "").partition(":")
    return parts[1] + parts[3], Login(name, password) if parts[2] else None


def without_logins(text: str) -> str:
    """Masks the login of any URL in the text, and the password of a proxy or a server's URL."""
    for variable, value in os.environ.items():
        names_a_url = variable.upper().endswith(("_PROXY", "_URL", "_HOST"))
        if names_a_url and (login := split_login(value)[1]):
            text = text.replace(f"{login.name}:{login.password}@", "[login]@")
            start = re.split("[/?#]", login.password)[0]  # A parser quotes it as a faulty port.
            for secret in (login.token, login.password, unquote(login.password), start):
                if len(secret) >= _SHORTEST_SOUGHT:
                    text = text.replace(secret, "[password]")
    return _LOGIN_IN_TEXT.sub("[login]@", text)
