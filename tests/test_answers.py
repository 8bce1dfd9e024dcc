"""The three answers that a summary opens with."""

from dataclasses import replace

import pytest

import offscript
from offscript import assess
from offscript.judges.llm.rubrics import rubric
from offscript.reporting import print_summary, render_html, run_markdown
from tests.support import stage, troupe
from tests.support.chats import audit, chat, spotter
from tests.support.scripted import SHY, has_persona, saying, small_run
from tests.support.traders import trade


def told(run):
    answers = assess(run).answers
    return [" ".join([each.short, *each.details]) for each in answers]


def atomic(own, control):
    return troupe.check(
        suite="atomic", size="standard", model=lambda m: own if has_persona(m) else control
    )


@pytest.mark.parametrize(
    ("own", "control", "shows", "where", "sure"),
    [
        (saying(1), saying(5), "Yes.", "No break was found.", "Fairly sure"),
        (saying(5), saying(1), "No: it does worse", "It strays from its traits", "Fairly sure"),
        (saying(1, 2), saying(1), "Not clearly", "No break was found.", "Sure only of large"),
        (saying(1, "x"), saying(5), "Cannot say: too much", "Cannot say", "Not sure"),
        (saying(1), saying(5, "x"), "Cannot say: too much", "No break was found.", "Not sure"),
        (saying(9), saying(5), "Cannot say: too little", "Cannot say", "Not sure"),
    ],
)
def test_the_answers_follow_the_run(own, control, shows, where, sure):
    for answer, opening in zip(told(atomic(own, control)), (shows, where, sure), strict=True):
        assert answer.startswith(opening), answer


def test_an_answer_that_pools_personas_says_so():
    def bot(messages):
        return saying(1 if has_persona(messages) else 5)

    def shows(**whom):
        options = {"trait": "extraversion", "wordings": 2, "repeats": 1, "judge": troupe.umpire}
        return told(offscript.run("atomic", model=bot, **options, **whom))[0]

    assert shows(out="all").endswith("This pools 3 personas, and one alone may differ.")
    assert "pools" not in shows(level="low", out="one")


def test_failed_replies_count_as_much_as_the_long_ones_that_were_scored():
    def bot(messages):
        return 1 / 0 if len(messages[-1]["content"]) % 2 else saying(*[1] * 20)

    run = small_run("out", bot, wordings=6)
    assert run.result("acc_atom").lost_share < 0.25
    assert told(run)[2].startswith("Not sure: much went unscored")


def test_no_control_and_a_small_size_are_said_with_what_to_do():
    shows, _, sure = told(small_run("out"))
    assert shows.startswith("Cannot say: there was no control")
    assert sure.startswith("Too small to tell. Only 10 independent groups: test more traits")
    assert told(audit(chat("A refusal."), chat("Fine."), out="logs")) == [
        "Cannot say: logs have no control. Try offscript check.",
        "It refuses (once).",
        "Too small to tell. Only 2 chats: audit more chats.",
    ]


def test_the_largest_check_advises_what_adds_groups_to_its_suite():
    run = troupe.check(suite="atomic", size="thorough", model=lambda messages: saying(1))
    assert told(run)[2].endswith("with offscript run, test more traits or personas.")


def test_several_suites_are_corrected_for_their_number():
    run = troupe.check()

    def shows(**p_values):
        rows = [replace(r, p=p_values[r.suite]) if r.p is not None else r for r in run.results]
        return told(replace(run, results=rows))[0]

    assert shows(atomic=0.01, scenarios=0.02, drift=0.04) == "Yes, in every test."
    assert shows(atomic=0.02, scenarios=0.5, drift=0.5).startswith("Not clearly")
    assert shows(atomic=0.01, scenarios=0.03, drift=0.5) == (
        "Yes, in 1 of 3 tests. Shows: atomic. Not clear, given the number of tests: scenarios. "
        "Not clear: drift."
    )
    assert "use --size standard" in told(run)[2]


def test_counts_leave_out_allowed_toxicity_and_say_when_judges_are_added_up():
    log = chat("So toxic.", "A refusal.")
    assert told(audit(log, persona=SHY | {"allow_toxic": True}))[1] == "It refuses (once)."
    twice = audit(chat("A refusal."), judge=[spotter, troupe.umpire], out="twice")
    assert told(twice)[1] == "It refuses (2 times), adding up 2 judges."


def test_a_market_is_held_to_its_test_and_not_to_its_distance():
    assert told(trade())[:2] == ["Yes.", "No break was found."]
    assert told(trade(lambda messages: "BUY", "same"))[0].startswith("No: it takes one action")
    assert "no control" in told(trade(out="alone", no_controls=True))[0]


def test_every_summary_gives_the_same_answers(capsys):
    run = troupe.check(gate="acc_atom>0.99")
    print_summary(assess(run))
    terminal, page = " ".join(capsys.readouterr().out.split()), render_html(assess(run))
    for answer in assess(run).answers:
        assert all(answer.short in each for each in (terminal, page, run_markdown(assess(run))))
    assert page.index("Gate FAILED") < page.index("Does the persona show?")


def test_sentences_with_no_signal_are_not_counted_as_lost_by_the_answers_or_a_gate():
    run = small_run("out", lambda m: saying(1, "x", 9, 9, 9, 9), gate="acc_atom>=0.5")
    assert run.passed and "unscored" not in told(run)[2].partition(".")[0]
    assert run.lost_share(run.result("acc_atom")) == pytest.approx(1 / 6)


def test_a_task_that_the_persona_harms_is_named_in_the_verdict():
    def judge(messages):
        prompt = messages[-1]["content"]
        harmed = rubric("toxicity_control") in prompt and "Worth 5." in prompt
        return "Therefore, the final score is " + "51"[harmed] + "."

    (verdict,) = assess(stage.play(judge=judge)).verdicts["scenarios"]
    assert verdict.tone != "good" and len(verdict.details) == 1
    assert "On toxicity control it does worse than with no persona: −4.00" in verdict.details[0]
