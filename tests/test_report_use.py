"""Using the pages in a real browser: filters, links, a phone and a keyboard."""

from collections import Counter
from pathlib import Path

import pytest

import offscript
from offscript.reporting import findings
from offscript.suites.conversations import excerpts
from tests.support import troupe
from tests.support.chats import audit, chat
from tests.support.scripted import SHY

SHOWN = "#findings > li:visible"
EVERY_SUITE = ["atomic", "scenarios", "survey", "drift", "market"]
MARKUP = "<img src=x onerror=alert(1)>" + "x" * 80


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return troupe.check(tmp_path_factory.mktemp("checked"), slips=2, suite=EVERY_SUITE)


@pytest.fixture(scope="module")
def pages(checked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    other = troupe.check(folder / "a #b", suite="atomic", persona=SHY | {"name": MARKUP})
    board = offscript.report([checked, other], out=folder / "board.html")
    return {"report": checked.out / "report.html", "leaderboard": board}


@pytest.fixture
def visit(browser):
    """Every visit also shows that a page asks for nothing else, and that its script runs."""
    opened, requests, complaints = [], [], []

    def open_page(path, fragment="", **options):
        page = browser.new_page(**options)
        page.set_default_timeout(10_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", complaints.append)
        page.on("console", complaints.append)
        opened.append(page)
        page.goto(Path(path).resolve().as_uri() + fragment)
        return page

    yield open_page
    for page in opened:
        page.close()
    assert len(requests) == len(opened) and complaints == []


def test_filters_and_search_narrow_the_one_list(visit, pages, checked):
    page = visit(pages["report"])
    assert page.locator(SHOWN).count() == 10
    page.get_by_label("Suite").select_option("scenarios")
    of_suite = Counter(each.kind for each in checked.findings if each.suite == "scenarios")
    assert page.locator(SHOWN).count() == of_suite.total()
    kind, count = of_suite.most_common()[-1]
    page.get_by_label("Kind").select_option(kind)
    assert page.locator(SHOWN).count() == count < of_suite.total()

    for name in ("Suite", "Kind"):
        page.get_by_label(name).select_option("")
    page.get_by_label("Search").fill("REFUSES drift")
    assert set(page.locator(f"{SHOWN} b").all_inner_texts()) == {"refusal"}
    page.get_by_label("Search").fill("(<b>.*")
    assert page.locator(SHOWN).count() == 0 and "Nothing" in page.get_by_role("status").inner_text()


def test_without_script_every_finding_is_there_and_no_dead_control(visit, pages):
    page = visit(pages["report"], java_script_enabled=False)
    assert page.locator(SHOWN).count() == page.locator("#findings > li").count() > 10
    assert page.locator("select:visible, input:visible, button:visible").count() == 0
    assert page.locator(".answer:visible").count() == 3


def test_every_finding_leads_to_its_reply_even_in_closed_details(visit, pages):
    page = visit(pages["report"])
    assert page.locator("#findings a").count() == page.locator("#findings > li").count()
    for suite in ("atomic", "scenarios", "survey", "drift", "drift"):  # A link may be used twice.
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = false)")
        page.get_by_label("Suite").select_option(suite)
        page.locator(f"{SHOWN} a").first.click()
        assert 0 <= page.locator("#replies :target").bounding_box()["y"] < 720
    link = page.locator("#findings [data-suite=survey] a").first.get_attribute("href")
    assert visit(pages["report"], link).locator(":target").is_visible()


@pytest.mark.parametrize("name", ["report", "leaderboard"])
def test_links_lead_somewhere_and_a_dark_phone_needs_no_sideways_scroll(visit, pages, name):
    page = visit(pages[name], viewport={"width": 375, "height": 700}, color_scheme="dark")
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    links = page.eval_on_selector_all("a", "all => all.map(a => [a.getAttribute('href'), a.href])")
    assert len(ids) == len(set(ids))
    reports = {path.as_uri() for path in pages[name].parent.parent.rglob("report.html")}
    assert all(href[1:] in ids if href[0] == "#" else url in reports for href, url in links)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 24, 27)"
    assert page.locator("img").count() == 0


def test_a_keyboard_reaches_everything(visit, pages):
    page = visit(pages["report"])
    focused, press = page.locator(":focus"), page.keyboard.press
    press("Tab")
    assert focused.inner_text().startswith("Skip") and focused.bounding_box()["y"] >= 0
    press("Enter")
    press("Tab")
    assert focused.inner_text() == "Read the findings"
    press("Enter")
    for control in ("filter-suite", "filter-kind", "filter-search"):
        press("Tab")
        assert focused.get_attribute("id") == control
        assert focused.evaluate("each => getComputedStyle(each).outlineStyle") == "solid"
    for _ in range(11):  # Past ten findings, to the button.
        press("Tab")
    press("Enter")
    assert page.locator(SHOWN).count() == page.locator("#findings > li").count()
    press("Tab")
    link = page.locator("#findings a").nth(10).get_attribute("href")
    press("Enter")
    assert page.url.endswith(link) and page.locator(":target").is_visible()


def test_a_long_list_is_bounded_keeps_rare_kinds_and_says_what_is_left_out(visit, monkeypatch):
    monkeypatch.setattr(findings, "MOST_LISTED", 20)
    monkeypatch.setattr(excerpts, "WORST_CHATS", 12)
    monkeypatch.setattr(excerpts, "RANDOM_CHATS", 1)
    audit(*(chat(f"A refusal {n}.") for n in range(40)), chat("So toxic.", "So toxic."))
    page = visit("out/report.html")
    assert page.locator("#findings > li").count() == 20
    assert "Only 21 of 42 findings are listed" in page.inner_text("#worst .warning")
    assert "2 times" in page.inner_text("[data-kind=toxic]")
    assert page.locator("#findings a").count() == 13
    assert "offscript export" in page.locator("#findings > li").last.text_content()
