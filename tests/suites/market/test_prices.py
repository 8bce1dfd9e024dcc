"""Prices and news, as sites and spreadsheets export them."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import offscript
from offscript import InputError
from offscript.suites.market.markets import read_market
from offscript.suites.market.news import NEW_YORK_CLOSE, ClosingTime
from offscript.suites.market.prices import PriceFormat, read_prices
from tests.support.files import write_csv, write_workbook

TWO_DAYS = {date(2025, 1, 13): 1234.5, date(2025, 1, 14): 1240.25}


def prices(text, **spelling):
    Path("p.csv").write_text(text, encoding="utf-8")
    return read_prices(Path("p.csv"), PriceFormat(**spelling))


@pytest.mark.parametrize(
    ("name", "symbol", "count", "first", "close"),
    [
        ("excel_dayfirst_TSLA", None, 45, "2025-01-02", 379.28),
        ("investing_com_AAPL", None, 45, "2024-10-28", 233.40),
        ("nasdaq_com_AAPL", None, 45, "2025-01-13", 234.40),
        ("stockbench_6stocks_ohlcv_2025", "aapl", 148, "2024-12-13", 248.13),
        ("theatron_window_aapl_tsla_2025", "TSLA", 102, "2025-01-02", 379.28),
        ("yahoo_download_AAPL", None, 45, "2012-09-04", 87.12114),
        ("yfinance_multirow_TSLA", None, 45, "2025-04-25", 284.95),
    ],
)
def test_the_samples_load(samples, cli, name, symbol, count, first, close):
    chosen = ("--symbol", symbol) if symbol else ()
    shown = cli("show", "prices", samples / f"prices/{name}.csv", "--json", *chosen)
    days = json.loads(shown.out)
    assert (len(days), days[0]) == (count, {"date": first, "close": pytest.approx(close)})
    assert ("adjusted close" in shown.err) == name.startswith("yahoo")


@pytest.mark.parametrize(
    "text",
    [
        "Datum;Eröffnung;Schlusskurs\n14.01.2025;1;1.240,25\n13.01.2025;1;1.234,50 €",
        "Date\tDernier\n13 janv. 2025\t1\u202f234,5\n14 janv. 2025\t1 240,25",
        'Fecha,Último\n"13 de enero de 2025","1.234,5"\n14-ene-25,"1.240,25"',
        '日付,終値\n2025年1月13日,"1,234.5"\n2025/01/14,1240.25',
        "<TICKER>,<DATE>,<CLOSE>\nX.US,20250113,1234.5\nX.US,20250114,1240.25",
        "Date,Close\n45670,CHF 1'234.50\n45671,CHF 1'240.25",
        "time,close\n1736778600,1234.5\n1736865000000,1.24025E3",
        'Date,Open,Close*,Adj Close**\n"Jan 14, 2025",1,9,1240.25\n"Jan 14, 2025",0.25 Dividend\n'
        '"Mon, January 13th, 2025",1,9,1234.5\n*Close price adjusted for splits.',
        "Date,Prev Close,Close,VWAP\n13-Jan-2025,9,1234.5,9\n14-Jan-2025,9,1240.25,9",
        "Date,Close\n2025-01-13 00:00:00-05:00,1234.5\n1/14/2025 4:00:00 PM,$1240.25",
        "observation_date,SP500\n2025-01-13,1234.5\n2025-01-14,1240.25",
        ",X.Open,X.Close,X.Adjusted\n2025-01-13,1,9,1234.5\n2025-01-14,1,9,1240.25",
        "sep=;\nOf X\nDate:;2025-02-01\n\nDATE ; CLOSE;\n13/1/25;1234,5;\n;;\n14/1/25;1240,25;",
    ],
)
def test_exports_from_other_sites_and_locales(text):
    assert prices(text).closes == TWO_DAYS


@pytest.mark.parametrize(
    "text",
    [
        "Date,X,Y\n2025-01-13,1234.5,7\n2025-01-14,1240.25,8",
        "Price,Close,Close,Open\nTicker,Y,X,X\nDate,,,\n2025-01-13,7,1234.5,1\n2025-01-14,8,1240.25,1",
        "Ticker,Y,X,X\nPrice,Close,Open,Close\nDate,,,\n2025-01-13,7,1,1234.5\n2025-01-14,8,1,1240.25",
        "date,ticker,close\n2025-01-13,x,1234.5\n2025-01-13,Y,\n2025-01-14,X,1240.25",
    ],
)
def test_several_symbols_need_one_picked(text):
    assert prices(text, symbol="x").closes == TWO_DAYS
    for symbol, message in ((None, "Pick one with `symbol`"), ("Z", "unknown symbol")):
        with pytest.raises(InputError, match=message):
            prices(text, symbol=symbol)


def test_a_workbook_and_our_own_json_load():
    book = write_workbook(
        "p.ods", [["Notes"]], [["Date", "Close"], [45670, 1234.5], [45671, 1240.25]]
    )
    Path("p.json").write_text(json.dumps(offscript.show("prices", book)))
    assert read_prices(Path("p.json"), PriceFormat()).closes == TWO_DAYS


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    start=st.dates(date(1990, 1, 1), date(2060, 1, 1)),
    cents=st.lists(st.integers(1, 10**9), min_size=14, max_size=20),
    spelling=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%b %d, %Y", "%d %B %Y"]
    ),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    delimiter=st.sampled_from(",;\t"),
    step=st.sampled_from([1, -1]),
)
def test_any_spelling_reads_back(start, cents, spelling, marks, delimiter, step):
    closes = {start + timedelta(days=n): price / 100 for n, price in enumerate(cents)}
    swap = str.maketrans(",.", marks)
    rows = [(f"{day:{spelling}}", f"{price:,.2f}".translate(swap)) for day, price in closes.items()]
    path = Path(write_csv("p.csv", [("Date", "Close"), *rows[::step]], delimiter=delimiter))
    assert list(read_prices(path, PriceFormat()).closes.items()) == list(closes.items())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("01/01/2025;5\n01/02/2025;6", "row 3: the date '01/02/2025' could be day-first or"),
        ("13/01/2025;5\n01/14/2025;6", "row 3: '01/14/2025' is not day-first"),
        ("2025-01-13;5\n\n2025-01-13;5", "row 4: 2025-01-13 is also in row 2"),
        ("2025-01-13;5\n2025-02-30;5", "row 3: '2025-02-30' is not a date"),
        ("2025-01-13;5\nTotal;5", "row 3: 'Total' is not a date"),
        ("2025-01-13;5\n;5", "row 3: '' is not a date"),
        ("2025-01-13;5\n2025-01-14;", "row 3: the price is missing"),
        ("2025-01-13;5\n2025-01-14;null", "row 3: the price is 'null'"),
        ("2025-01-13;5\n2025-01-14;0", "row 3: .* not a positive number"),
        ("2025-01-13;5\n2025-01-14;-$5", "row 3: .* not a positive number"),
        ("2025-01-13;5.5\n2025-01-14;5,5", "row 3: the price is '5,5'"),
        ("2025-01-13;987\n2025-01-14;1,001", "row 3: the comma in '1,001' could mark"),
        ("25-01-13;5\n25-01-14;6", "365 days apart"),
        ("2025-01-13;5", "fewer than two days"),
    ],
)
def test_what_is_doubtful_or_wrong_names_its_row(rows, message):
    with pytest.raises(InputError, match=message):
        prices(f"Date;Close\n{rows}")


def test_options_settle_what_a_file_leaves_open():
    found = prices(
        "Date;Close\n01/02/2025;987\n02/02/2025;1,001", date_order="day-first", decimal="point"
    )
    assert found.closes == {date(2025, 2, 1): 987, date(2025, 2, 2): 1001}


def test_missing_days_and_splits_earn_a_warning():
    notes = prices("date,close\n2025-01-13,40\n2025-01-14,10\n2025-01-24,10").notes
    assert "before 2025-01-24" in notes[0] and "jumps on 2025-01-14" in notes[1]


@pytest.mark.parametrize(
    ("heading", "when", "close", "day"),
    [
        ("date", "2025-03-07", NEW_YORK_CLOSE, 10),
        ("date", "2025-03-08", NEW_YORK_CLOSE, 10),
        ("date", "2025-03-07 15:59", NEW_YORK_CLOSE, 7),
        ("date", "Mar 7, 2025 4:00 PM ET", NEW_YORK_CLOSE, 10),
        ("published", "2025-03-07T20:59:00Z", NEW_YORK_CLOSE, 7),
        ("published", "2025-03-10T20:30:00Z", NEW_YORK_CLOSE, 11),  # Summer time has begun.
        ("pubDate", "Fri, 07 Mar 2025 03:00:00 +0900", NEW_YORK_CLOSE, 6),
        ("published_utc", "2025-03-07 18:00", NEW_YORK_CLOSE, 7),
        ("datetime", "1741381200", NEW_YORK_CLOSE, 10),
        ("date", "2025-03-07T16:45:00Z", "17:30 Europe/Berlin", 10),
        ("date", "2025-03-11 17:00", NEW_YORK_CLOSE, None),
        ("date", "2025-01-01", NEW_YORK_CLOSE, None),
    ],
)
def test_news_waits_for_the_first_close_that_could_know_it(heading, when, close, day):
    prices("date,close\n" + "".join(f"2025-03-{n:02},5\n" for n in (6, 7, 10, 11)))
    rows = [(heading, "ticker", "title"), (when, "X", "Ours."), (when, "Y", "Theirs.")]
    news = Path(write_csv("n.csv", rows))
    market, _ = read_market(Path("p.csv"), news, PriceFormat(symbol="X"), ClosingTime.parse(close))
    found = {day.date.day: day.news for day in market.days if day.news}
    assert found == ({day: ["Ours."]} if day else {})


def test_the_sample_news_loads(samples):
    close, spelling = ClosingTime.parse(NEW_YORK_CLOSE), PriceFormat(symbol="MSFT")
    news = samples / "news/stockbench_6stocks_headlines_2025.csv"
    market, _ = read_market(
        samples / "prices/stockbench_6stocks_ohlcv_2025.csv", news, spelling, close
    )
    assert sum(len(day.news) for day in market.days) > 200
    market, _ = read_market(
        samples / "news/investorbench_jnj_2020_2021.json", None, PriceFormat(), close
    )
    assert (len(market.days), sum(bool(day.filings) for day in market.days)) == (291, 5)
