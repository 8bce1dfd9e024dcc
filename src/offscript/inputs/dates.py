"""Dates and times, as exports from many sites and locales spell them.

dateutil cannot do this job. It swaps a day and a month unsaid where the given order is impossible,
fills a missing part in from today, and reads GMT+3 as three hours behind.
"""

import contextlib
import re
from collections.abc import Sequence
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from offscript.errors import one_line
from offscript.inputs.tables import Row, Table, plain

DateOrder = Literal["day-first", "month-first"]

# How each month's name starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz|mrt|maa", "apr|avr|abr", "may|mai|mag|mei",
    "jun|juin|giu", "jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott|out", "nov",
    "dec|dez|déc|dic",
)  # fmt: skip
_TIME = re.compile(
    r"(?i)(?:T|,? (?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap])?(?:\.?m\.?)? ?"
    r"(?:(z|utc|gmt|e[sd]?t|ces?t)? ?(?:([+-])(\d\d?):?(\d\d)?)?)$"
)
_FILLERS = {"de", "st", "nd", "rd", "th", *"年月日년월일"}
_ZONES = {"e": "America/New_York", "c": "Europe/Berlin"}
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")


class Moment(NamedTuple):
    day: date
    clock: time | None = None  # With its zone, where that is written.


class _Spelt(NamedTuple):
    """What one cell could mean. The two differ only for a date such as 01/02/2025."""

    day_first: date | None
    month_first: date | None
    clock: time | None = None


def looks_like_a_date(cell: str) -> bool:
    return any(_spelt(cell)[:2])


def days_of(cell: str) -> list[date]:
    """Returns the days that a cell could mean."""
    return [day for day in _spelt(cell)[:2] if day]


def both_days_of(stamp: str) -> tuple[date | None, date | None]:
    """Returns a timestamp's day as it is written, if read day-first and if read month-first."""
    if unix := re.fullmatch(r"(\d{10})(?:\d{3}){0,3}(?:[.,]\d+)?", stamp):
        stamp = unix[1]
    return _spelt(stamp)[:2]


def clock_of(cell: str) -> time | None:
    """Returns the time in a cell, with a date or without. A bare hour is taken at its end."""
    if looks_like_a_date(cell):
        return _spelt(cell).clock
    if re.fullmatch(r"0[.,]\d{3,}", cell):  # A spreadsheet's share of the day.
        return _spelt(f"40000{cell[1:]}").clock
    if bare := re.fullmatch(r"(?i)(\d\d?)(?:[h.]?(\d\d)|h)?( ?[ap]\.?m\.?)?", cell):
        cell = f"{bare[1]}:{bare[2] or 59}{bare[3] or ''}"
    return _spelt(f"2000-01-01 {cell}").clock


def read_moments(
    table: Table, rows: Sequence[Row], column: int, order: DateOrder | None = None
) -> list[Moment]:
    """Returns the date and time in each row.

    One date that can be read in only one order settles the order of all.
    """
    spelt = [_spelt(row.cells[column]) for row in rows]
    doubtful = None
    for row, other in zip(rows, spelt, strict=True):
        cell = one_line(row.cells[column], 40)
        if not (other.day_first or other.month_first):
            raise table.problem(row, f"{cell!r} is not a date. Write it as 2025-01-31.")
        if other.day_first and other.month_first:
            doubtful = doubtful or (other.day_first != other.month_first and row)
        elif (only := "day-first" if other.day_first else "month-first") != (order or only):
            raise table.problem(row, f"{cell!r} is not {order}. Write every date as 2025-01-31.")
        else:
            order = "day-first" if other.day_first else "month-first"
    if doubtful and order is None:
        raise table.problem(
            doubtful,
            f"the date {doubtful.cells[column]!r} could be day-first or month-first, and no other "
            "settles it. Say which with --date-order.",
        )
    days = (
        spelling.day_first if order == "day-first" else spelling.month_first for spelling in spelt
    )
    return [Moment(day, other.clock) for day, other in zip(days, spelt, strict=True) if day]


def instants(stamps: Sequence[str]) -> list[list[float]]:
    """Returns the stamps as numbers that sort by time, for each way in which all can be read."""
    with contextlib.suppress(ValueError):
        return [[float(stamp.replace(",", ".")) for stamp in stamps]]
    with contextlib.suppress(ValueError, OverflowError):
        return [[_seconds(datetime.fromisoformat(stamp)) for stamp in stamps]]
    spelt = [_spelt(f"2000-01-01 {e}" if re.match(r"\d\d?:", e) else e) for e in stamps]
    readings = []
    for days in zip(*(spelling[:2] for spelling in spelt), strict=True):
        if all(days):
            clocks = (spelling.clock or time() for spelling in spelt)
            readings.append([_seconds(moment) for moment in map(datetime.combine, days, clocks)])
    return readings


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _spelt(cell: str) -> _Spelt:
    try:
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?|\d{9,10}|\d{12,13}", cell):
            return _counted(float(cell.replace(",", ".")))
        found = _TIME.search(cell)
        day = _WEEKDAY.sub("", cell[: found.start()] if found else cell)
        return _Spelt(*_readings(day), _clock(found) if found else None)
    except (ValueError, OverflowError):
        return _Spelt(None, None)


def _counted(number: float) -> _Spelt:
    """Reads a spreadsheet's days since 1900, or Unix time in seconds or milliseconds."""
    if number < 100_000:
        moment = datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    else:
        moment = datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    return _Spelt(
        moment.date(), moment.date(), moment.timetz() if number % 1 or moment.tzinfo else None
    )


def _clock(found: re.Match[str]) -> time:
    hours, minutes, seconds, half, zone, sign, ahead, ahead_minutes = found.groups()
    where: tzinfo | None = None
    if sign:
        offset = timedelta(hours=int(ahead), minutes=int(ahead_minutes or 0))
        where = timezone(offset if sign == "+" else -offset)
    elif zone:
        where = ZoneInfo(_ZONES.get(zone[0].lower(), "UTC"))
    hour = int(hours)
    if half:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return time(hour, int(minutes), int(seconds or 0), tzinfo=where)


def _readings(text: str) -> tuple[date | None, date | None]:
    if re.fullmatch(r"\d{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    numbers = re.findall(r"\d+", text)
    words = set(re.findall(r"[^\W\d]+", plain(text))) - _FILLERS
    if len(words) == 1 and len(numbers) == 2:
        name = words.pop()
        month = next((n for n, starts in enumerate(_MONTHS, 1) if re.match(starts, name)), 0)
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return (_date(year, month, day),) * 2
    if words or len(numbers) != 3:
        return None, None
    first, second, third = numbers
    if len(first) == 4:
        return (_date(first, second, third),) * 2
    return _date(third, second, first), _date(third, first, second)


def _date(year: str, month: str | int, day: str) -> date | None:
    try:
        found = datetime.strptime(f"{year}-{month}-{day}", f"%{'yY'[len(year) > 2]}-%m-%d").date()
    except ValueError:
        return None
    # Databases write the first and the last year for "no date", and sums overflow there.
    return found if MINYEAR < found.year < MAXYEAR else None
