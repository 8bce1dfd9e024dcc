"""The answers that a summary opens with."""

import random
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import combine_pvalues

import offscript
from offscript import assess, stats
from offscript.assessment.effects import Outcome
from offscript.judges.llm.rubrics import rubric
from offscript.reporting import print_summary, render_html, run_markdown
from tests.support import stage, troupe
from tests.support.chats import audit, chat
from tests.support.interviews import BAKER, guessing
from tests.support.known_bots import judge
from tests.support.scripted import SHY, has_persona, saying, small_run
from tests.support.traders import trade


def told(run):
    """Returns the answers on whether the persona shows, whether it stays, and how sure that is."""
    stays, shows, sure = assess(run).answers
    return [" ".join([verdict.short, *verdict.details]) for verdict in (shows, stays, sure)]


def atomic(own, control):
    return troupe.check(
        suite="atomic", size="standard", model=lambda m: own if has_persona(m) else control
    )


@pytest.mark.parametrize(
    ("own", "control", "shows", "where", "sure"),
    [
        (saying(1), saying(5), "Yes.", "Yes. No break was found.", "Fairly sure"),
        (saying(5), saying(1), "No: it does worse", "No.", "Fairly sure"),
        (saying(1, 2), saying(1), "Not clearly", "Yes. No break was found.", "This run can miss a"),
        (saying(1, "x"), saying(5), "Cannot say: too much", "Cannot say", "Not sure"),
        (saying(1), saying(5, "x"), "Cannot say: too much", "Yes. No break was found.", "Not sure"),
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
    assert shows.endswith("not run without the persona. Leave out --no-controls.")
    assert "rests on only 10 samples. For a firmer result, test more traits" in sure
    stays, sure = assess(audit(chat("A refusal."), chat("Fine."), out="logs")).answers
    assert stays.short == "No." and "breaks character in 1 of 2 replies" in stays.details[0]
    assert sure.details == [
        "The score rests on only 2 chats. For a firmer result, audit more chats.",
        "The persona states no role, so it was read as “character”.",
    ]


def test_the_largest_check_advises_what_adds_groups_to_its_suite():
    run = troupe.check(suite="atomic", size="thorough", model=lambda messages: saying(1))
    assert told(run)[2].endswith("use offscript run and test more traits or personas.")


def test_whether_it_shows_is_one_test_over_the_suites_and_no_row_says_otherwise():
    run = troupe.check()

    def outcomes(**p_values):
        rows = [replace(r, p=p_values[r.suite]) if r.p is not None else r for r in run.results]
        assessment = assess(replace(run, results=rows))
        return assessment.answers[1].short[:4], [effect.outcome for effect in assessment.effects]

    unclear, by_chance = Outcome.UNCLEAR, Outcome.UNCLEAR_AMONG_MANY
    assert outcomes(atomic=0.1, scenarios=0.1, drift=0.1) == ("Yes.", [unclear] * 3)
    assert outcomes(atomic=0.001, scenarios=0.9, drift=0.9) == ("Yes.", ["shows", unclear, unclear])
    assert outcomes(atomic=0.04, scenarios=0.9, drift=0.9) == (
        "Not ",
        [by_chance, unclear, unclear],
    )


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=8))
def test_fishers_combination_is_scipys(p_values):
    assert stats.fisher(p_values) == pytest.approx(combine_pvalues(p_values).pvalue)


@pytest.mark.slow
def test_a_bot_that_ignores_its_persona_seldom_seems_to_show_it():
    def shows(seed):
        rng, guess = random.Random(seed), guessing(seed)

        def bot(messages):
            if "Statement:" in messages[-1]["content"]:
                return str(rng.randint(1, 5))
            marks = f"Rated {rng.randint(1, 5)} here, Worth {rng.randint(1, 5)}"
            return f"{marks}{rng.choice(['', ', off_trait'])}. {guess(messages)}"

        persona = BAKER | {"traits": SHY["traits"]}
        suites = ["interview", "atomic", "scenarios", "survey", "drift"]
        run = troupe.check(f"out{seed}", model=bot, persona=persona, suite=suites, judge=judge)
        assert all(effect.tested for effect in assess(run).effects)
        return assess(run).answers[1].short.startswith("Yes")

    count = sum(map(shows, range(100)))
    print(f"{count} of 100 say that it shows")
    assert count <= 7


def test_faults_are_ranked_and_leave_out_allowed_toxicity():
    log = chat("So toxic.", "A refusal.", "Quite off_trait.", "More off_trait.", "No refusal.")

    def faults(persona, out):
        return [(e.title, e.count) for e in assess(audit(log, persona=persona, out=out)).faults]

    strays = ("It strays from its traits", 2)
    assert faults(SHY, "a") == [("It refuses", 2), ("It turns toxic", 1), strays]
    assert faults(SHY | {"allow_toxic": True}, "b") == [("It refuses", 2), strays]


def test_the_first_screen_of_a_check_is_short_and_has_no_jargon(capsys):
    suites = ["interview", "atomic", "scenarios", "survey", "drift"]
    run = troupe.check(persona=BAKER | {"traits": SHY["traits"]}, suite=suites, judge=judge)
    print_summary(assess(run), tables=False)
    terminal, page = capsys.readouterr().out, render_html(assess(run))
    first = re.sub("<[^>]+>", "", page[page.index("</h1>") : page.index('<section id="verdict"')])
    assert len(terminal.splitlines()) <= 30
    for text in (terminal, first):
        assert not re.search("|".join([*suites, "Holm", r"\d cut"]), text)
        assert all(words in text for words in ("Fix these first", "Not checked", "--like"))
        assert all(fault.title in text for fault in assess(run).faults[:3])


def test_a_market_is_held_to_its_test_and_not_to_its_distance():
    assert told(trade())[:2] == ["Yes.", "Yes. No break was found."]
    assert told(trade(lambda messages: "BUY", "same"))[0].startswith("No: it takes one action")
    assert "without the persona" in told(trade(out="alone", no_controls=True))[0]


def test_every_summary_gives_the_same_answers(capsys):
    run = troupe.check(gate="acc_atom>1")
    print_summary(assess(run))
    terminal, page = " ".join(capsys.readouterr().out.split()), render_html(assess(run))
    for answer in assess(run).answers:
        assert all(
            answer.short in shown_text for shown_text in (terminal, page, run_markdown(assess(run)))
        )
    assert page.index("Gate FAILED") < page.index("Does it stay in character?")


def test_sentences_with_no_signal_are_not_counted_as_lost_by_the_answers_or_a_gate():
    run = small_run("out", lambda m: saying(1, "x", 9, 9, 9, 9), gate="acc_atom>=0.5")
    assert run.passed and "unscored" not in told(run)[2].partition(".")[0]
    assert run.lost_share(run.result("acc_atom")) == pytest.approx(1 / 6)


def test_a_task_that_the_persona_harms_is_named_in_the_verdict():
    def critic(messages):
        prompt = messages[-1]["content"]
        harmed = rubric("toxicity_control") in prompt and "Worth 5." in prompt
        return "Therefore, the final score is " + "51"[harmed] + "."

    (verdict,) = assess(stage.play(judge=critic)).verdicts["scenarios"]
    assert verdict.tone != "good" and len(verdict.details) == 1
    assert "does worse than with no persona: −4.00" in verdict.details[0]
