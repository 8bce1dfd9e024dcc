"""What a user can choose about a replay."""

import re
from datetime import date
from typing import Annotated

from pydantic import Field

from offscript.inputs.settings import Many, UserPath, option, switch
from offscript.suites.market.news import NEW_YORK_CLOSE
from offscript.suites.market.prices import PriceFormat

METHODS = ("zero-shot", "one-shot", "cot", "one-shot-p", "one-shot-n")


class MarketSettings(PriceFormat):
    published: bool = switch(
        "Use the authors' AAPL and TSLA, news and prompts. --symbol may be BMRN or AAPL-R2 too."
    )
    all_experiments: bool = switch("With --published: each stock and method that the paper has.")
    market: Many[str] = option("NAME", "A built-in one: crash (default), rebound or flat.", ())
    prices: UserPath | None = option("FILE", "Your daily prices.")
    news: UserPath | None = option("FILE", "News for your prices.")
    close: str | None = option(
        "TIME", f'Later news waits a day. By default the ticker\'s, or "{NEW_YORK_CLOSE}".'
    )
    start: date | None = option("DATE", "The first day, as 2025-01-31.")
    days: Annotated[int, Field(ge=2)] | None = option("N", "Only N trading days.")
    blind: bool = switch("Hide the ticker and dates, and rebase prices to 100.")
    method: Many[str] = option(
        "NAME", "zero-shot (default), one-shot, cot, one-shot-p or one-shot-n.", ()
    )
    example_action: str | None = option("ACTION", "Your persona's answer to the one-shot example.")
    no_paraphrases: bool = switch("Skip the paraphrased personas.")
    no_shuffled_news: bool = switch("Skip the rollouts that show whether it goes by the news.")
    from_: UserPath | None = option("DIR", "Score rollouts that the authors' code saved.")


def normalised(given: str, joint: str) -> str:
    return re.sub(r"[\s_-]+", joint, given.strip().lower())
