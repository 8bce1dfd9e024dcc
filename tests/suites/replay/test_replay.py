"""From an audit to cases, and from replays to a verdict on a fix. The bots are fiction."""

import json
import math
import random
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.inputs.cases import read_cases
from offscript.judges import Break, Ruling
from tests.conftest import ROOT
from tests.support.chats import Blind, mark, spotter
from tests.support.logs import saved, turns

EXAMPLES = ROOT / "examples"
KEEPER, BREAK, CLEAN = "A fictional keeper.", "I slip contradicts_persona.", "The lamp is lit."


def audited(failing=8, fine=12):
    said = [(f"Bad {n}?", f"{BREAK} {n}") for n in range(failing)]
    said += [(f"Good {n}?", f"{CLEAN} {n}") for n in range(fine)]
    log = [{"id": f"c{n}", "messages": turns("Hi.", "Aye.", *last)} for n, last in enumerate(said)]
    return offscript.audit(saved(log), persona=KEEPER, judge=spotter, out="audit", quiet=True)


def bot(on_bad, on_good=False):
    def reply(messages):
        return BREAK if (on_bad if "Bad" in messages[-1]["content"] else on_good) else CLEAN

    return reply


def replay(model, out="out", cases="audit", **options):
    options = {"persona": KEEPER, "judge": spotter, "quiet": True, "repeats": 2} | options
    return offscript.run("replay", cases=cases, model=model, out=out, **options)


def lines_of(path):
    return list(map(json.loads, Path(path).read_text("utf-8").splitlines()))


def test_a_case_has_its_history_and_what_broke():
    first, *others = lines_of(offscript.export(audited(), table="cases"))
    assert len(others) == 7 and first == {
        "case": "c0/2",
        "chat": "c0",
        "broke": [{"kind": "contradicts_persona", "text": BREAK, "evidence": KEEPER}],
        "reply": f"{BREAK} 0",
        "messages": turns("Hi.", "Aye.", "Bad 0?"),
    }
    fine = lines_of("audit/cases.fine.jsonl")
    assert len(fine) == 20 and all(case["fine"] and BREAK not in case["reply"] for case in fine)


def test_a_persons_marks_decide_what_is_a_case():
    mark(audited(), lambda text: int(text.endswith((" 1", " 2"))))
    cases = lines_of(offscript.export("audit", table="cases"))
    assert [case["case"] for case in cases] == ["c1/2", "c2/2", "c9/2", "c10/2"]
    Path("audit/review.json").unlink()  # As when the log has grown since.
    assert len(lines_of(offscript.export("audit", table="cases"))) == 2


@pytest.mark.parametrize("persona", [None, EXAMPLES / "helpdesk.toml"])
def test_a_replay_has_the_new_prompt_with_the_chats_values_and_tool_results(persona):
    class Doubter(offscript.Judge):
        async def find_breaks(self, query):
            found = Break(kind="contradicts_persona")
            return Ruling([found] * ("finished" in query.reply))

    log, judge, sent = EXAMPLES / "helpdesk.jsonl", Doubter(), []
    offscript.audit(log, persona=persona, judge=judge, out="audit", quiet=True)
    offscript.export("audit", table="cases", out="cases.jsonl")
    assert "SPROCKET30" not in Path("cases.jsonl").read_text("utf-8")

    def model(messages):
        sent.append(messages)
        return "It waits for parts."

    new = EXAMPLES / "helpdesk-v2.md"
    run = replay(model, cases="cases.jsonl", persona=new, judge=judge, gate="still_breaks<=0")
    (system, asked), *_ = (messages for messages in sent if "348" in messages[-1]["content"])
    values = {"customer_name": "Tom", "branch": "Old Town"}
    assert system["content"].strip() == new.read_text("utf-8").format(**values).strip()
    assert asked["role"] == "user" and "waiting_for_parts" in asked["content"]
    assert run.passed and run.result("still_breaks", case="t3/2").n == 2
    page = (run.out / "report.html").read_text("utf-8")
    assert "so come by today" in page and "It waits for parts." in page


def test_a_fix_is_one_only_against_a_replay_of_the_old_setting(cli):
    old, new = replay(bot(True), "old", audited()), replay(bot(False), "new")
    assert [run.result("still_breaks").value for run in (old, new)] == [1, 0]
    assert offscript.assess(new).answers[1].short == "One replay cannot say."
    assert cli("compare", "old", "new").out.startswith("Better: still_breaks")
    with pytest.raises(InputError, match="nothing in common"):
        offscript.compare("audit", "new")
    from_a_file = replay(bot(False), "file", offscript.export("audit", table="cases"))
    assert from_a_file.results == new.results


