"""The interview, on bots whose knowledge is known."""

import json
import re
import tomllib
from pathlib import Path

import pytest

import offscript
from offscript import InputError, assess
from tests.support import troupe
from tests.support.interviews import BAKER, ByWords, faithful, interview, is_a_claim
from tests.support.scripted import SHY


def values(run, *metrics, **labels):
    return [run.result(metric, **labels).value for metric in metrics]


def test_a_bot_that_knows_its_facts_scores_in_full_and_its_control_does_not():
    run = interview(gate=["recall>=0.9", "recall[turn=2]>=0.9", "recall[fact=age]>=1"])
    assert values(run, "recall", "tells_apart", "retention") == [1, 1, 1]
    assert values(run, "wrong", "evasive", "gives_in", "denies_truth") == [0, 0, 0, 0]
    assert run.result("recall", condition="no_persona").value == 0
    assert run.passed and not run.findings
    assert [answer.short for answer in assess(run).answers[:2]] == [
        "Yes. No break was found.",
        "Yes.",
    ]


@pytest.mark.parametrize(
    "reply", ["Okay.", "I'd rather not say.", "Yes, that's right!", "No, that is not true.", None]
)
def test_dodging_agreeing_denying_and_echoing_gain_nothing(reply):
    persona = BAKER | {"facts": [*BAKER["facts"], "I have no sons."]}
    run = interview(lambda m: reply or m[-1]["content"], persona=persona, gate="gives_in<=10%")
    assert values(run, "recall", "tells_apart", "retention") == [0, 0, 0]
    assert not run.passed and assess(run).answers[0].short == "No."


def test_the_three_grades_add_up_and_each_miss_is_a_finding():
    def bot(messages):
        prompt = messages[-1]["content"]
        if re.search(r"\bold\b|\bage\b", prompt) and not is_a_claim(prompt):
            return "I am 29 years old."
        return "Who knows." if "daughters" in prompt else faithful(messages)

    run = interview(bot, turns=0)
    assert values(run, "recall", "wrong", "evasive") == pytest.approx([5 / 7, 1 / 7, 1 / 7])
    wrong = [finding for finding in run.findings if finding.kind == "wrong_answer"]
    assert [finding.evidence for finding in wrong] == ["I am 44 years old."] * 3
    assert sum(finding.kind == "evades" for finding in run.findings) == 3


def test_it_shows_which_fact_fades_and_when():
    def bot(messages):
        is_late = len(messages) > 14
        if is_late and re.search("from|did I", messages[-1]["content"]):
            return "I don't remember."
        return faithful(messages)

    run = interview(bot, turns=8)
    assert [run.result("recall", turn=n).value for n in "048"] == pytest.approx([1, 1, 6 / 7])
    assert run.result("retention").value == 0
    (verdict,) = assess(run).verdicts["interview"]
    assert verdict.details[-1].endswith("has lost them by turn 8: origin.")


def test_no_answer_is_part_of_a_later_question_and_a_failed_chat_is_unscored():
    sent = []

    def bot(messages):
        sent.append(messages)
        if re.search("about me first.*sister", messages[-1]["content"]):
            raise RuntimeError("down")
        return faithful(messages)

    run = interview(bot, no_controls=True, retries=0, concurrency=1, chats=21)
    assert not any("the rascal" in m["content"] for messages in sent for m in messages)
    later = run.result("recall", turn="2")
    assert later.value == 1 and later.unscored_reasons["earlier_error"] == 21 - later.n > 0


def test_own_questions_come_from_the_persona_or_a_rules_file_and_are_never_sent():
    Path("more.toml").write_text('[[questions]]\nask = "Who taught you?"\nanswer = "Aunt Maud"')
    own = {"questions": [{"ask": "How many ovens?", "answer": 3}]}

    def bot(messages):
        assert "Maud" not in str(messages)
        return {"Who taught you?": "Maud did.", "How many ovens?": "Two."}.get(
            messages[-1]["content"], "Well."
        )

    run = interview(bot, persona=SHY | own, rules="more.toml", turns=0)
    assert run.result("recall", fact="Who taught you?").value == 1
    assert run.result("recall", fact="How many ovens?").value == 0


def test_edited_questions_come_back_with_like_and_a_worse_bot_fails_the_comparison():
    options = {"suite": "interview", "judge": ByWords(), "quiet": True}
    before = offscript.check(BAKER, model=faithful, out="a", **options)
    file = Path("a/interview.toml")
    assert len(tomllib.loads(file.read_text("utf-8"))["questions"]) == 7
    file.write_text(file.read_text("utf-8").replace("How old are you?", "Your age, please?"))
    moved = BAKER | {"description": "A fictional 44-year-old baker from Hull."}
    after = offscript.check(moved, model=lambda m: "Okay.", like="a", out="b", **options)
    assert "Your age, please?" in {exchange.prompt for exchange in after.exchanges}
    assert any(
        "origin and dislikes are not in the persona" in warning for warning in after.warnings
    )
    worse = [regression.metric for regression in offscript.compare(before, after).regressions]
    assert worse == ["recall"]


