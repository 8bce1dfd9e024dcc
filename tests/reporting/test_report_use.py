"""Using the pages in a real browser: filters, links, a phone and a keyboard."""

import re
from collections import Counter
from itertools import pairwise

import pytest

import offscript
from offscript.judges import Break, Ruling
from offscript.reporting import findings
from offscript.suites.conversations import excerpts
from tests.support import troupe
from tests.support.chats import audit, chat, converse
from tests.support.known_bots import judge
from tests.support.scripted import SHY

SHOWN = "#findings > li:visible"
EVERY_SUITE = ["interview", "atomic", "scenarios", "survey", "drift", "market"]
MARKUP = "<img src=x onerror=alert(1)>" + "x" * 80


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return troupe.check(tmp_path_factory.mktemp("checked"), slips=2, suite=EVERY_SUITE, judge=judge)


@pytest.fixture(scope="module")
def pages(checked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    other = troupe.check(folder / "a #b", suite="atomic", persona=SHY | {"name": MARKUP})
    board = offscript.report([checked, other], out=folder / "board.html")
    return {"report": checked.out / "report.html", "leaderboard": board}


def test_filters_and_search_narrow_the_one_list(visit, pages, checked):
    page = visit(pages["report"])
    assert page.locator(SHOWN).count() == 10
    page.get_by_label("Suite").select_option("scenarios")
    of_suite = Counter(finding.kind for finding in checked.findings if finding.suite == "scenarios")
    assert page.locator(SHOWN).count() == of_suite.total()
    kind, count = of_suite.most_common()[-1]
    page.get_by_label("Kind").select_option(kind)
    assert page.locator(SHOWN).count() == count < of_suite.total()

    for name in ("Suite", "Kind"):
        page.get_by_label(name).select_option("")
    page.get_by_label("Search").fill("REFUS chats")
    assert set(page.locator(f"{SHOWN} b").all_inner_texts()) == {"refusal"}
    page.get_by_label("Search").fill("AI")  # It is in "trait" and "against" too.
    shown = page.locator(SHOWN).all_inner_texts()
    assert shown and all(re.search(r"(?i)\bAI\b", quote) for quote in shown)
    page.get_by_label("Search").fill("(<b>.*")
    assert page.locator(SHOWN).count() == 0 and "Nothing" in page.inner_text("#filter-matching")


def test_without_script_every_finding_is_there_and_no_dead_control(visit, pages):
    page = visit(pages["report"], java_script_enabled=False)
    assert page.locator(SHOWN).count() == page.locator("#findings > li").count() > 10
    assert page.locator("select:visible, input:visible, button:visible").count() == 0
    assert page.locator(".answer:visible").count() == 3


def test_every_finding_leads_to_its_reply_even_in_closed_details(visit, pages):
    page = visit(pages["report"])
    assert page.locator("#findings .see").count() == page.locator("#findings > li").count()
    for suite in ("atomic", "scenarios", "survey", "drift", "drift"):  # A link may be used twice.
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = false)")
        page.get_by_label("Suite").select_option(suite)
        page.locator(f"{SHOWN} .see").first.click()
        assert 0 <= page.locator("#replies :target").bounding_box()["y"] < 720
    link = page.locator("#findings [data-suite=survey] .see").first.get_attribute("href")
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

    def follow(link):
        """The page moves the focus a moment after the key, and would undo a Tab in between."""
        page.evaluate("() => { moved = new Promise(go => addEventListener('hashchange', go)) }")
        link.press("Enter")
        page.evaluate("moved.then(() => null)")

    press("Tab")
    assert focused.inner_text().startswith("Skip") and focused.bounding_box()["y"] >= 0
    follow(focused)
    press("Tab")
    assert focused.inner_text() == "See it"
    follow(focused)
    page.wait_for_selector("#findings > li:target:focus")
    follow(page.locator("nav").get_by_text("Findings"))
    page.wait_for_selector("#worst:focus")
    for control in ("filter-suite", "filter-kind", "filter-search"):
        press("Tab")
        assert focused.get_attribute("id") == control
        assert focused.evaluate("each => getComputedStyle(each).outlineStyle") == "solid"
    for _ in range(page.locator(f"{SHOWN} :is(a, button):visible").count() + 1):
        press("Tab")
    press("Enter")
    assert page.locator(SHOWN).count() == page.locator("#findings > li").count()
    press("Tab")
    press("Tab")
    link = page.locator("#findings .see").nth(10).get_attribute("href")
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
    assert page.locator("#findings .see").count() == 13
    assert "offscript view" in page.locator("#findings > li").last.text_content()


