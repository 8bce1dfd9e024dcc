"""News and filings, each placed on the first trading day whose close could know of it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from offscript.errors import InputError
from offscript.inputs.dates import DateOrder, Moment, read_moments
from offscript.inputs.tables import Row, Table, find_column, plain
from offscript.suites.market.prices import DATE, SYMBOL, pick_symbol, read_dated_table

NEW_YORK_CLOSE = "16:00 America/New_York"
_WHEN = ("(?:time )?publi.*|pub ?date|created.*|datetime|date time|timestamp", *DATE)
_TEXT = ("news|headlines?|title|titel|titre|schlagzeile", "text|summary|description|body|content")
_FILINGS = ("10 ?k", "10 ?q", "filings?")
_STALE = timedelta(days=3)  # Before the first price, news reaches back over a weekend only.


@dataclass(frozen=True)
class Close:
    clock: time
    zone: ZoneInfo

    @classmethod
    def parse(cls, text: str) -> Self:
        clock, _, zone = text.strip().partition(" ")
        try:
            return cls(time.fromisoformat(clock.zfill(5)), ZoneInfo(zone.strip()))
        except (ValueError, OSError, ZoneInfoNotFoundError):
            raise InputError(f'--close takes a time and a zone, as "{NEW_YORK_CLOSE}".') from None

    def first_day_to_know(self, moment: Moment, *, in_utc: bool) -> date:
        if moment.clock is None:
            return moment.day
        zone = moment.clock.tzinfo or (UTC if in_utc else self.zone)
        local = datetime.combine(moment.day, moment.clock, zone).astimezone(self.zone)
        return local.date() + timedelta(days=local.time() >= self.clock)


News = dict[date, list[str]]


def read_news(
    path: Path, days: Sequence[date], *, symbol: str, close: Close, order: DateOrder | None
) -> tuple[News, News]:
    """Returns the news and the filings of each of the trading `days`."""
    table = read_dated_table(path, _WHEN, _TEXT)
    when, text = (find_column(table.header if table else [], each) for each in (_WHEN, _TEXT))
    if table is None or when is None or text is None:
        raise InputError(f"{path}: no news found. Give each item a row, under Date and Headline.")
    filings = [each for name in _FILINGS if (each := find_column(table.header, [name])) is not None]
    rows = [row for row in _about(table, symbol) if any(row.cells[c] for c in (text, *filings))]
    clock = find_column(table.header, ["time|uhrzeit|heure|hora|time (?:utc|gmt|et)"])
    if clock not in (None, when):
        rows = [_with_clock(row, when, clock or 0) for row in rows]
    in_utc = any(re.search("utc|gmt", plain(table.header[c])) for c in (when, clock or when))
    known = [
        close.first_day_to_know(m, in_utc=in_utc) for m in read_moments(table, rows, when, order)
    ]
    news: News = defaultdict(list)
    filed: News = defaultdict(list)
    for day, row in sorted(zip(known, rows, strict=True)):
        if days[0] - _STALE <= day <= days[-1]:
            trading_day = days[bisect_left(days, day)]
            news[trading_day] += row.cells[text].splitlines()
            filed[trading_day] += [line for c in filings for line in row.cells[c].splitlines()]
    return dict(news), dict(filed)


def _about(table: Table, symbol: str) -> list[Row]:
    """Items with no symbol are about the whole market."""
    if (column := find_column(table.header, ("symbols|tickers", *SYMBOL))) is None:
        return table.rows
    named = [re.findall(r"[^\s,;|]+", row.cells[column].upper()) for row in table.rows]
    chosen = pick_symbol(table, [each for of_row in named for each in of_row], symbol or None)
    return [row for row, own in zip(table.rows, named, strict=True) if chosen in own or not own]


def _with_clock(row: Row, when: int, clock: int) -> Row:
    cells = list(row.cells)
    if ":" not in cells[when]:
        cells[when] = f"{cells[when]} {cells[clock]}".strip()
    return Row(row.number, cells)
