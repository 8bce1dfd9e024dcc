"""Which key goes to which server."""

import re

from offscript.api.options import Options
from offscript.errors import InputError, flag_of
from offscript.models.servers.base import ServerModel

_OPTIONS = {
    "agent": "api_key_env",
    "judge": "judge_api_key_env",
    "writer": "writer_api_key_env",
    "partner": "partner_api_key_env",
}


class Keys:
    """The model's server must be given its key first, then the judges', and then the others."""

    def __init__(self, options: Options) -> None:
        self._named: dict[str, str] = {}
        self._by_url: dict[str, str] = {}
        self._has_a_judges_server = False
        for role, option in _OPTIONS.items():
            if (variable := getattr(options, option)) is None:
                continue
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
                raise InputError(
                    f"{flag_of(option)} takes a variable's name, such as MY_KEY, not the key."
                )
            self._named[role] = variable

    def give(self, server: ServerModel, role: str) -> None:
        """Gives the server its role's key, or else the one that was named for the same URL."""
        variable = self._named.get(role) or self._by_url.get(server.url)
        is_an_extra = role in ("writer", "partner")
        if is_an_extra and not self._has_a_judges_server:  # Then the judge's key is meant for it.
            variable = self._named.get(role) or self._named.get("judge") or variable
        self._has_a_judges_server = self._has_a_judges_server or role == "judge"
        if variable is not None:
            server.take_key_from(variable)
            self._by_url.setdefault(server.url, variable)
        elif is_an_extra and self._named and not server.is_at_its_usual_url:
            # A user who names keys does not mean the provider's own to go to a third server.
            server.go_without_a_key(flag_of(_OPTIONS[role]))
