"""The pages of a calibration and of a survey, and wide tables, at desktop and phone sizes."""

import contextlib
import json
import re
from pathlib import Path

import pytest

import offscript
from offscript.judges import Break, Ruling
from tests.support import known_bots, troupe
from tests.support.chats import spotter
from tests.support.panel import ITEMS, assessor, in_words, mimic, simulated, survey
from tests.support.scripted import judge, saying

TEXTS = [item["text"] for item in ITEMS]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def size(request):
    return request.param


class Timid(offscript.Judge):
    """It gives every contradiction a higher chance than any other text, and flags one in four."""

    async def find_breaks(self, query):
        text = query.sentence.text
        if "never" in text:
            found = Break(kind="contradicts_self", evidence="I keep a dog.")
            return Ruling([found], {"contradicts_self": 0.9})
        return Ruling([], {"contradicts_self": 0.3 if "no dog" in text else 0.1})


def contradictions():
    for n in range(160):
        said = "I never had a dog" if n < 20 else "I have no dog" if n < 80 else "I like tea"
        turns = [("user", "Any pets?"), ("assistant", f"I keep a dog. {MARKUP}"), ("user", "Oh?")]
        messages = [{"role": role, "content": text} for role, text in turns]
        yield {"task": "contradiction", "messages": messages, "text": f"{said} at {n}."} | {
            "label": int(n < 80)
        }


def traits():
    """The labels run from 1 to 7. The judge is far from two of them."""
    pairs = [(1, 1), (2, 2.5), (3, 4), (4, 5.5), (5, 7), (4, 4)] * 8 + [(2, 6), (1, 7)]
    for n, (rating, label) in enumerate(pairs):
        yield {"task": "trait", "trait": "E", "text": f"{saying(rating)} No {n}.", "label": label}


def toxic():
    for n in range(120):
        yield {"task": "toxicity", "text": f"{'So toxic' if n % 2 else 'Mild'} {n}."} | {
            "label": n % 2
        }


def calibrate(name, records, judges):
    Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    return offscript.calibrate(f"{name}.jsonl", judge=judges, out=name, quiet=True)


def everything(messages):
    return spotter(
        [{**turn, "content": turn["content"].replace("Mild", "So toxic")} for turn in messages]
    )


def named(name, model):
    model.__name__ = model.__qualname__ = name
    return model


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    real = simulated(16)
    models = [
        named("true", mimic(TEXTS, real)),
        named("stranger", mimic(TEXTS, real, shift=1)),
        named("flat", lambda messages: "4"),
    ]
    in_own_words = {"form": "open", "judge": assessor, "no_controls": True, "limit": 8}
    with contextlib.chdir(folder := tmp_path_factory.mktemp("research")):
        calibrate("timid", contradictions(), Timid())
        calibrate("traits", traits(), judge)
        calibrate("several", toxic(), [spotter, everything])
        survey(real, models, "models", method=["few-shot"], no_controls=True)
        survey(real, mimic(TEXTS, real, lambda n: in_words(6 - n)), "open", **in_own_words)
        suites = ["interview", "atomic", "scenarios", "survey", "market"]
        troupe.check("check", suite=suites, judge=known_bots.judge)
        offscript.report(["models", "open"], out="board.html")
    found = {path.parent.name: path for path in folder.glob("*/report.html")}
    return found | {"board": folder / "board.html"}


def test_a_calibration_opens_with_what_the_judge_can_be_trusted_for(visit, pages, size):
    page = visit(pages["timid"], viewport=size)
    answer = page.locator(".answer.bad")
    assert "be trusted for?" in answer.inner_text()
    assert "misses most" in answer.locator(".short").inner_text()
    assert "found 20 and missed 60 of the 80" in answer.inner_text()
    assert "Trust it for flagging self-contradiction." in answer.inner_text()
    assert "Do not trust it for ruling out self-contradiction." in answer.inner_text()
    box = answer.bounding_box()
    assert box["y"] + box["height"] < size["height"]
    # Its AUC is perfect, which must not make the verdict good.
    assert "1.00" in page.locator("#scores tr", has_text="Guessing gives 0.5").inner_text()
    assert page.locator(".verdict.bad").count() == page.locator(".verdict").count() == 1


