"""The macros that need the whole card: its fields, its variables, and conditions on them."""

import math
import operator
import re
import textwrap
from collections.abc import Iterable, Mapping

from offscript.inputs import limits
from offscript.inputs.macro_syntax import Macro, parts_of
from offscript.inputs.macro_times import TIME_MACROS, time_macro
from offscript.inputs.macros import Macros

_FIELDS = {
    **dict.fromkeys(("description", "chardescription"), "description"),
    **dict.fromkeys(("personality", "charpersonality"), "personality"),
    **dict.fromkeys(("scenario", "charscenario"), "scenario"),
    **dict.fromkeys(("charprompt", "systemprompt"), "system_prompt"),
    **dict.fromkeys(("charinstruction", "charjailbreak"), "post_history_instructions"),
    **dict.fromkeys(("mesexamples", "mesexamplesraw"), "mes_example"),
    **dict.fromkeys(("greeting", "charfirstmessage"), "first_mes"),
    **dict.fromkeys(("charversion", "char_version", "version"), "character_version"),
    "chardepthprompt": "depth_prompt",
}
# What a front end has before its user has set anything up. Outlets are not yet filled when it
# reads a card.
_FRESH = dict.fromkeys(("persona", "summary", "outlet", "input"), "")
_FRESH |= dict.fromkeys(("authorsnote", "charauthorsnote", "defaultauthorsnote"), "")
_FRESH |= {"ismobile": "false", "hasextension": "false", "lastgenerationtype": "normal"}
# These depend on the chat, the model or the front end's templates.
_NO_VALUE = re.compile(
    r"last(?:user|char)?message(?:id)?|first(?:included|displayed)messageid|(?:last|current)swipeid"
    r"|allchatrange|model|max(?:prompt|context|response)(?:tokens)?|defaultsystemprompt"
    r"|instruct\w+(?:prefix|suffix)|instruct(?:separator|stop|userfiller)|chat(?:separator|start)"
    r"|reasoning(?:prefix|suffix|separator)|char(?:negative)?prefix|(?:char)?creatornotes"
)
_OPERATORS = {"get": "", "set": "=", "add": "+=", "inc": "++", "dec": "--"}
_OPERATORS |= {"has": "has", "delete": "delete", "flush": "delete"}
_VARIABLE = re.compile(rf"({'|'.join(_OPERATORS)})(global)?var")
_SHORTHAND = re.compile(
    r"(?s)([.$][a-zA-Z](?:[\w-]*\w)?)\s*(?:(\+\+|--|\|\|=?|\?\?=?|[-+=!<>]=|[=<>])(.*))?"
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FALSE = ("", "false", "0", "off", "no")


class CardMacros(Macros):
    """`fields` has the card's texts by their V2 names. Each is filled in once."""

    def __init__(self, speaker: str, fields: Mapping[str, str], later: Iterable[str] = ()) -> None:
        super().__init__(speaker)
        self._fields, self._done = fields, dict[str, str]()
        self._variables: dict[str, str] = {}
        self._characters = 0
        self.emptied: dict[str, None] = {}
        # A front end keeps variables from reply to reply, so a text can use what a later one sets.
        self._kept: dict[str, str] = {}
        for name in fields:
            self.field(name)
        for text in later:
            self.fill(text)
        self._kept, self._variables, self._done = self._variables, {}, {}
        for name in fields:
            self.field(name)

    def field(self, name: str) -> str:
        if name not in self._done:
            self._done[name] = ""  # That is what a field finds when it names itself.
            self._done[name] = self.fill(self._fields.get(name, ""))
        return self._done[name]

    def aside(self, text: str) -> str:
        """Fills in a text that may never be sent, and so must change no variable."""
        before = dict(self._variables), dict(self._kept)
        done = self.fill(text)
        self._variables, self._kept = before
        return done

    def fill(self, text: str) -> str:
        return super().fill(text).replace(r"\{\{", "{{").replace(r"\}\}", "}}")

    def _value(self, macro: Macro) -> str | None:
        value = super()._value(macro)
        value = self._of_the_card(macro) if value is None else value
        self._characters += len(value or "")
        if self._characters > limits.CARD_BYTES:
            problem = limits.over(limits.CARD_BYTES, "characters")
            raise ValueError(f"its macros give a text {problem}. Use fewer of them.")
        return value

    def _of_the_card(self, macro: Macro) -> str | None:
        name = macro.name
        if name == "if":
            return self._branch(macro)
        if name in _FIELDS:
            return self.field(_FIELDS[name])
        if name in _FRESH:
            return _FRESH[name]
        if _NO_VALUE.fullmatch(name):
            self.emptied[macro.source if len(macro.source) < 40 else name] = None
            return ""
        if (found := _VARIABLE.fullmatch(name)) and macro.arguments:
            variable, *value = macro.arguments
            variable = ("$" if found[2] else ".") + self._filled(variable)
            text = "::".join(value) if macro.body is None else _tidied(macro.body, macro)
            return self._operated(variable, _OPERATORS[found[1]], text)
        if not name and (found := _SHORTHAND.fullmatch(macro.rest)):
            return self._operated(found[1], found[2] or "", (found[3] or "").strip())
        if name in TIME_MACROS:
            given = list(map(self._filled, macro.arguments))
            return time_macro(name, given) or self._not_understood(macro, given)
        return None

    def _branch(self, macro: Macro) -> str | None:
        if len(arguments := macro.arguments) != 2:
            return None
        condition, branches = arguments[0].removeprefix("!").strip(), [[""]]
        for part in parts_of(arguments[1]):
            if isinstance(part, Macro) and part.name == "else":
                branches.append([])
            else:
                branches[-1].append(part if isinstance(part, str) else part.source)
        # A condition may be the bare name of a macro or a variable.
        value = None
        if "{" not in condition and "}" not in condition:
            name = condition.lower() if condition.isidentifier() else ""
            value = self._value(Macro(f"{{{{{condition}}}}}", name, "" if name else condition))
        holds = _is_true(self._filled(condition) if value is None else value)
        taken = branches[:1] if holds != arguments[0].startswith("!") else branches[1:2]
        return self._filled(_tidied("".join(taken[0]) if taken else "", macro))

    def _operated(self, variable: str, sign: str, operand: str) -> str:
        known = self._variables.get(variable, self._kept.get(variable))
        if sign in ("", "has"):
            return str(known is not None).lower() if sign else known or ""
        if sign == "delete":
            self._variables.pop(variable, None)
            self._kept.pop(variable, None)
            return ""
        if sign.startswith(("||", "??")):
            if known is not None and (sign[0] == "?" or _is_true(known)):
                return known
            value = self._filled(operand)
            if sign.endswith("="):
                self._variables[variable] = value
            return value
        value = "1" if sign in ("++", "--") else self._filled(operand)
        if sign in ("==", "!="):
            return str(((known or "") == value) == (sign == "==")).lower()
        if sign in _ORDERS:
            return str(_ORDERS[sign](_number(known or "0"), _number(value))).lower()
        if sign != "=":
            value = _added(self._variables.get(variable, ""), sign[0], value)
        self._variables[variable] = value
        self._characters += len(value)
        return value if sign in ("++", "--") else ""


def _tidied(body: str, macro: Macro) -> str:
    return body if macro.keeps_spaces else textwrap.dedent(body).strip()


def _is_true(value: str) -> bool:
    return value.strip().lower() not in _FALSE


def _number(text: str) -> float:
    """Returns NaN for what is no number, with which every comparison is false."""
    return float(text if re.fullmatch(r"-?\d{1,15}(?:\.\d{1,15})?", text) else "nan")


def _added(old: str, sign: str, value: str) -> str:
    total = _number(old or "0") + _number(value) * (-1 if sign == "-" else 1)
    if not math.isnan(total):
        return f"{total:.15g}"
    return old + value if sign == "+" else old