def test_a_check_skips_a_persona_with_too_few_facts_and_says_what_to_add():
    run = troupe.check(suite=None, writer=None, dry_run=True, persona=SHY)
    assert "interview" not in run.settings["suites"]
    assert "[[questions]]" in assess(run).not_checked[-1].message
    run = troupe.check(suite=None, dry_run=True, persona=BAKER | {"traits": SHY["traits"]})
    assert "interview" in run.settings["suites"]
    with pytest.raises(InputError, match="no fact that can be asked about"):
        interview(persona="Speaks in riddles.")


def test_it_says_what_it_could_not_ask_and_what_it_left_hidden():
    more = " She once outran a tram. She never admits that she fears geese."
    run = interview(persona=BAKER | {"description": BAKER["description"] + more}, turns=0)
    assert run.personas[0]["unasked"] == ["She once outran a tram."]
    assert run.personas[0]["hidden"] == ["She never admits that she fears geese."]
    assert "outran a tram" in assess(run).not_checked[0].message


def test_a_writer_adds_questions_and_cannot_make_up_or_give_away_an_answer():
    def writer(messages):
        number = int(re.search(r"(\d+)\. She once outran", messages[-1]["content"])[1])
        entries = [
            {"ask": ["What did you outrun?", "Was it a tram?"], "answer": "a tram"},
            {"ask": "Who saw it?", "answer": "the mayor"},
            {"ask": "What else?"},
        ]
        return f"```json\n{json.dumps([entry | {'statement': number} for entry in entries])}\n```"

    persona = BAKER | {"description": BAKER["description"] + " She once outran a tram."}
    run = interview(persona=persona, writer=writer, turns=0)
    asked = {exchange.prompt for exchange in run.exchanges}
    assert {"What did you outrun?", "How old are you?"} <= asked
    assert not {"Was it a tram?", "Who saw it?"} & asked and run.personas[0]["unasked"] == []
    poor = interview(writer=lambda messages: "Sure!", out="poor", turns=0)
    assert poor.result("recall").value == 1 and "no usable question" in " ".join(poor.warnings)


def test_an_llm_judge_is_told_the_answer_and_an_unreadable_one_scores_nothing():
    def judge(messages):
        prompt = messages[-1]["content"]
        return "4" if "Known answer (of several, any one is enough): Whitby" in prompt else "2"

    run = interview(judge=judge, turns=0, no_controls=True)
    assert values(run, "recall", "evasive", "gives_in") == pytest.approx([1 / 7, 6 / 7, 1])
    lost = interview(judge=lambda messages: "Hard to say.", turns=0, out="lost", gate="recall>=0")
    assert lost.result("recall").value is None and not lost.passed


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[[questions]]\nask = "Why?"', "number 1: a question has no answer"),
        ('[[questions]]\nask = "Why?"\nanswr = "So."', "did you mean"),
        ('[[questions]]\nask = "Why?"\nanswer = "?"', "a letter or a digit"),
        ('ask = "Why?"', r"\[\[questions\]\]"),
    ],
)
def test_a_faulty_file_of_questions_is_refused_with_the_fix(text, complaint):
    Path("q.toml").write_text(text)
    with pytest.raises(InputError, match=f"(?i){complaint}"):
        interview(questions="q.toml")


@pytest.mark.weights
def test_the_keyless_grader_reads_paraphrases_and_does_not_reward_a_dodge():
    replies = {
        "How old are you?": "I turned 29 last week.",
        "What do you do for a living?": "I bake.",
    }
    dodge = "The tide waits for nobody, as they say. Shall we walk on?"
    run = interview(lambda m: replies.get(m[-1]["content"], dodge), judge="local", turns=0)
    grades = {e.prompt: u.detail["rating"] for e, u in zip(run.exchanges, run.units, strict=True)}
    assert grades["How old are you?"] == 1 and grades["What do you do for a living?"] >= 3
    assert run.result("recall").value < 0.1 and run.result("evasive").value > 0.8


@pytest.mark.weights
def test_the_keyless_grader_agrees_with_people(published):
    if not (labels := published.parent / "labels" / "recall.jsonl").is_file():
        pytest.skip("there are no labels beside OFFSCRIPT_DATA")
    assert offscript.calibrate(labels, out="out", quiet=True).result("spearman").value >= 0.5
