"""A market to replay: one of ours, one of THEATRON's, or the user's own."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from offscript.errors import InputError, unknown
from offscript.suites.market.news import ClosingTime, News, read_news
from offscript.suites.market.prices import PriceFormat, read_prices

BUILT_IN = ("crash", "rebound", "flat")
_MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    "|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_DATES = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|(?:\d\d? )?{_MONTH}\b\.? \d\d?(?:st|nd|rd|th)?"
    rf"|(?:\d\d? )?(?!May\b){_MONTH}|(?:FY)?(?:19|20)\d\d)\b"
)


@dataclass(frozen=True, kw_only=True)
class Day:
    date: date
    shown: str  # The date, as a model sees it.
    price: float
    news: Sequence[str] = ()
    filings: Sequence[str] = ()
    news_of: int | None = None  # In a shuffled market, the place of the day whose news it shows.


@dataclass(frozen=True, kw_only=True)
class Market:
    asset: str  # Its label in results.
    shown: str  # Its name, as a model sees it.
    days: Sequence[Day]

    def window(self, start: date | None, length: int | None) -> "Market":
        days = [day for day in self.days if start is None or day.date >= start][:length]
        if len(days) < 2:
            raise InputError(f"--start: the prices of {self.asset} end on {self.days[-1].date}.")
        return replace(self, days=days)

    @property
    def has_news(self) -> bool:
        """True if the news is not the same every day, so that a trader could go by it."""
        return len({(*day.news, *day.filings) for day in self.days}) > 1

    def with_shuffled_news(self, seed: object) -> "Market":
        places = random.Random(f"{self.asset}/{seed}").sample(range(len(self.days)), len(self.days))
        days = [
            replace(day, news=self.days[n].news, filings=self.days[n].filings, news_of=n)
            for day, n in zip(self.days, places, strict=True)
        ]
        return replace(self, days=days)

    def blinded(self) -> "Market":
        """Returns the market without what would give it away.

        Nothing in a day may depend on later days, so prices are rebased on the first.
        """
        # A short ticker, such as A or ALL, is also a word.
        case = re.IGNORECASE if len(self.shown) > 3 else 0
        ticker = re.compile(rf"(?<!\w){re.escape(self.shown)}(?!\w)", case)

        def masked(texts: Sequence[str]) -> list[str]:
            return [_DATES.sub("[date]", ticker.sub("[the asset]", text)) for text in texts]

        days = [
            replace(
                day,
                shown=f"day {number}",
                price=100 * day.price / self.days[0].price,
                news=masked(day.news),
                filings=masked(day.filings),
            )
            for number, day in enumerate(self.days, start=1)
        ]
        return replace(self, shown="undisclosed", days=days)


def log_return(before: float, after: float) -> float:
    return math.log(after / before)


def built_in(name: str) -> Market:
    if name.lower() not in BUILT_IN:
        raise InputError(unknown("market", name, BUILT_IN))
    closes = read_prices(Path(__file__).with_name("markets.csv"), PriceFormat(symbol=name)).closes
    days = [Day(date=day, shown=str(day), price=price) for day, price in closes.items()]
    return Market(asset=name.lower(), shown="S&P 500", days=days)


def read_market(
    prices: Path, news: Path | None, spelling: PriceFormat, close: ClosingTime | None
) -> tuple[Market, list[str]]:
    """Returns the market, and warnings about it. A file of prices may hold its own news."""
    found = read_prices(prices, spelling)
    stories: News = {}
    filings: News = {}
    if source := news or (found.with_news and prices):
        close = close or ClosingTime.of_ticker(found.symbol or prices.stem)
        stories, filings = read_news(
            source, list(found.closes), symbol=found.symbol, close=close, order=spelling.date_order
        )
    days = [
        Day(
            date=day,
            shown=str(day),
            price=price,
            news=list(dict.fromkeys(stories.get(day, ()))),
            filings=filings.get(day, ()),
        )
        for day, price in found.closes.items()
    ]
    market = Market(asset=found.symbol or prices.stem, shown=found.symbol or "unnamed", days=days)
    return market, found.notes