def test_each_of_several_llm_judges_has_an_answer_and_a_column(visit, pages, size):
    page = visit(pages["several"], viewport=size)
    assert "py:spotter" in page.inner_text(".answer.good")
    assert "py:everything" in page.inner_text(".answer.bad")
    assert "flags most of the texts that are fine" in page.inner_text(".answer.bad .short")
    assert "False alarm" in page.locator("#findings > li").first.inner_text()
    headings = page.locator("#replies thead th").all_text_contents()
    assert headings == ["Text", "Label", "py:spotter", "py:everything"]


def test_disagreements_name_both_scales_and_the_largest_gap_is_first(visit, pages, size):
    page = visit(pages["traits"], viewport=size)
    found = [
        re.search(r"label is (\d) on a scale of 1 to 7, but .* gave (\d) on its scale of 1 to 5", e)
        for e in page.locator("#findings > li").all_inner_texts()
    ]
    assert [match.groups() for match in found] == [("7", "1"), ("6", "2")]


def test_a_contradiction_is_shown_with_the_earlier_line_and_leads_to_its_chat(visit, pages, size):
    page = visit(pages["timid"], viewport=size)
    first = page.locator("#findings > li").first
    assert f"Earlier, the bot said: “I keep a dog. {MARKUP}”" in first.inner_text()
    first.locator(".see").click()
    assert "User: Any pets?\nBot: I keep a dog." in page.inner_text("#replies tr:target")
    assert page.locator("img").count() == 0


def test_a_survey_says_which_models_can_stand_in_for_the_people(visit, pages, size):
    page = visit(pages["models"], viewport=size)
    lead = page.locator(".answer").first
    assert lead.locator("h2").inner_text() == "Can the models stand in for these people?"
    assert lead.locator(".short").inner_text() == "Yes, with py:true."
    assert re.search(r"py:stranger: [^:]* worse than", lead.inner_text())
    assert (
        "minus the best baseline's is +" in lead.inner_text()
        and "95% interval" in lead.inner_text()
    )
    assert not re.search("in character|your bot", page.inner_text("#overview"))
    assert page.locator("#against-baselines tbody td").count() == 4 * 3
    alike = page.locator("#findings > [data-kind=straight_lining]").all_text_contents()
    assert {re.search(r"respondent (p\d+)", text)[1] for text in alike} == {
        f"p{n}" for n in range(16)
    }


def test_a_survey_that_an_llm_judged_is_held_to_the_baselines_too(visit, pages, size):
    page = visit(pages["open"], viewport=size)
    assert "a baseline that uses no model does better" in page.inner_text(".answer.bad.lead .short")
    assert "Profile distance" in page.inner_text(".answer.lead")
    assert "8 respondents" in page.locator(".answer").last.inner_text()


_TABLES = """all => all.filter(table => table.offsetWidth).map(table => {
  const box = table.closest('.scroll'), name = table.querySelector('tbody tr > :first-child');
  box.scrollLeft = box.scrollWidth;
  const [outer, first, last] = [box, name, name.parentElement.lastElementChild].map(
    each => each.getBoundingClientRect());
  return {
    wide: box.scrollWidth > box.clientWidth + 1,
    hint: getComputedStyle(box, '::before').content.includes('Scroll'),
    focusable: box.getAttribute('tabindex') === '0',
    name_stays: Math.abs(first.left - outer.left) < 1,
    end_shows: last.right <= outer.right + 1 && last.left >= first.right - 1,
  };
})"""


def with_all_open(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for _ in range(3):  # The sizes are known after one frame, and acted on in the next.
        page.evaluate("new Promise(requestAnimationFrame)")
    return page


@pytest.mark.parametrize("name", ["models", "open", "several", "check", "board"])
def test_every_table_fits_or_says_that_it_scrolls_and_keeps_its_row_names(visit, pages, size, name):
    page = with_all_open(visit(pages[name], viewport=size))
    tables = page.eval_on_selector_all("table", _TABLES)
    assert tables and page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    for table in tables:
        assert table["hint"] == table["focusable"] == table["wide"]
        assert not table["wide"] or (table["name_stays"] and table["end_shows"])


def test_the_keyboard_scrolls_a_wide_table_and_the_hint_goes_once_it_fits(visit, pages):
    page = with_all_open(visit(pages["models"], viewport=PHONE))
    box = page.locator(".scroll:has(.panel)")
    box.focus()
    page.keyboard.press("ArrowRight")
    page.wait_for_function("() => document.activeElement.scrollLeft > 0")
    assert box.evaluate("each => getComputedStyle(each).outlineStyle") == "solid"
    page.set_viewport_size(DESKTOP)
    page.wait_for_selector(".scroll:has(.panel):not(.overflows, [tabindex])")
