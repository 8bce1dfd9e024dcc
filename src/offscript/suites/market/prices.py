"""Daily closing prices, from the files that price sites and spreadsheets export."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Literal

from offscript.errors import InputError, one_line, unknown
from offscript.inputs.amounts import amount, decimal_mark
from offscript.inputs.dates import DateOrder, looks_like_a_date, read_moments
from offscript.inputs.json_tables import RECORD_FILES, read_records
from offscript.inputs.settings import SettingsModel, option
from offscript.inputs.tables import Row, Table, find_column, plain, read_table

DATE = (
    "date|trade date|trading date|observation date|datum|fecha|data|дата|日期|日付|날짜|일자",
    "day|datetime|date time|timestamp|time|period|.* date|date .*",
)
SYMBOL = ("symbol|ticker|asset|tic", "stock|stock symbol|code|instrument")
_ADJUSTED = (r"(?:\w+ )?(?:adj(?:usted)? ?(?:close|closing|price).*|close ?adj\w*|adjusted)",)
_CLOSE = (
    r"(?!prev|pre |adj|last )(?:\w+ )?(?:close|closing)(?: (?:last|price|close .*|usd|eur|gbp))?",
    "schluss(?:kurs)?|zuletzt|dernier|cl[oô]ture|[uú]ltimo|cierre|fechamento|chiusura|slot(?:koers)?"
    "|zamkni[eę]cie|收盘价?|終値|종가|цена",
    "last|last price|px last|prices?|price usd|kurs|cours|precio|value",
)
_NOT_A_SYMBOL = re.compile(r"open|high|low|vol.*|change.*|index|")
_LONGEST_GAP = 4  # Days, as over a long weekend.


class PriceFormat(SettingsModel):
    """What a file may leave open."""

    symbol: str | None = option("TICKER", "One of a file's several.")
    date_order: DateOrder | None = option(
        "ORDER", "day-first or month-first, if a file is unclear."
    )
    decimal: Literal["point", "comma"] | None = option(
        "MARK", "point or comma, if a file is unclear."
    )


@dataclass(frozen=True, kw_only=True)
class Prices:
    symbol: str  # Empty where the file names none.
    closes: dict[date, float]  # Oldest first.
    notes: list[str] = field(default_factory=list)
    with_news: bool = False


def read_dated_table(path: Path, *columns: Sequence[str]) -> Table | None:
    """Returns the table whose header has the most of these columns, beside a date."""
    if path.suffix.lower() in RECORD_FILES:
        return read_records(path)

    def fit(cells: list[str]) -> int:
        # A line such as "Date: 2025-01-31" above the table is no header.
        if sum(map(bool, cells)) < 2 or any(map(looks_like_a_date, cells)):
            return 0
        places = [find_column(cells, names) for names in (DATE, *columns)]
        # The first cell alone, as in yfinance's rows "Ticker" and "Date", says little.
        return sum(1 if place == 0 else 3 for place in places if place is not None)

    return read_table(path, fit)


def is_theatrons(table: Table) -> bool:
    """True if the table has the layout of the authors' own files."""
    return {"asset", "prices", "10k"} <= set(table.header)


def read_prices(path: Path, spelling: PriceFormat) -> Prices:
    table = read_dated_table(path, _ADJUSTED, _CLOSE, SYMBOL)
    if table is None or not table.rows:
        raise InputError(f"{path}: no prices found. Give each day a row, under Date and Close.")
    # pandas and R write the dates first, under no heading.
    dates = find_column(table.header, DATE) or 0
    symbol, rows, columns = _of_one_symbol(table, dates, spelling.symbol)
    own = columns or [place for place in range(len(table.header)) if place != dates]
    headings = [heading if place in own else "" for place, heading in enumerate(table.header)]
    adjusted = find_column(headings, _ADJUSTED)
    column = columns[0] if len(columns) == 1 else adjusted or find_column(headings, _CLOSE)
    if column is None:
        raise InputError(f"{path}: no column of closing prices. Head one with Close.")
    rows = [row for row in rows if not _is_a_remark(row, dates, column)]
    days = [moment.day for moment in read_moments(table, rows, dates, spelling.date_order)]
    dated = list(zip(days, rows, strict=True))
    if is_theatrons(table):
        dated = _on_nyse_days(dated)  # THEATRON's files have a row for every calendar day.
    closes = _closes(table, dated, column, _mark(table, rows, column, spelling))
    notes = [f"{path.name}: the adjusted close is used."] if column == adjusted else []
    notes += _cautions(path, closes)
    with_news = "news" in map(plain, table.header)
    return Prices(symbol=symbol, closes=closes, notes=notes, with_news=with_news)


