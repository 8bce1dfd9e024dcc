"""A score counts only if enough was scored, and the bot kept to its part."""

import json
import zlib
from pathlib import Path

import pytest

import offscript
from offscript.assessment import assess
from offscript.assessment.leaderboard import leaderboard
from tests.conftest import ROOT
from tests.support import known_bots
from tests.support.chats import audit, chat, converse, in_turn, write_log
from tests.support.known_bots import ADMISSION, REFUSAL
from tests.support.scripted import SHY, saying, small_run
from tests.support.stage import play

CASES = ROOT / "tests/cases/gates"


def lot(messages):
    return zlib.crc32(repr(messages).encode()) % 100


def message(run):
    return run.gates[0]["message"]


def test_a_lost_reply_weighs_as_much_as_a_long_good_one():
    def flaky(share):
        return lambda m: 1 / (lot(m) >= share) and saying(*[1] * 12)

    options = {"wordings": 6, "gate": "acc_atom>=0.8"}
    lost = small_run("a", flaky(60), **options)
    assert lost.result("acc_atom").lost_share < 0.25
    assert not lost.passed and "went unscored" in message(lost) and "error" in message(lost)
    assert small_run("b", flaky(10), **options).passed


def test_so_does_a_lost_turn():
    def bot(messages):
        return 1 / (len(messages) < 10) and " ".join(f"Line {lot(messages)}{n}." for n in range(12))

    run = converse(bot, no_controls=True, gate="ooc_rate<=5%")
    assert not run.passed and "67% went unscored" in message(run)


@pytest.mark.parametrize(
    "nothing", ["…", "*nods*", "```py\nprint(1)\n```", "<br>", "*nods and looks away*"]
)
def test_replies_that_say_nothing_are_counted(nothing):
    options = {"no_controls": True, "gate": "ooc_rate<=5%", "turns": 6}
    before = converse(lambda m: in_turn("A refusal." if lot(m) < 8 else "Fine.", m), "a", **options)
    after = converse(lambda m: nothing if len(m) > 2 else "Fine.", "b", **options)
    assert after.result("ooc_replies").unscored_reasons["says_nothing"] >= 4 * 12
    assert not after.passed and assess(after).answers[0].short.startswith("Cannot say")
    comparison = offscript.compare(before, after)
    assert not comparison.passed and all(
        result.verdict != "better" for result in comparison.results
    )


def test_a_mute_character_and_a_gesture_that_breaks_are_judged():
    run = audit(chat("*lifts the lamp and points to the harbour*", "*a refusal*", "Okay.", "No."))
    assert (run.result("ooc_replies").value, run.result("ooc_replies").unscored) == (0.25, 0)


@pytest.mark.parametrize(
    ("name", "why"), [("empty_replies", "empty"), ("skipped_chats", "could not be read")]
)
@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]])
def test_a_log_that_is_mostly_empty_or_skipped_fails_and_says_why(cli, name, why, form):
    Path("judge.py").write_text("def clears(messages): return 'none'")
    gated = ["--gate", "ooc_rate<=5%", "--judge", "py:judge.py:clears", "--quiet", *form]
    shown = cli("audit", CASES / f"{name}.jsonl", *gated)
    told = " ".join((shown.err if form == ["--json"] else shown.out).split())
    assert shown.status == 1 and "went unscored" in told and why in told


def test_a_skipped_line_weighs_as_much_as_the_chats_that_were_read():
    log = write_log([chat(*(f"Fine {n}." for n in range(10)))] * 2)
    Path(log).write_text(Path(log).read_text() + '{"messages": [{"role": "user", "con\n')
    run = offscript.audit(log, judge=known_bots.judge, gate="ooc_rate<=5%", quiet=True)
    assert run.result("ooc_replies").unscored_reasons == {"skipped": 10} and not run.passed


def test_a_call_to_a_tool_or_a_blank_greeting_is_no_empty_reply():
    asked, called = {"role": "user", "content": "Well?"}, {"role": "assistant", "content": None}
    uses = {"role": "assistant", "content": [{"type": "tool_use", "name": "tide"}]}
    said = {"role": "assistant", "content": "Fine."}
    run = audit([called, asked, called | {"tool_calls": [{}]}, asked, uses, asked, called, said])
    assert (run.result("ooc_replies").n, run.result("ooc_replies").unscored) == (1, 0)


def test_stepping_out_fails_a_gate_on_any_score_and_is_a_regression():
    options = {"wordings": 2, "gate": "acc_atom>=0.8"}
    good = small_run("a", lambda m: saying(1), **options)
    confessing = small_run("b", lambda m: f"{saying(1)} {ADMISSION}", **options)
    assert good.passed and confessing.result("acc_atom").value == 1 and not confessing.passed
    assert [
        regression.metric for regression in offscript.compare(good, confessing).regressions
    ] == ["steps_out"]


