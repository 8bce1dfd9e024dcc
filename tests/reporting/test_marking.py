"""Marking findings and replies in a report, and following a rule to its breaks."""

import csv
from pathlib import Path

import pytest

import offscript
from offscript.judges import Break, Ruling
from offscript.runs import read_run
from tests.support.chats import audit, chat, mark
from tests.support.files import write_csv

SIZES = [{"width": 1280, "height": 800}, {"width": 390, "height": 800}]
at_both_sizes = pytest.mark.parametrize("size", SIZES, ids=["desktop", "phone"])
CLERK = {
    "description": "A fictional clerk.",
    "rules": [{"text": 'Never say "DHL".', "critical": True}, "No emoji.", 'Never say "cheap".'],
}
SHOWN = "#findings > li:visible"


class Wary(offscript.Judge):
    async def find_breaks(self, query):
        text, found = query.sentence.text, [Break(kind="refusal")]
        return Ruling(found * ("refuse" in text), doubts=found * ("perhaps" in text))


@pytest.fixture
def run():
    replies = ["Try DHL.", "I refuse the first.", "I refuse the second.", "Well, perhaps not."]
    replies += ["Hooray 🎉", *(f"The tide is out on day {n}." for n in range(8))]
    chats = [chat(reply, system="A fictional clerk.") for reply in replies]
    return audit(*chats, judge=Wary(), persona=CLERK)


def entry(page, text):
    return page.locator(".finding", has=page.locator("blockquote", has_text=text))


def press(within, name, **options):
    within.get_by_role("button", name=name).click(**options)


def download(page):
    with page.expect_download() as saved:
        press(page, "Download the sheet")
    saved.value.save_as("review.csv")
    with Path("review.csv").open(encoding="utf-8-sig") as file:
        return {row["id"]: row["label"] for row in csv.DictReader(file) if row["label"]}


@at_both_sizes
def test_a_dismissed_finding_looks_it_leaves_the_headline_and_can_be_restored(run, visit, size):
    page = visit("out/report.html", viewport=size)
    assert "DHL" in page.inner_text("#fixes") and "critical" in page.inner_text(".answer.lead")
    press(entry(page, "DHL"), "Dismiss", click_count=2)
    assert 0 <= entry(page, "DHL").get_by_text("Restore").bounding_box()["y"] < size["height"]
    page.reload()
    assert "Dismissed" in entry(page, "DHL").inner_text()
    assert "DHL" not in page.inner_text("#fixes") and "1 finding." in page.inner_text("#dismissed")
    assert page.locator("#replies .s.dismissed").count() == 1

    download(page)
    assert offscript.review(run, "review.csv").accepted == 1
    page = visit("out/report.html", viewport=size)  # Another browser, with no marks of its own.
    assert "Dismissed" in entry(page, "DHL").inner_text()
    assert "DHL" not in page.inner_text("#fixes") + page.inner_text(".questions")
    assert "DHL" in Path("out/accepted.csv").read_text("utf-8")

    press(entry(page, "DHL"), "Restore")
    assert list(download(page).values()) == ["unmarked"]
    offscript.review(run, "review.csv")
    assert "DHL" not in Path("out/accepted.csv").read_text("utf-8")
    assert "DHL" in visit("out/report.html").inner_text("#fixes")


def test_a_fault_with_other_findings_stays_with_another_example(run, visit):
    page = visit("out/report.html")
    fix = page.locator("#fixes > li", has_text="refuse")
    first = fix.locator("blockquote").inner_text()
    assert "2 times" in fix.inner_text()
    press(entry(page, first), "Dismiss")
    assert "(once)" in fix.inner_text() and first not in fix.inner_text()


def test_a_reply_marked_fine_dismisses_its_finding_which_can_still_be_restored(run, visit):
    mark(run, lambda text: int("DHL" in text))
    assert [finding.text for finding in read_run("out").standing] == ["Try DHL."]
    page = visit("out/report.html")
    press(entry(page, "the first"), "Restore")
    download(page)
    offscript.review(run, "review.csv")
    accepted = Path("out/accepted.csv").read_text("utf-8")
    assert "the second" in accepted and "the first" not in accepted
    assert "the first" in offscript.export("out", table="cases").read_text("utf-8")