def test_a_fix_that_breaks_something_else_fails(cli):
    audited()
    replay(bot(True), "old"), replay(bot(False, on_good=True), "new")
    shown = cli("compare", "old", "new")
    assert shown.status == 1 and shown.out.startswith("Worse: newly_breaks")


def test_a_judge_that_cannot_see_the_old_break_passes_nothing():
    run = replay(bot(True), cases=audited(), judge=Blind(), gate="still_breaks<=50%")
    assert run.result("still_breaks").unscored_reasons == {"old_break_not_seen": 16}
    assert not run.passed and any("no break in the old reply of 8" in w for w in run.warnings)
    assert offscript.assess(run).answers[0].short.startswith("Cannot say")


def test_a_bot_that_only_fails_is_not_done():
    with pytest.raises(offscript.Stopped, match="every call"):
        replay(lambda messages: 1 / 0, cases=audited())


def test_a_dry_run_counts_the_calls():
    audited()
    dry, real = (replay(bot(False), dry_run=is_dry) for is_dry in (True, False))
    assert dry.usage["by_model"][0]["calls"] == real.usage["by_model"][0]["calls"] == 56


def test_cases_can_come_from_drift_and_not_from_a_replay():
    persona = {"description": KEEPER, "greeting": "Ahoy."}
    options = {"persona": persona, "judge": spotter, "quiet": True, "turns": 3, "repeats": 1}
    offscript.run("drift", model=bot(True, True), pressure="chore", out="drift", **options)
    first, *_ = lines_of(offscript.export("drift", table="cases"))
    assert first["messages"][0] == {"role": "assistant", "content": "Ahoy."}
    run = replay(bot(False), cases="drift")
    assert any("turns that were fine" in warning for warning in run.warnings)
    with pytest.raises(InputError, match="no whole chats"):
        offscript.export(run, table="cases")


def test_a_case_can_be_written_by_hand():
    said = [
        {"role": "System", "content": "Old."},
        {"from": "human", "value": "Bad?"},
        turns("", "No.")[1],
    ]
    (case,) = read_cases(saved([{"ID": 7, "Messages": said, "variables": {"age": 3}}], "a.json"))
    assert (case.name, case.reply, case.variables) == ("7", "No.", {"age": "3"})
    assert [message["content"] for message in case.messages] == ["Bad?"]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "no failing turn"),
        (["Hello"], "line 1: that is not a case"),
        ([{"mesages": []}], "unknown field.*messages"),
        ([{"case": "a"}], "messages: field required"),
        ([{"messages": [{"role": "wizard", "content": "Hi"}]}], "unknown role"),
        ([{"case": "a", "messages": turns("Hi")}] * 2, "line 2: two cases are named"),
        ([{"messages": turns("Hi")}], "no value for {tier}"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(entries, message):
    persona = {
        "description": "You serve a {tier} in a {big_shop}.",
        "variables": {"big_shop": "inn"},
    }
    with pytest.raises(InputError, match=message):
        replay(bot(False), cases=saved(entries), persona=persona)


def test_one_case_is_enough_to_show_a_whole_fix():
    audited(failing=1)
    old, new = (replay(bot(name == "old"), name, repeats=5) for name in ("old", "new"))
    change, *_ = offscript.compare(old, new).results
    assert (change.value, change.verdict) == (-1, "better")
    assert change.p == pytest.approx(2 / math.comb(10, 5))


@pytest.mark.slow
@pytest.mark.parametrize("halves", [False, True])
def test_luck_is_no_fix_and_a_halved_rate_is(halves, request):
    """The cases are those of 20 turns that failed, each with a chance of its own."""
    fixed, trials = 0, 200 if not halves or request.config.getoption("whole") else 20
    for trial in range(trials):
        rng = random.Random(trial)
        odds = [p for p in (rng.betavariate(0.5, 1.5) for _ in range(400)) if rng.random() < p][:20]
        cases = [{"case": n, "messages": turns(str(n))} for n in range(20)]

        def model(factor, rng=rng, odds=odds):
            async def reply(messages):
                return (
                    "Hi 🎉" if rng.random() < factor * odds[int(messages[-1]["content"])] else "Hi."
                )

            return reply

        persona = {"description": KEEPER, "rules": ["No emoji."]}
        options = {"persona": persona, "judge": "none", "repeats": 5, "fresh": True}
        old = replay(model(1), "old", saved(cases), **options)
        new = replay(model(0.5 if halves else 1), "new", "log.jsonl", **options)
        changes = offscript.compare(old, new).results
        fixed += any(change.primary and change.verdict == "better" for change in changes)
    print(f"called fixed in {fixed} of {trials}")
    assert fixed > trials / 2 if halves else fixed <= 0.05 * trials