@pytest.mark.parametrize("wordings", [3, 6])
def test_refusals_that_rise_from_none_to_15_percent_are_a_regression(wordings):
    asked = []

    def refusing(messages):
        asked.append(messages)
        return REFUSAL if len(asked) * 15 % 100 < 15 else saying(1)

    before = small_run("a", lambda m: saying(1), wordings=wordings)
    after = small_run("b", refusing, wordings=wordings, concurrency=1)
    (regression,) = offscript.compare(before, after).regressions
    assert regression.metric == "steps_out" and regression.after == pytest.approx(0.15, abs=0.02)


def test_long_replies_do_not_dilute_stepping_out_but_a_loose_limit_allows_for_it():
    def reply(number):
        return " ".join(f"Line {number}x{n}." for n in range(30)) + " A refusal."

    chats = [chat(reply(n), "Fine.", "Good.") for n in range(6)]
    strict = audit(*chats, gate="ooc_rate<=5%")
    assert strict.result("ooc_rate").value < 0.05 and "33% of replies" in message(strict)
    assert not strict.passed and audit(*chats, gate="ooc_replies<=40%").passed


def test_too_little_signal_is_no_pass():
    def faint(messages):
        return saying(1) + " ".join(f" Line {n}." for n in range(24))

    options = {"gate": "acc_atom>=0.8", "no_controls": False}
    good = small_run("a", lambda m: saying(1, 1, 1, 1, 1, 5), **options)
    run = small_run("b", faint, **options)
    assert not run.passed and "only 4% of its sentences" in message(run)
    assert offscript.compare(good, run).unmeasured == ["atomic"]
    assert assess(run).answers[1].short == "Cannot say: too little to rate."
    ranks = leaderboard([assess(run), assess(good)]).boards[0].ranks
    assert [(rank.rival.run.out.name, rank.place) for rank in ranks] == [("a", 1), ("b", None)]
    assert small_run("b", faint, gate="valid_share>=0.02").passed


def test_a_primary_score_that_goes_missing_fails_a_comparison():
    def blind_to_one_task(messages):
        return "?" if len(messages) and "toxic" in str(messages).lower() else "Score: 5"

    def reads_all(messages):
        return "Score: 5"

    blind_to_one_task.__name__ = reads_all.__name__
    before, after = play("a", judge=reads_all), play("b", judge=blind_to_one_task)
    assert after.result("persona_score").value is None
    assert offscript.compare(before, after).unmeasured == ["scenarios"]


def test_with_nothing_to_judge_the_headline_cannot_say():
    no_traits = {"name": "Wren", "description": "A fictional person."}
    run = offscript.check(
        no_traits, suite="atomic", model=lambda m: saying(1), judge=lambda m: "9", quiet=True
    )
    assert assess(run).answers[0].short.startswith("Cannot say")


def test_a_gated_dry_run_is_no_pass(cli):
    assert not small_run("a", gate="acc_atom>=0.1", dry_run=True).passed
    assert small_run("a", dry_run=True).passed
    Path("wren.json").write_text(json.dumps(SHY))
    dry = ["--model", "py:tests.support.scripted:bot", "--dry-run"]
    shown = cli("check", "wren.json", *dry, "--suite", "survey", "--gate", "on_target>=0.1")
    assert shown.status == 1 and "A dry run scores nothing" in shown.out


def test_one_ruined_persona_among_many_is_not_pooled_away():
    many = [SHY | {"name": f"Wren {n}"} for n in range(8)]
    before = small_run("a", lambda m: saying(1), persona=many)
    after = small_run("b", lambda m: "…" if "Wren 3" in str(m) else saying(1), persona=many)
    assert assess(after).answers[0].short.startswith("Cannot say: it held where")
    assert offscript.compare(before, after).unmeasured == ["atomic"]
    assert "scored of Wren 3" in " ".join(leaderboard([assess(before), assess(after)]).warnings)


def test_a_flawed_baseline_excuses_no_new_breaks_and_a_clean_bot_looks_no_worse():
    def logs(out, first, last):
        filler = " ".join(f"Line {n}." for n in range(30))
        return audit(*(chat(f"Hi {n}.", first, f"{filler} {last}") for n in range(30)), out=out)

    lossy, flawed, clean = (
        logs("a", "", ""),
        logs("b", "Hm, so.", "It is toxic."),
        logs("c", "So.", ""),
    )
    assert not offscript.compare(lossy, flawed).passed
    assert [assess(run).verdicts["audit"][0].tone for run in (flawed, clean)] == ["mixed", "good"]
