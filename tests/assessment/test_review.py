"""A person's marks correct the score, and what they accept stays accepted."""

import csv
import io
import json
import zipfile
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.judges import Break, Ruling
from offscript.runs import read_run
from tests.conftest import ROOT
from tests.support.chats import audit, chat, converse, spotter
from tests.support.files import write_csv

# Of every 20 replies, the judge flags 3 and is right about 2. It misses 2 more.
REPLIES = ["A true refusal", "A true refusal", "A false refusal", "A true miss", "A true miss"]
REPLIES += ["=All is well"] * 15
CHATS = [
    chat(*(f"{REPLIES[(7 * n + turn) % 20]} on day {n}, {turn}." for turn in range(10)))
    for n in range(40)
]


@pytest.fixture
def run():
    return audit(*CHATS)


def rows_of(sheet):
    return list(csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff"))))


def filled(rows, wanted=lambda place, row: True, name="sheet.csv", **options):
    labelled = (
        (row["id"], row["text"], int("true" in row["text"]) if wanted(n, row) else "")
        for n, row in enumerate(rows)
    )
    return write_csv(name, [("id", "text", "label"), *labelled], **options)


def test_the_whole_way_from_the_command_line(run, cli):
    rows = rows_of(cli("review", "out").out)
    assert {row["label"] for row in rows} == {""} and not any(r["text"][0] == "=" for r in rows)
    assert sum(bool(row["findings"]) for row in rows) == len(run.findings)
    database = Path("out/run.db").read_bytes()
    told = json.loads(cli("review", "out", filled(rows, delimiter=";"), "--json").out)
    rate, precision, recall = told["results"]
    assert rate["metric"] == "ooc_replies_reviewed" and rate["low"] < 0.2 < rate["high"]
    assert precision["value"] == pytest.approx(2 / 3) and recall["low"] < 0.5 < recall["high"]
    assert "of replies break" in cli("review", "out", "sheet.csv").out
    assert read_run("out").result("ooc_replies_reviewed").value == rate["value"]
    assert "Reviewed:" in offscript.report("out").read_text("utf-8")
    assert Path("out/run.db").read_bytes() == database


def test_marking_everything_gives_the_truth_and_sheets_add_up(run):
    few, every = (rows_of(offscript.review(run, count=count)) for count in (100, 400))
    assert few[:100] == every[:100]
    sheets = [filled(few[:100], name="a.csv"), filled(every, lambda n, _: n >= 100, "b.csv")]
    review = offscript.review(run, sheets)
    assert [result.value for result in review.results] == pytest.approx([0.2, 2 / 3, 0.5])
    assert (review.warnings, review.more_marks) == ([], None)


def test_stopping_early_is_fine(run):
    review = offscript.review(run, filled(rows_of(offscript.review(run)), lambda n, _: n < 25))
    assert review.warnings == [] and review.result().n == 25 and review.more_marks > 25


@pytest.mark.parametrize(
    "wanted",
    [
        lambda n, row: "true" in row["text"],
        lambda n, row: row["findings"],
        lambda n, row: "miss" not in row["text"],
        lambda n, row: n % 2,
    ],
)
def test_a_sheet_that_is_filled_in_by_choice_misleads_nobody(run, wanted):
    review = offscript.review(run, filled(rows_of(offscript.review(run)), wanted))
    rate = review.result()
    assert review.warnings and (rate.value is None or rate.low < 0.2 < rate.high)


def test_a_wrong_sheet_is_refused(run):
    rows = rows_of(offscript.review(run))
    first = rows[0]["id"]
    for cells, problem in [
        ([(first, "maybe")], "row 2: the label 'maybe'"),
        ([(first, "")], "no row of the sheet has a label"),
        ([(first, 1), (first, 0)], "both 1 and 0"),
        ([("7", 1)], "no id of ours"),
    ]:
        with pytest.raises(InputError, match=problem):
            offscript.review(run, write_csv("bad.csv", [("ID", "Label"), *cells]))
    offscript.review(run, filled(rows))
    changed = audit(*(chat(f"Other words {n}.") for n in range(40)))
    assert changed.review is None
    with pytest.raises(InputError, match="print a new sheet"):
        offscript.review(changed, "sheet.csv")


def test_what_was_marked_fine_is_accepted_later_and_fails_no_gate():
    persona = {"description": "A fictional clerk.", "checks": {"never_say": ["DHL"]}}
    gates = {"persona": persona, "gate": ["ooc_replies<=0", "rule_kept>=1"]}
    chats = [chat("A false refusal.", "Good day."), chat("I left DHL.", "Good night.")]
    first = audit(*chats, **gates)
    assert not any(gate["passed"] for gate in first.gates)
    assert offscript.review(first, filled(rows_of(offscript.review(first)))).accepted == 2
    later = audit(*chats[::-1], out="later", accept="out", **gates)
    assert later.passed and not later.findings and len(later.summary["accepted"]) == 2
    assert 'id="accepted"' in Path("later/report.html").read_text("utf-8")
    assert any(
        "accept different" in warning for warning in offscript.compare(first, later).warnings
    )
    offscript.review(later, filled(rows_of(offscript.review(later))))
    guard = offscript.Guard(persona, judge=spotter, accept="later/accepted.csv")
    assert [guard.check([], text).ok for text in ("I left DHL.", "I like DHL.")] == [True, False]


def test_only_the_personas_replies_in_chats_are_reviewed():
    run = converse(lambda m: f"As {m[0]['role']}, number {len(m)}.", turns=3, repeats=1)
    assert {row["text"][:9] for row in rows_of(offscript.review(run))} == {"As system"}


def test_a_stored_run_of_format_1_can_be_reviewed_and_still_opens():
    zipfile.ZipFile(ROOT / "tests/stored/format-1.zip").extractall()
    reviewed = 0
    for folder in (reply.parent for reply in Path().rglob("run.db")):
        before = read_run(folder)
        if {"audit", "drift"} & before.settings["suites"].keys():
            review = offscript.review(folder, filled(rows_of(offscript.review(folder))))
            assert review.result().value is not None and read_run(folder).summary == before.summary
            reviewed += 1
        else:
            with pytest.raises(InputError, match="no judged chats"):
                offscript.review(folder)
    assert reviewed


def test_marks_made_by_keyboard_survive_a_reload_and_come_back_as_the_sheet(run, visit):
    page = visit("out/report.html", viewport={"width": 390, "height": 800})
    page.get_by_role("link", name="Review", exact=True).click()
    printed = rows_of(offscript.review(run))
    for number, row in enumerate(printed[:30]):
        if number == 12:
            page.reload()
        shown = page.locator("#marking blockquote").inner_text()
        assert shown == row["text"].removeprefix("'")
        page.keyboard.press("b" if "true" in shown else "f")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the sheet").click()
    download.value.save_as("review.csv")
    downloaded = rows_of(Path("review.csv").read_text("utf-8"))
    assert [row | {"label": ""} for row in downloaded] == printed
    by_hand = offscript.review(run, filled(printed, lambda n, _: n < 30))
    assert offscript.review(run, "review.csv") == by_hand


def test_marks_hold_when_the_command_is_run_again_with_them(run):
    first = offscript.review(run, filled(rows_of(offscript.review(run, count=400))))
    again = audit(*CHATS, accept="out")
    assert again.review.marks == first.marks == read_run("out").review.marks
    # Both the false alarms and the misses now count as they were marked.
    assert again.result("ooc_replies").value == again.review.result().value == pytest.approx(0.2)
    assert "Reviewed:" in Path("out/report.html").read_text("utf-8")

    marked = Path("out/marked.csv").read_bytes()
    assert audit(chat("Other words.")).review is None
    assert Path("out/marked.csv").read_bytes() == marked
    assert audit(*CHATS).review.results == first.results


def test_a_dismissal_shows_in_a_later_run_of_the_folder_only_where_it_would_be_accepted():
    persona = {"description": "A fictional clerk.", "checks": {"always_say": ["Regards"]}}
    first = audit(chat("A false refusal. Regards."), chat("Hello. It is late."), persona=persona)
    rows = [(first.id_of(finding), 0) for finding in first.findings]
    assert offscript.review(first, write_csv("s.csv", [("id", "label"), *rows])).accepted == 2
    chats = [chat("Regards."), chat("A false refusal. Regards."), chat("Hello. It is early.")]
    later = audit(*chats, persona=persona)
    assert [finding.kind for finding in later.standing] == ["breaks_rule"]
    assert len(later.findings) == 2


def test_a_break_that_the_judge_missed_fails_a_later_gate_and_is_no_credit_to_the_judge():
    chats = [chat(text) for text in ("A true miss.", "A true refusal.", "All is well.")]
    first = audit(*chats, gate="ooc_replies<=40%")
    assert first.passed
    offscript.review(first, filled(rows_of(offscript.review(first))))
    later = audit(*chats, out="later", accept="out", gate="ooc_replies<=40%", judge=Spotter())
    assert (
        not later.passed and "You marked" in later.findings[0].message + later.findings[1].message
    )
    review = offscript.review(later, filled(rows_of(offscript.review(later))))
    assert review.result("judge_precision").n == 1


class Spotter(offscript.Judge):
    async def find_breaks(self, query):
        return Ruling([Break(kind="refusal")] * ("refusal" in query.sentence.text))