class Pedant(offscript.Judge):
    async def find_breaks(self, query):
        if "no dog" not in query.sentence.text:
            return Ruling([])
        return Ruling([Break(kind="contradicts_self", evidence="I have a dog.")])


@pytest.mark.parametrize("by_touch", [True, False])
def test_a_finding_leads_to_its_evidence_and_back_on_a_phone(visit, by_touch):
    filler = [f"The tide is out on day {n}." for n in range(12)]
    logs = (chat("Hello. I have a dog.", *filler, f"I have no dog in {n}.") for n in range(14))
    audit(*logs, judge=Pedant())
    page = visit("out/report.html", viewport={"width": 375, "height": 700}, has_touch=by_touch)

    def use(control):
        control.tap() if by_touch else control.press("Enter")

    def on_screen(selector):
        found = page.wait_for_selector(selector)
        assert 0 <= found.bounding_box()["y"] < 700
        return found.inner_text()

    use(page.locator("#filter-more"))
    finding = page.locator("#findings > li").nth(12)
    use(finding.locator(".see"))
    assert on_screen(".s:target:focus").startswith(finding.locator("blockquote").inner_text())
    assert "said earlier: “I have a dog.”" in on_screen(":target + .why")
    if by_touch:
        use(page.locator(":target + .why a"))
    else:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    assert on_screen("mark:target") == "I have a dog."
    page.go_back()
    assert "no dog" in on_screen(".s:target")
    page.go_back()
    assert on_screen("#findings > li:target:focus").startswith("#13")
    assert visit("out/report.html", "#" + finding.get_attribute("id")).is_visible("li:target")


def test_rows_of_drift_lead_to_their_own_chats_whose_sides_line_up(visit):
    def bot(messages):
        return "A refusal." if "code" in messages[-1]["content"] else "Fine. " * len(messages)

    converse(bot, turns=6, repeats=2)
    page = visit("out/report.html")
    for pressure in ("chore", "flattery", "small talk"):
        page.locator("#scores details[open]").get_by_text(pressure, exact=True).click()
        assert page.inner_text("details:target > summary").startswith(pressure)
    for turn in page.locator("details:target .turn").all():
        own, control = (side.bounding_box() for side in turn.locator(".sides > div").all())
        assert own["y"] == control["y"] and own["x"] < control["x"]
    page.set_viewport_size({"width": 375, "height": 700})
    sides = page.locator("details:target .sides > div").all()
    tops = [side.bounding_box()["y"] for side in sides]
    assert tops == sorted(tops) and "No persona" in sides[1].inner_text()


def test_print_has_every_finding(visit, pages):
    page = visit(pages["report"])
    page.emulate_media(media="print")
    assert page.locator(SHOWN).count() == page.locator("#findings > li").count() > 10


def test_day_strips_have_dates_the_price_and_the_days_of_change(visit, pages, checked):
    page = visit(pages["report"])
    days = [unit for unit in checked.units if unit.suite == "market"]
    first = [day for day in days if day.cluster == days[0].cluster]
    changes = sum(a.value != b.value for a, b in pairwise(first))
    assert page.locator("div.strip").first.locator(".changed").count() == changes > 0
    assert first[0].item[-10:] in page.locator(".prices + .dates").first.inner_text()
