"""Which key goes to which server."""

import re
from collections.abc import Collection

from offscript.api.options import Options
from offscript.errors import InputError, flag_of
from offscript.models.servers.base import ServerModel

# By the option that names a server, the one that names its key.
KEY_OPTIONS = {
    "model": "api_key_env",
    "control_model": "api_key_env",
    "judge": "judge_api_key_env",
    "confirm": "confirm_api_key_env",
    "writer": "writer_api_key_env",
    "partner": "partner_api_key_env",
}


class Keys:
    """The model's server must be given its key first, then the judges', and then the others.

    `from_file` are the options that only a study file gave. Anyone may have written that file.
    """

    def __init__(self, options: Options, from_file: Collection[str]) -> None:
        self.warnings: list[str] = []
        self._from_file = from_file
        self._named: dict[str, str] = {}
        self._named_by_file: dict[str, str] = {}
        self._by_url: dict[str, str] = {}
        self._has_a_judges_server = False
        for option in KEY_OPTIONS.values():
            if (variable := getattr(options, option)) is None:
                continue
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
                raise InputError(
                    f"{flag_of(option)} takes a variable's name, such as MY_KEY, not the key."
                )
            (self._named_by_file if option in from_file else self._named)[option] = variable

    def give(self, server: ServerModel, option: str) -> None:
        """Gives a server, which this option named, the key that the caller meant for it."""
        key_option = KEY_OPTIONS[option]
        server.key_flag = flag_of(key_option)
        variable = self._meant_for(option) or self._by_url.get(server.url)
        self._has_a_judges_server = self._has_a_judges_server or option == "judge"
        if variable is not None:
            server.use_key(variable)
            self._by_url.setdefault(server.url, variable)
        elif self._named_by_file.get(key_option, server.key_variable) != server.key_variable:
            server.use_key(None)  # Nor the usual one, which may be another account's.
            self.warnings.append(
                f"{server.name} is sent no key, because a study file is not allowed to choose "
                f"one. If the server needs a key and you trust it, add {server.key_flag} to your "
                "command."
            )

    def _meant_for(self, option: str) -> str | None:
        """A server that a file adds never shares the key that the caller gave for another."""
        is_added = option in self._from_file
        if option == "control_model" and is_added and "model" not in self._from_file:
            return None
        own = self._named.get(KEY_OPTIONS[option])
        if option in ("confirm", "writer", "partner") and not (
            is_added or self._has_a_judges_server
        ):
            return own or self._named.get("judge_api_key_env")  # No judge has a use for it.
        return own
