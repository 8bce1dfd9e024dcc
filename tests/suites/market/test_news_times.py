"""News that may come from after the close waits a day."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from offscript import InputError
from offscript.suites.market.markets import read_market
from offscript.suites.market.prices import PriceFormat
from tests.support.files import write_csv


def waits(columns, day="2025-03-04", symbol="X", closed=(), above=()):
    """Returns how many days after `day` the one item is shown."""
    start = date.fromisoformat(day)
    days = (start + timedelta(days=n) for n in range(-1, 8))
    open_days = [one for one in days if one.weekday() < 5 and str(one) not in closed]
    prices = write_csv("p.csv", [("date", "close"), *((one, 5) for one in open_days)])
    item = {"Date": day} | columns | {"Headline": "Rain."}
    item = {heading: cell for heading, cell in item.items() if cell is not None}
    news = write_csv("n.csv", [*above, item, item.values()])
    market, _ = read_market(Path(prices), Path(news), PriceFormat(symbol=symbol), None)
    (shown,) = (one.date for one in market.days if one.news)
    return (shown - start).days


@pytest.mark.parametrize(
    "heading", ["Time (EST)", "Hour", "Stunde", "時刻", "Published time", "released", "time_et"]
)
def test_a_time_counts_under_any_heading(heading):
    for early, late in (("09:30", "17:30"), ("3:59 PM", "4:00 PM"), ("15h30", "17h30")):
        assert (waits({heading: early}), waits({heading: late})) == (0, 1)


@pytest.mark.parametrize(
    ("columns", "days"),
    [
        ({}, 1),
        ({"Time": ""}, 1),
        ({"Time": "after hours"}, 1),
        ({"Time": "00:00"}, 1),
        ({"Date": "2025-03-04 00:00:00"}, 1),
        ({"Date": "2025-03-04T00:00:00Z"}, 1),
        ({"Date": "2025-03-04T05:00:00Z"}, 1),  # Midnight in New York.
        ({"Date": "1741046400"}, 1),
        ({"Date": "2025-03-04 00:00:00", "Time": "17:30"}, 1),
        ({"Date": "2025-03-04 00:00:00", "Time": "09:30"}, 0),
        ({"Hour": "15"}, 0),
        ({"Hour": "17"}, 1),
        ({"Time": "1730"}, 1),
        ({"Time": "930"}, 0),
        ({"Time": "0.72916"}, 1),
        ({"Time": "5:30", "AM/PM": "PM"}, 1),
        ({"Time": "09:30", "Updated": "17:30"}, 1),
        ({"Time": "09:30", "Scraped": "2025-06-01 17:30"}, 0),
        ({"Duration": "02:30", "Likes": "9"}, 1),
        ({"Time": "09:30", "Publisher": "Tokyo Post"}, 0),
        ({"Time (PST)": "14:00"}, 1),
        ({"Time (PST)": "12:00"}, 0),
        ({"Time (Pacific)": "14:00"}, 1),
        ({"Time (UTC-8)": "14:00"}, 1),
        ({"Time (UTC)": "20:30"}, 0),
        ({"Time (London)": "20:30"}, 0),
        ({"Time (CST)": "15:30"}, 1),
        ({"Time (XYT)": "12:00"}, 1),
        ({"Date": None, "Timestamp (PT)": "2025-03-04 14:00"}, 1),
        ({"Date": "2025-03-04 2:00 PM PST"}, 1),
        ({"Time": "14:00 PST"}, 1),
        ({"Time": "14:00", "Zone": "America/Los_Angeles"}, 1),
        ({"Time": "14:00", "x": "PST"}, 1),
        ({"Time": "14:00", "UTC offset": "-08:00"}, 1),
        ({"Time": "14:00", "Timezone": "Atlantis"}, 1),
        ({"Date": "2025-03-04 17:30", "tz": "UTC"}, 0),
        ({"Date": "2025-03-04 23:00", "Time zone": "Asia/Tokyo"}, 0),
    ],
)
def test_an_item_waits_unless_it_surely_came_before_the_close(columns, days):
    assert waits(columns) == days


def test_a_zone_in_a_title_counts():
    assert waits({"Time": "14:00"}, above=[["All times are PST"]]) == 1


@pytest.mark.parametrize(("day", "days"), [("2024-07-03", 2), ("2024-11-29", 3), ("2024-12-24", 2)])
def test_new_york_closes_early_on_three_days(day, days):
    closed = ("2024-07-04", "2024-12-25")
    assert [waits({"Time": at}, day, closed=closed) for at in ("12:30", "13:30")] == [0, days]


def test_another_market_has_its_own_close():
    late = {"Date": "2025-03-04T17:00:00Z"}
    assert [waits(late, symbol=symbol) for symbol in ("BRK.B", "SAP.DE", "7203.T")] == [0, 1, 1]
    assert waits({"Time": "13:00"}, symbol="0700.HK") == 0
    assert waits({"Time": "13:00"}, symbol="0700.HK", closed=["2025-03-05"]) == 2
    with pytest.raises(InputError, match="`close`"):
        waits(late, symbol="ABC.JO")


def test_the_authors_layout_keeps_its_dates():
    rows = [(f"2025-03-0{n}", "X", 5, f"On {n}.", "", "") for n in (3, 4, 5)]
    file = write_csv("x.csv", [("date", "asset", "prices", "news", "10k", "10q"), *rows])
    market, _ = read_market(Path(file), None, PriceFormat(), None)
    assert [day.news for day in market.days] == [["On 3."], ["On 4."], ["On 5."]]