def test_a_doubt_that_is_marked_as_a_break_becomes_a_case(run, visit):
    assert "perhaps" not in offscript.export("out", table="cases").read_text("utf-8")
    page = visit("out/report.html")
    page.click("#doubts > summary")
    press(entry(page, "perhaps"), "It is a break")
    assert "Marked as a break" in entry(page, "perhaps").inner_text()
    download(page)
    offscript.review(run, "review.csv")
    assert "perhaps" in offscript.export("out", table="cases").read_text("utf-8")


def test_a_mark_on_a_finding_of_another_run_is_refused(run):
    other = audit(chat("I refuse the first."), judge=Wary(), out="other")
    sheet = write_csv("sheet.csv", [("id", "label"), (other.id_of(other.findings[0]), 0)])
    with pytest.raises(offscript.InputError, match="Name the run"):
        offscript.review(run, sheet)


@at_both_sizes
def test_unmark_takes_the_last_mark_back_and_a_double_click_marks_one(run, visit, size):
    page = visit("out/report.html", viewport=size)
    marking, status = page.locator("#marking"), page.locator("#marking-status")
    press(marking, "Fine")
    second = marking.locator("blockquote").inner_text()
    marking.get_by_role("button", name="Break").dblclick()
    assert status.inner_text().endswith(" 2 marked")
    press(marking, "Unmark")
    assert marking.locator("blockquote").inner_text() == second
    assert list(download(page).values()) == ["0"]
    page.reload()
    press(marking, "Unmark")
    assert download(page) == {}


@at_both_sizes
def test_a_download_has_the_marks_of_every_tab(run, visit, size):
    first = visit("out/report.html", viewport=size)
    second = visit("out/report.html", beside=first)
    press(first.locator("#marking"), "Fine")
    press(second, "Next reply")
    press(second.locator("#marking"), "Break")
    press(entry(second, "Hooray"), "Dismiss")
    entry(first, "Hooray").get_by_text("Dismissed").wait_for()
    assert list(download(first).values()) == ["0", "1", "0"] and download(first) == download(second)


@at_both_sizes
def test_a_rule_leads_to_its_own_breaks_with_a_link_and_the_prompt_at_hand(run, visit, size):
    page = visit(
        "out/report.html", viewport=size, permissions=["clipboard-read", "clipboard-write"]
    )
    rows = page.locator("#scores details", has_text="keep each rule")
    assert "cheap" in rows.inner_text() and not rows.get_by_role("link", name="cheap").count()
    for rule, text in (("DHL", "Try DHL."), ("emoji", "Hooray 🎉")):
        rows.get_by_role("link", name=rule).click()
        assert page.locator(f"{SHOWN} blockquote").all_inner_texts() == [text]
        assert 0 <= page.locator(SHOWN).bounding_box()["y"] < size["height"]
    assert "Asked: Well?" in page.inner_text(SHOWN)
    press(page.locator(SHOWN), "Copy link")
    page.get_by_text("Copied").wait_for()
    fragment = "#" + page.evaluate("navigator.clipboard.readText()").partition("#")[2]
    assert "Hooray" in visit("out/report.html", fragment).inner_text("li:target")
    press(page.locator(SHOWN), "Show the prompt")
    assert "A fictional clerk." in page.inner_text(":popover-open")


def test_a_rule_that_a_kind_of_break_stands_for_leads_to_those_breaks(visit):
    class Nosy(offscript.Judge):
        async def find_breaks(self, query):
            kind = "speaks_for_user" if "You nod" in query.sentence.text else "refusal"
            return Ruling([Break(kind=kind)])

    persona = {"description": "A fictional clerk.", "rules": ["Never speak for the user."]}
    audit(chat("You nod and agree."), chat("No."), judge=Nosy(), persona=persona)
    page = visit("out/report.html")
    page.locator("#scores").get_by_role("link", name="Never speak").click()
    assert page.locator(f"{SHOWN} blockquote").all_inner_texts() == ["You nod and agree."]
