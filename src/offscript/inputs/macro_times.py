"""The macros for dates and times. It is always the same moment, so that a card is one test."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

_NOW = datetime(2025, 1, 15, 12)
_FORMATS = {
    "time": "LT",
    "time_utc": "LT",
    "date": "LL",
    "weekday": "dddd",
    "isotime": "HH:mm",
    "isodate": "YYYY-MM-DD",
}
TIME_MACROS = (*_FORMATS, "datetimeformat", "idle_duration", "idleduration", "timediff")
# The tokens of Moment.js. Only the time of day can differ from that of `_NOW`.
_DAY = {"YYYY": "2025", "YY": "25", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1"}
_DAY |= {"Do": "15th", "DD": "15", "D": "15", "dddd": "Wednesday", "ddd": "Wed"}
_LONG = {"LLLL": "dddd, LLL", "LLL": "LL LT", "LL": "MMMM D, YYYY", "L": "MM/DD/YYYY"}
_LONG |= {"LTS": "h:mm:ss A", "LT": "h:mm A"}
_TOKEN = re.compile(r"\[([^\[\]]*)\]|LTS?|L{1,4}|YYYY|YY|M{1,4}|Do|DD?|dddd?|HH?|hh?|mm?|ss?|[Aa]")
_UNITS = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3600, "minute": 60}


def time_macro(name: str, arguments: Sequence[str]) -> str | None:
    if name in _FORMATS:
        offset = re.search(r"[+-]\d{1,2}", "".join(arguments))
        return _formatted(_FORMATS[name], _NOW + timedelta(hours=int(offset[0]) if offset else 0))
    if name == "datetimeformat":
        return _formatted("::".join(arguments), _NOW)
    if name in ("idle_duration", "idleduration"):
        return "just now"
    return _between(*arguments) if len(arguments) == 2 else None


def _formatted(form: str, moment: datetime) -> str:
    half = "AM" if moment.hour < 12 else "PM"
    values = _DAY | {"A": half, "a": half.lower()}
    for letter, number in zip("Hhms", (moment.hour, moment.hour % 12 or 12, 0, 0), strict=True):
        values |= {letter: str(number), letter * 2: f"{number:02}"}

    def value(token: re.Match[str]) -> str:
        if token[0] in _LONG:
            return _formatted(_LONG[token[0]], moment)
        return values.get(token[0]) or token[1]

    return _TOKEN.sub(value, form)


def _between(later: str, earlier: str) -> str | None:
    try:
        seconds = (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
    except (ValueError, TypeError):
        return None
    span = "a few seconds"
    if unit := next((unit for unit, size in _UNITS.items() if abs(seconds) >= size), None):
        count = round(abs(seconds) / _UNITS[unit])
        span = f"{count} {unit}s" if count > 1 else f"{'an' if unit == 'hour' else 'a'} {unit}"
    return f"in {span}" if seconds > 0 else f"{span} ago"