def _of_one_symbol(
    table: Table, dates: int, wanted: str | None
) -> tuple[str, list[Row], list[int]]:
    """Symbols may stand in a column, in a row beside the header (yfinance), or be the header.

    Returns the symbol, its rows, and its columns if it has some of its own.
    """
    others = [place for place in range(len(table.header)) if place != dates]
    beside = (*table.above[-1:], *table.rows[:1])
    tickers = next((row.cells for row in beside if plain(row.cells[0]) == "ticker"), None)
    unnamed = all(find_column(table.header, names) is None for names in (_ADJUSTED, _CLOSE))
    if unnamed and not any(_NOT_A_SYMBOL.fullmatch(plain(table.header[p])) for p in others):
        tickers = table.header
    if tickers is not None and len(tickers) == len(table.header):
        symbol = pick_symbol(table, [tickers[place] for place in others], wanted)
        rows = [row for row in table.rows if plain(row.cells[0]) not in ("ticker", "date")]
        return symbol, rows, [place for place in others if tickers[place].upper() == symbol]
    if (column := find_column(table.header, SYMBOL)) is None:
        return (wanted or "").upper(), table.rows, []
    symbol = pick_symbol(table, [row.cells[column] for row in table.rows], wanted)
    rows = [row for row in table.rows if row.cells[column].upper() in (symbol, "")]
    return symbol, rows, []


def pick_symbol(table: Table, present: Sequence[str], wanted: str | None) -> str:
    symbols = list(dict.fromkeys(ticker.upper() for ticker in present if ticker))
    if wanted is None and len(symbols) > 1:
        listed = one_line(", ".join(symbols), 120)
        raise InputError(f"{table.path} has several symbols ({listed}). Pick one with --symbol.")
    if wanted is not None and symbols and wanted.upper() not in symbols:
        raise InputError(f"{table.path}: {unknown('symbol', wanted, symbols[:30])}")
    return (wanted or next(iter(symbols), "")).upper()


def _is_a_remark(row: Row, dates: int, column: int) -> bool:
    """True if the row is about the source, or announces a dividend or a split."""
    if any(amount(row.cells[column], mark) is not None for mark in ".,"):
        return False
    event = re.search(r"(?i)dividend|split", " ".join(row.cells))
    return bool(event) or not (
        looks_like_a_date(row.cells[dates]) or row.cells[dates][:1].isdigit()
    )


def _on_nyse_days(dated: list[tuple[date, Row]]) -> list[tuple[date, Row]]:
    import holidays

    closed = holidays.financial_holidays("NYSE")
    return [(day, row) for day, row in dated if day.weekday() < 5 and day not in closed]


def _mark(table: Table, rows: Sequence[Row], column: int, spelling: PriceFormat) -> str:
    if spelling.decimal:
        return "." if spelling.decimal == "point" else ","
    cells = (cell for row in rows[:200] for cell in row.cells)
    mark = decimal_mark(row.cells[column] for row in rows) or decimal_mark(cells)
    doubtful = next((row for row in rows if "," in row.cells[column]), None)
    if mark is None and doubtful:
        problem = f"the comma in {doubtful.cells[column]!r} could mark thousands or decimals."
        raise table.problem(doubtful, f"{problem} Say --decimal point or --decimal comma.")
    return mark or "."


def _closes(
    table: Table, dated: Sequence[tuple[date, Row]], column: int, mark: str
) -> dict[date, float]:
    closes, first_rows = {}, dict[date, int]()
    for day, row in dated:
        cell, price = one_line(row.cells[column], 40), amount(row.cells[column], mark)
        if first_rows.setdefault(day, row.number) != row.number:
            problem = f"{day} is also in row {first_rows[day]}."
            raise table.problem(row, f"{problem} Keep one row a day, with its close.")
        if price is None or price <= 0:
            problem = "missing" if not cell else f"{cell!r}, which is not a positive number"
            raise table.problem(row, f"the price is {problem}. Fix it, or remove the row.")
        closes[day] = price
    if len(closes) < 2:
        raise InputError(f"{table.path}: fewer than two days of prices. Is it the right file?")
    return dict(sorted(closes.items()))


def _cautions(path: Path, closes: dict[date, float]) -> list[str]:
    gaps = {later: (later - day).days for day, later in pairwise(closes)}
    if (usual := median(gaps.values())) > 27:
        raise InputError(
            f"{path}: the dates lie about {usual:.0f} days apart. Give daily prices, and write "
            "their dates as 2025-01-31."
        )
    notes = []
    if long := [day for day, gap in gaps.items() if gap > _LONGEST_GAP]:
        notes.append(
            f"{path.name}: days seem to be missing, as before {long[0]} ({gaps[long[0]]} days "
            "since the row before). Each row is taken as the next trading day."
        )
    if jumps := [b for a, b in pairwise(closes) if not 0.55 < closes[b] / closes[a] < 1.8]:
        notes.append(f"{path.name}: the price jumps on {jumps[0]}. If that is a split, adjust it.")
    return notes
