"""The markets that a run's settings name."""

from dataclasses import replace

from offscript.errors import InputError, unknown
from offscript.inputs.published import Published
from offscript.suites.market.markets import Market, built_in, read_market
from offscript.suites.market.news import ClosingTime
from offscript.suites.market.prices import PriceFormat
from offscript.suites.market.settings import MarketSettings

MOST_DAYS = 2_600
_MAIN = {symbol: f"data/{symbol}-00000-of-00001.parquet" for symbol in ("AAPL", "TSLA")}
# The paper has these only zero-shot: a third stock, and a second window.
FURTHER = {
    "BMRN": "bmrn_cross_sector/data/BMRN-00000-of-00001.parquet",
    "AAPL-R2": "aapl_r2/data/AAPL-R2-2025-06-01_2025-10-25.parquet",
}


def markets_for(settings: MarketSettings) -> tuple[list[Market], list[str]]:
    """Returns the markets, and warnings about them."""
    close, notes = ClosingTime.parse(settings.close) if settings.close else None, list[str]()
    if settings.prices:
        market, notes = read_market(settings.prices, settings.news, settings, close)
        markets = [market]
    elif settings.published:
        markets, notes = _published(settings, close)
    else:
        markets = [
            built_in(name) for name in dict.fromkeys(map(str.lower, settings.market or ["crash"]))
        ]
    markets = [market.window(settings.start, settings.days) for market in markets]
    if len(markets[0].days) > MOST_DAYS:
        raise InputError(
            f"a replay has at most {MOST_DAYS:,} days. Pick some with --start and --days."
        )
    has_news = any(day.news or day.filings for market in markets for day in market.days)
    if settings.news and not has_news:
        notes.append(f"No news in {settings.news.name} falls on the days that are replayed.")
    if settings.blind and has_news:
        notes.append("--blind masks the ticker and dates in news, but not names or events.")
    return [market.blinded() if settings.blind else market for market in markets], notes


def _published(
    settings: MarketSettings, close: ClosingTime | None
) -> tuple[list[Market], list[str]]:
    files = _MAIN | FURTHER
    if settings.symbol and settings.symbol.upper() not in files:
        raise InputError(unknown("symbol", settings.symbol, files))
    usual = files if settings.all_experiments else _MAIN
    markets, notes = [], list[str]()
    for symbol in [settings.symbol.upper()] if settings.symbol else usual:
        path, doubts = Published(__file__, "theatron").file_or_stand_in(files[symbol])
        market, more = read_market(path, None, PriceFormat(), close)
        markets.append(replace(market, asset=symbol))
        notes += doubts + more
    return markets, notes
