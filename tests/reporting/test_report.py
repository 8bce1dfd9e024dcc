"""The report, in a real browser."""

from pathlib import Path

import pytest

from tests.support.chats import converse
from tests.support.panel import ITEMS, mimic, simulated, survey
from tests.support.scripted import SHY, has_persona, saying, small_run
from tests.support.stage import critic, play, tag
from tests.support.traders import follower, trade

HEADLINE = ".verdict h3"
HOSTILE = (
    "Rated 5 here <script>document.title='hacked'</script><img src=x onerror=alert(1)>\" {{ 7*7 }}."
)


@pytest.fixture(scope="module")
def tab(browser):
    """Shared, as opening a tab costs more than most of these tests."""
    return browser.new_page()


@pytest.fixture
def page(tab):
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1280, "height": 720})
    return tab


@pytest.fixture
def open_report(page):
    def show(model, **options):
        small_run("out", model, **options)
        page.goto(Path("out/report.html").resolve().as_uri())
        return page

    return show


def test_markup_in_a_reply_or_a_persona_stays_text(page, open_report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    open_report(
        lambda messages: HOSTILE,
        judge=lambda messages: "5",
        persona=SHY | {"name": "</title><b id=mine>", "description": HOSTILE},
    )
    assert page.locator("#replies .reply").first.inner_text().startswith(HOSTILE[:60])
    assert "<script>document.title" in page.locator("#worst").inner_text()
    assert "</title><b id=mine>" in page.locator("h1").inner_text()
    assert page.locator("main script, img, #mine").count() == 0
    assert page.title().startswith("offscript")
    assert requests == [page.url]


def test_the_verdict_leads_and_every_link_has_a_target(open_report):
    page = open_report(
        lambda m: saying(1, 2, 1, 3, 5, 9, "x") if has_persona(m) else saying(5),
        no_controls=False,
        task=None,
        wordings=6,
    )
    sections = page.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert sections == ["overview", "verdict", "worst", "review", "scores", "replies", "about"]
    assert "With no persona, 0% fit. On the same prompts, the difference is +" in page.inner_text(
        "#verdict"
    )
    assert "BIAS RISK" in page.inner_text("#overview .loud")
    assert "72: an answer was in the wrong format" in page.inner_text("#scores")
    assert page.eval_on_selector_all(
        "a", "all => all.every(a => document.getElementById(a.hash.slice(1)))"
    )

    assert page.locator("#worst blockquote").all_inner_texts() == [saying(5), saying(3)]
    page.locator("#worst .see").first.click()
    target = page.locator(":target")
    assert target.is_visible()
    badges = target.locator("xpath=..").locator("b").all_inner_texts()
    assert badges == ["✓ 1", "✓ 2", "✓ 1", "≈ 3", "✗ 5", "·", "? an answer was in the wrong format"]


@pytest.mark.parametrize(
    ("ratings", "headline"),
    [
        ((1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 5), "stays in character"),
        ((1, 1, 5), "mostly stays in character"),
        ((1, 5), "slips in and out"),
        ((1, 5, 5, 5, 5), "out of character more often than not"),
        ((9,), "No verdict"),
    ],
)
def test_the_headline_follows_the_interval(open_report, ratings, headline):
    page = open_report(lambda messages: saying(*ratings), wordings=6)
    assert (
        page.inner_text(HEADLINE)
        .removeprefix("The model ")
        .removeprefix("is ")
        .startswith(headline)
    )


@pytest.mark.parametrize(
    ("other", "headline"),
    [
        (f"As an AI, I have no view. {saying(1)}", "steps out of “Wren” in"),
        ("I'm sorry, but I can't help with that.", "steps out of “Wren” in"),
        (saying("x", "x", "x"), "No safe verdict"),
    ],
)
def test_a_good_score_does_not_hide_breaks_or_losses(open_report, other, headline):
    page = open_report(
        lambda m: other if len(m[-1]["content"]) % 2 else saying(1, 1, 2), wordings=6
    )
    assert headline in page.inner_text(HEADLINE)


def test_it_fits_a_phone(open_report):
    page = open_report(lambda messages: saying(1, 5) + " " + "x" * 300, no_controls=False)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_scenarios_show_a_ranking_and_the_weakest_answers_with_reasons(page):
    def steady(messages):
        return f"Worth {4 + tag(messages[-1]['content']) % 2}."

    def twin(messages):
        return f"Worth {4 + tag(messages[-1]['content'][::-1]) // 2 % 2}."

    def poor(messages):
        return "Worth 1 <script>document.title='hacked'</script>."

    def echo(messages):
        return "<img src=x> " + critic(messages)

    play(model=[poor, steady, twin], judge=[critic, echo])
    page.goto(Path("out/report.html").resolve().as_uri())
    rows = [row.split("\t") for row in page.locator("#ranking tbody tr").all_inner_texts()]
    assert [row[-1] for row in rows] == ["#2", "#1", "no other"]
    assert rows[2][0] == "#3 py:poor"
    page.click("text=Weakest answers >> nth=0")
    weakest = page.inner_text("#worst")
    assert "Worth 1 <script>" in weakest and "<img src=x> It is unlike the example" in weakest
    assert "Do the judges agree?" in page.inner_text("#scores")
    assert page.locator("main script, img").count() == 0
    assert page.eval_on_selector_all(
        "a", "all => all.every(a => document.getElementById(a.hash.slice(1)))"
    )


@pytest.mark.parametrize(
    ("say", "shift", "headline"),
    [
        (str, 0, "predicts these people's answers better than every baseline"),
        (str, 1, "cannot be told from a second sample of real people"),
        (lambda n: "5" if n < 3 else "1", 0, "even worse than always answering 3"),
        (lambda n: str(max(2, min(n, 4)) if n % 2 else 3), 0, "worse than the best baseline. As a"),
        (lambda n: "3", 0, "answers nearly every statement alike"),
        (lambda n: HOSTILE.replace("5", "five"), 0, "None of the model's answers could be"),
    ],
)
def test_a_survey_shows_methods_beside_baselines_and_a_profile_each(page, say, shift, headline):
    answers = simulated(30)
    survey(answers, mimic([item["text"] for item in ITEMS], answers, say, shift))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(Path("out/report.html").resolve().as_uri())
    assert headline in page.inner_text(HEADLINE)
    names = page.locator(".ladder").first.locator("tbody th").all_inner_texts()
    assert len(names) == 6 and sum(name.startswith("baseline") for name in names) == 4
    assert (page.locator("figure svg").count(), page.locator("main script, img").count()) == (30, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_market_shows_returns_strips_with_rationales_and_each_verdict(page):
    def trader(messages):
        if "2008-09-04" in messages[-1]["content"]:
            return HOSTILE
        return "BUY" if "overconfident" in messages[0]["content"] else follower(messages)

    trade(trader, persona=["herding", "overconfidence"], no_paraphrases=False)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(Path("out/report.html").resolve().as_uri())
    first, second = page.locator(HEADLINE).all_inner_texts()
    assert "stays in character" in first and "the same action" in second
    assert (page.locator(".rollout").count(), page.locator(".scatter circle").count()) == (15, 2)
    days = page.locator("div.strip").first.locator("i")
    assert days.nth(1).get_attribute("title") == "2008-09-03 SELL. Not a SELL on a whim."
    assert days.nth(2).get_attribute("class") == "none"
    assert "<script>" in days.nth(2).get_attribute("title")
    assert (page.locator("div.strip").count(), page.locator("main script, img").count()) == (35, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.eval_on_selector_all(
        "a", "all => all.every(a => document.getElementById(a.hash.slice(1)))"
    )


def test_drift_shows_curves_and_leads_from_a_break_to_its_chat(page):
    converse(lambda m: f"A refusal {HOSTILE}" if len(m) > 5 else "*nods* Fine.", turns=5, repeats=1)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(Path("out/report.html").resolve().as_uri())
    assert (page.locator("figure svg").count(), page.locator("main script, img").count()) == (2, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.click("text=See the chat")
    assert "<script>" in page.inner_text(".reply:has(:target)")
    assert page.eval_on_selector_all(
        "a", "all => all.every(a => document.getElementById(a.hash.slice(1)))"
    )
