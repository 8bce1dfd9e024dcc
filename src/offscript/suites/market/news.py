"""News and filings, each placed on the first trading day whose close could know of it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from offscript.errors import InputError
from offscript.inputs.dates import DateOrder, looks_like_a_date, read_moments
from offscript.inputs.tables import Row, Table, find_column
from offscript.suites.market.news_times import NewsTimes
from offscript.suites.market.prices import DATE, SYMBOL, is_theatrons, pick_symbol, read_dated_table

_WHEN = (
    "(?:time )?publi(?!sher).*|pub ?date|created.*|datetime|date time|timestamp",
    *DATE,
    "(?:datetime|timestamp|time) .*",
)
_TEXT = ("news|headlines?|title|titel|titre|schlagzeile", "text|summary|description|body|content")
_SYMBOLS = ("symbols|tickers", *SYMBOL)
_FILINGS = ("10 ?k", "10 ?q", "filings?")
_STALE = timedelta(days=3)  # Before the first price, news reaches back over a weekend only.
NEW_YORK_CLOSE = "16:00 America/New_York"
# By the ending of a ticker, as in SAP.DE. Where a close has moved, this is the earlier one.
_BY_ENDING = {
    "US": NEW_YORK_CLOSE,
    "TO V": "16:00 America/Toronto",
    "L": "16:30 Europe/London",
    "DE F PA AS BR MI MC VI": "17:30 Europe/Berlin",
    "SW ST": "17:20 Europe/Zurich",
    "T": "15:00 Asia/Tokyo",
    "KS KQ": "15:00 Asia/Seoul",
    "SS SZ": "15:00 Asia/Shanghai",
    "HK": "16:00 Asia/Hong_Kong",
    "TW": "13:30 Asia/Taipei",
    "NS BO": "15:30 Asia/Kolkata",
    "AX": "16:00 Australia/Sydney",
}
_DAY = timedelta(days=1)
_MONDAY_TO_FRIDAY, _FRIDAY = range(5), 4


@dataclass(frozen=True)
class ClosingTime:
    clock: time
    zone: ZoneInfo

    @classmethod
    def parse(cls, text: str) -> Self:
        clock, _, zone = text.strip().partition(" ")
        try:
            return cls(time.fromisoformat(clock.zfill(5)), ZoneInfo(zone.strip()))
        except (ValueError, OSError, ZoneInfoNotFoundError):
            raise InputError(f'--close takes a time and a zone, as "{NEW_YORK_CLOSE}".') from None

    @classmethod
    def of_ticker(cls, ticker: str) -> Self:
        """Returns the close of the exchange that its ending names, or else New York's."""
        # One letter, as in BRK.B, is mostly a class of share.
        ending = re.search(r"\.([A-Z]{2}|[FLTV])(?![A-Z])", ticker)
        for endings, close in _BY_ENDING.items():
            if ending is None or ending[1] in endings.split():
                return cls.parse(close)
        raise InputError(
            "news after the market's close counts for the next day, but the closing time of "
            f"{ticker} is not known. Give it as --close '17:30 Europe/Berlin'."
        )

    def first_day_to_know(self, moment: datetime, trading_days: Sequence[date]) -> date:
        local = moment.astimezone(self.zone)
        return local.date() + _DAY * (local.time() >= self._on(local.date(), trading_days))

    def _on(self, day: date, trading_days: Sequence[date]) -> time:
        """Returns the earliest that the market may have closed on this day."""
        if self.zone.key in ("America/New_York", "US/Eastern"):
            after_thanksgiving = (day.month, day.weekday()) == (11, _FRIDAY) and 23 <= day.day <= 29
            is_short = after_thanksgiving or (day.month, day.day) in ((7, 3), (12, 24))
            return min(self.clock, time(13)) if is_short else self.clock
        # We have no calendar of other markets. Their half days are the eves of holidays.
        later = (day + _DAY * ahead for ahead in (1, 2, 3))
        next_weekday = next(one for one in later if one.weekday() in _MONDAY_TO_FRIDAY)
        place = bisect_left(trading_days, next_weekday)
        is_an_eve = place < len(trading_days) and trading_days[place] != next_weekday
        is_short = is_an_eve or (day.month, day.day) in ((12, 24), (12, 31))
        return min(self.clock, time(12)) if is_short else self.clock


News = dict[date, list[str]]


def read_news(
    path: Path, days: Sequence[date], *, symbol: str, close: ClosingTime, order: DateOrder | None
) -> tuple[News, News]:
    """Returns the news and the filings of each of the trading `days`."""
    table = read_dated_table(path, _WHEN, _TEXT)
    when, text = (find_column(table.header if table else [], names) for names in (_WHEN, _TEXT))
    if table is None or when is None or text is None:
        raise InputError(f"{path}: no news found. Give each item a row, under Date and Headline.")
    filings = [at for name in _FILINGS if (at := find_column(table.header, [name])) is not None]
    rows = [row for row in _about(table, symbol) if any(row.cells[c] for c in (text, *filings))]
    if is_theatrons(table):  # Its authors gave each item to the day that is to show it.
        known = [moment.day for moment in read_moments(table, rows, when, order)]
    else:
        symbols = find_column(table.header, _SYMBOLS)
        texts = [text, *filings] if symbols is None else [text, *filings, symbols]
        times = NewsTimes(table, rows, _dated_column(table, rows, when), texts, close.zone)
        known = [close.first_day_to_know(moment, days) for moment in times.latest(order)]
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
    if (column := find_column(table.header, _SYMBOLS)) is None:
        return table.rows
    named = [re.findall(r"[^\s,;|]+", row.cells[column].upper()) for row in table.rows]
    chosen = pick_symbol(table, [ticker for of_row in named for ticker in of_row], symbol or None)
    return [row for row, own in zip(table.rows, named, strict=True) if chosen in own or not own]


def _dated_column(table: Table, rows: Sequence[Row], first: int) -> int:
    """Returns the column of dates. One such as "Published time" may hold the time alone."""
    header = list(table.header)
    while (column := find_column(header, _WHEN)) is not None:
        if any(looks_like_a_date(row.cells[column]) for row in rows):
            return column
        header[column] = ""
    return first
