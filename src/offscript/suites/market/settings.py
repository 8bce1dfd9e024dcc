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
    all_experiments: bool = switch("With --published, run every stock and method of the paper.")
    market: Many[str] = option("NAME", "A built-in market: crash (default), rebound or flat.", ())
    prices: UserPath | None = option("FILE", "A file of your own daily prices.")
    news: UserPath | None = option("FILE", "A file of news to go with your own --prices.")
    close: str | None = option(
        "TIME",
        "The time at which the market closes. News after it is shown on the next day. The "
        f'default is the ticker\'s own closing time, or "{NEW_YORK_CLOSE}".',
    )
    start: date | None = option("DATE", "The first day, as 2025-01-31.")
    days: Annotated[int, Field(ge=2)] | None = option("N", "Use only N trading days.")
    blind: bool = switch("Hide the ticker and dates, and rebase prices to 100.")
    method: Many[str] = option(
        "NAME", "zero-shot (default), one-shot, cot, one-shot-p or one-shot-n.", ()
    )
    example_action: str | None = option(
        "ACTION", "The action that your persona takes in the one-shot example."
    )
    no_paraphrases: bool = switch("Skip the paraphrased personas.")
    no_shuffled_news: bool = switch(
        "Skip the rollouts with shuffled news, which test whether the model responds to the news."
    )
    from_: UserPath | None = option("DIR", "Score rollouts that the authors' code saved.")


def normalised(given: str, joint: str) -> str:
    return re.sub(r"[\s_-]+", joint, given.strip().lower())
