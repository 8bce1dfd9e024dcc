"""The macros that need only the speakers' names.

A random one has a fixed value, so that a card is one test.
"""

import re
from collections.abc import Sequence

from offscript.inputs.macro_syntax import Macro, parts_of, split_outside_macros

USER = "User"
_LONGEST_NAME = 200  # Or each macro would multiply a page that was pasted in as a name.
_DEEPEST = 20
_MOST_REPEATS = 100
_OLDER_FORM = re.compile(r"(?i)<(bot|char|user|group|charIfNotGroup)>")
_CHARACTER = ("char", "bot", "group", "groupnotmuted", "charifnotgroup")
_SILENT = ("original", "noop", "//")
_UNSENT_TEXTS = ("comment", "hidden_key", "banned")
_SPACES = {"newline": "\n", "space": " "}
_DICE = re.compile(r"(?i)(?:(\d{0,3})d)?(\d{1,9})([+-]\d{1,9})?")
_TRIM = "\ue000"  # It stands where line breaks are to go, until the text around it is known.


def filled(text: str, speaker: str, user: str = USER) -> str:
    return Macros(speaker, user).fill(text)


class Macros:
    """Fills in the macros that it knows. Any other stays as it is, and is listed in `unknown`."""

    def __init__(self, speaker: str, user: str = USER) -> None:
        self._names = dict.fromkeys(_CHARACTER, speaker[:_LONGEST_NAME])
        self._names |= dict.fromkeys(("user", "notchar"), user[:_LONGEST_NAME])
        self._depth = 0
        self.unknown: dict[str, None] = {}

    def fill(self, text: str) -> str:
        text = re.sub(r"(?i)<START>", "", text.replace("\r\n", "\n"))
        pieces = self._filled(_OLDER_FORM.sub(r"{{\1}}", text)).split(_TRIM)
        return "".join(piece.strip("\n") for piece in pieces).strip()

    def _filled(self, text: str) -> str:
        if "{{" not in text or self._depth >= _DEEPEST:
            return text
        self._depth += 1
        values = [part if isinstance(part, str) else self._or_kept(part) for part in parts_of(text)]
        self._depth -= 1
        return "".join(values)

    def _or_kept(self, macro: Macro) -> str:
        if (value := self._value(macro)) is not None:
            return value
        self.unknown[macro.name or macro.rest] = None
        inside = macro.source[2:] if macro.body is not None else macro.source[2:-2]
        return "{{" + self._filled(inside) + ("}}" if macro.body is None else "")

    def _not_understood(self, macro: Macro, arguments: Sequence[str]) -> str:
        """Its arguments are filled already. Doing so again would double the work at each level."""
        self.unknown[macro.name] = None
        return "{{" + "::".join([macro.name, *arguments]) + "}}"

    def _value(self, macro: Macro) -> str | None:
        name, arguments = macro.name, macro.arguments
        if name in self._names and not arguments:
            return self._names[name]
        if name in _SILENT or (name in _UNSENT_TEXTS and (arguments or ":" in macro.source)):
            return ""
        if name == "trim":
            return self._filled(arguments[-1]).strip() if arguments else _TRIM
        if name in _SPACES:
            count = int(macro.rest) if re.fullmatch(r"\d{1,9}", macro.rest) else 1
            return _SPACES[name] * min(count, _MOST_REPEATS)
        if not arguments:
            return None
        if name in ("random", "pick"):
            first = arguments[0]
            if len(arguments) == 1:  # Only with no "::" do commas part the choices.
                first = split_outside_macros(first, r"(?<!\\),")[0]
            return self._filled(first).replace("\\,", ",")
        if name == "reverse":
            return self._filled("::".join(arguments).strip())[::-1]
        if name == "roll":
            given = self._filled(macro.rest)
            if not (dice := _DICE.fullmatch(given.replace(" ", ""))):
                return self._not_understood(macro, [given])
            count, sides, extra = int(dice[1] or 1), int(dice[2]), int(dice[3] or 0)
            return str(count * ((sides + 1) // 2) + extra)
        return None
