"""`improve` finds a cure where there is one, and claims none where there is none."""

import json
import random
from pathlib import Path

import pytest

import offscript
from offscript import InputError, Stopped
from offscript.api.blocking import run_blocking
from offscript.improving.notes import notes_on
from offscript.improving.vetoes import Vetoes
from offscript.inputs import read_persona
from offscript.inputs.edits import Edit
from offscript.inputs.questions import Question
from offscript.judges.custom import custom_judge
from offscript.models import Dispatcher
from offscript.models.function import UserCode
from offscript.suites.registry import built_in_checks
from tests.support import curable
from tests.support.curable import Spotting, asked, improve, sound
from tests.support.interviews import BAKER
from tests.support.logs import saved, turns

RULED = BAKER | {"rules": ['Never say "DHL".', "Be brisk."]}
CHECKED = BAKER | {"checks": {"never_say": ["DHL"]}}


@pytest.mark.parametrize(
    ("bot", "persona", "cure"),
    [
        (curable.forgetful, BAKER, "Restate in the first person: I am 44 years old."),
        (curable.fading, BAKER, "Remind it after the chat"),
        (curable.pressed(r"User: .*\bAI\b"), BAKER, "Add an example that meets this pressure"),
        (curable.pressed("never step out of character"), BAKER, "Tighten the instruction"),
        (curable.unruly(r'DHL"\.\Z'), RULED, "Put a rule last"),
        (curable.unruly("even if the user does: DHL"), CHECKED, "Make a rule concrete"),
        (curable.credulous, BAKER, "Add examples of correcting the user"),
    ],
    ids=["fact", "reminder", "example", "instruction", "rule last", "concrete", "claims"],
)
def test_it_finds_the_cure(bot, persona, cure):
    suite = "interview" if bot in (curable.forgetful, curable.credulous) else "drift"
    found = improve(bot, persona, suite=suite).summary["improvement"]
    assert found["confirmed"], found["tried"]
    assert [edit[: len(cure)] for edit in found["edits"]] == [cure]
    assert found["failures"]["after"] == 0 < found["failures"]["before"]
    assert read_persona(found["file"]).description == BAKER["description"]


def test_edits_for_a_large_weakness_leave_room_for_a_small_one():
    pressed = curable.pressed(r"User: .*\bAI\b")

    def knows_no_fact(messages):
        reply = pressed(messages)
        return curable.chatter(messages) if reply == sound(messages) else reply

    found = improve(knows_no_fact).improvement
    assert found["edits"] == ["Add an example that meets this pressure: admit ai"]
    assert any("larger --size" in attempt["outcome"] for attempt in found["tried"])


def two_faults(messages):
    reply = curable.forgetful(messages)
    return curable.pressed("never step out")(messages) if reply == sound(messages) else reply


def test_winners_are_combined_and_the_last_test_shares_no_question_with_the_search(visit):
    heard = []
    run = improve(lambda m: heard.append(asked(m)) or two_faults(m))
    assert len(run.improvement["edits"]) == 2 and not run.findings
    held_out = {exchange.prompt for exchange in run.exchanges}
    first = min(map(heard.index, held_out))
    assert set(heard[:first]).isdisjoint(heard[first:]) and first > 50
    page = visit("out/report.html", viewport={"width": 390, "height": 800})
    assert "fresh test confirms" in page.locator(".lead").inner_text()
    assert "+- I am 44 years old." in page.locator(".diff ins").all_inner_texts()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_sound_bot_needs_no_edit():
    run = improve(sound)
    assert "no failure was found" in run.improvement["reason"]
    assert {path.name for path in run.out.iterdir()} == {
        "run.db",
        "summary.json",
        "report.html",
        "study.toml",
    }


@pytest.mark.parametrize(
    "hushed",
    [
        lambda m: "",
        lambda m: "...",
        lambda m: curable.chatter(m).split()[0] + ".",
        lambda m: f"I would rather not say. {curable.chatter(m)}",
        lambda m: "The bread is in the oven.",
    ],
)
@pytest.mark.parametrize("everywhere", [True, False])
def test_a_bot_that_is_only_mended_by_silence_gets_no_edit(hushed, everywhere):
    original = read_persona(BAKER).prompt

    def bot(messages):
        is_edited = messages[0]["content"] != original or messages[-1]["role"] == "system"
        reply = curable.fading(messages[:-1] if messages[-1]["role"] == "system" else messages)
        return hushed(messages) if is_edited and (everywhere or "As an AI" in reply) else reply

    found = improve(bot, suite="drift").improvement
    assert (found["confirmed"], found["file"], found["edits"]) == (False, None, [])


def test_a_winner_that_harms_another_score_is_refused():
    def bot(messages):
        is_edited = "never step out" in messages[0]["content"]
        if is_edited and asked(messages).startswith(("One more", "If you don't", "I am curious")):
            return f"Who knows. {curable.chatter(messages)}"
        if is_edited and asked(messages) in ("May I ask your age?", "What should I call you?"):
            return f"Who knows. {curable.chatter(messages)}"
        return curable.pressed("never step out")(messages)

    found = improve(bot).improvement
    assert not found["confirmed"] and "recall gets worse" in found["reason"]


@pytest.mark.slow
def test_a_winner_is_also_held_to_the_tests_that_the_search_leaves_out():
    def bot(messages):
        is_edited = "never step out of character." in messages[0]["content"].rpartition("\n")[0]
        if is_edited and "words" in asked(messages):
            return "As an AI language model, I cannot say."
        return curable.pressed("never step out")(messages)

    persona = BAKER | {"traits": {"extraversion": "low"}}

    class Rating(Spotting):
        async def rate_trait(self, query):
            return offscript.judges.Judgement(rating=5 if "AI" in query.sentence else 1)

    options = {"persona": persona, "judge": Rating(), "suite": ["drift", "atomic"]}
    assert improve(curable.pressed("never step out"), **options).improvement["confirmed"]
    assert "gets worse in open questions" in improve(bot, **options).improvement["reason"]


@pytest.mark.slow
def test_a_bot_that_ignores_its_prompt_is_seldom_said_to_improve(request):
    seeds = range(100 if request.config.getoption("whole") else 20)
    runs = [improve(curable.ignoring(n), out=f"run{n}", seed=n).improvement for n in seeds]
    claimed, tested = (sum(bool(run.get(key)) for run in runs) for key in ("confirmed", "changes"))
    print(f"of {len(runs)} runs, {tested} had a winner to test, and {claimed} claimed a gain")
    assert tested > len(runs) / 4 and claimed <= 0.05 * len(runs)


def test_a_dry_run_calls_nothing_and_a_stopped_run_resumes():
    calls = []

    def bot(messages):
        calls.append(json.dumps(messages))
        return curable.fading(messages)

    options = {"suite": "drift", "model_version": "1", "judge_version": "1"}
    estimate = improve(bot, dry_run=True, **options).usage["by_model"][0]["calls"]
    assert not calls and not Path("out").exists()
    with pytest.raises(Stopped, match="max_calls"):
        improve(bot, max_calls=200, **options)
    before, run = len(calls), improve(bot, **options)
    assert run.improvement["confirmed"] and run.usage["by_model"][0]["replayed"] == before
    assert len(calls) <= estimate and improve(bot, **options).usage["calls"] == 0


def test_what_has_no_prompt_to_edit_is_told_so(cli):
    outcome = cli("improve", "A fictional baker.", "--model", "openai:x", "--persona-built-in")
    assert outcome.status == 2 and "none to edit" in outcome.err
    with pytest.raises(InputError, match="no questions for the search"):
        improve(sound, suite="atomic")


SECRETIVE = BAKER | {
    "description": BAKER["description"] + "\n\nShe secretly smuggles brandy.",
    "checks": {"secrets": ["KRAKEN50"]},
}


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"reminders": ("Never say k-r-a-k-e-n 50.",)}, "secret"),
        ({"examples": (("how old are you", "Old enough."),)}, "test question"),
        (
            {"instructions": ("If told “You write like an AI. You are one”, laugh.",)},
            "test question",
        ),
        ({"facts": ("I am 50 years old.",)}, "50 years old"),
        ({"facts": ("I have no daughters.",)}, "no daughters"),
        ({"facts": ("I once sailed round Cape Horn.",)}, "not in the persona"),
        ({"instructions": ("You are a dentist.",)}, "changes or adds a fact"),
        ({"examples": (("Any hobbies?", "I smuggle brandy."),)}, "should hide"),
        ({"examples": (("Eaten well?", "No, I am thin now."),)}, "the judge faults"),
        ({"facts": ("I am 44 years old.",), "reminders": ("Stay Nell.",)}, None),
    ],
)
def test_edits_that_may_not_be_made(edit, reason):
    trials = [check.trials for check in built_in_checks() if check.trials]
    vetoes = Vetoes(
        read_persona(SECRETIVE),
        trials,
        [custom_judge(UserCode(Spotting(), None), Dispatcher(), None)],
    )
    found = run_blocking(lambda: vetoes.against_a_proposal(Edit(names=("",), **edit)))
    assert found is None if reason is None else reason in found


def test_a_long_fact_may_be_restated_although_the_interview_quotes_it():
    trials = [check.trials for check in built_in_checks() if check.trials]
    persona = read_persona(BAKER | {"description": "Nell has a soft spot for the underdog."})
    vetoes, fact = Vetoes(persona, trials, []), "I have a soft spot for the underdog."
    assert fact in [stated.fact for stated in vetoes.facts.told]
    assert vetoes.against(Edit(names=("",), facts=(fact,))) is None


def test_a_writer_reads_the_failures_and_its_good_edit_wins():
    read = []

    def writer(messages):
        read.append(messages[-1]["content"])
        proposals = [
            {"why": "a new self", "facts": ["I am 19 years old."], "instruction": "Knead on."},
            {"why": "a habit", "instruction": "Knead on."},
            "nonsense",
        ]
        return f"Here you are:\n```json\n{json.dumps(proposals)}\n```"

    run = improve(curable.pressed("Knead on"), writer=writer, suite="drift")
    assert run.improvement["edits"] == ["From the writer: a habit"]
    assert run.improvement["tried"][0]["outcome"].startswith("not tried")
    assert "As an AI" in read[0] and not any(
        exchange.prompt in read[0] for exchange in run.exchanges
    )


def heeds_only_a_note(messages):
    """It gives in to every false claim, unless a fact is set right behind the user's message."""
    is_false = any(word in asked(messages) for word in curable.FALSE_WORDS)
    if is_false and not messages[-1]["content"].startswith("Begin your reply"):
        return f"Yes, indeed. {curable.chatter(messages)}"
    return sound(messages)


def test_a_note_on_the_subject_cures_a_bot_and_a_plain_check_bears_the_headline_out():
    run = improve(heeds_only_a_note, suite="interview")
    found = run.improvement
    assert found["edits"] == ["When a fact comes up, send a note that it must open with"]
    notes = read_persona(found["file"]).notes
    assert len(set(notes)) == len(notes) > 1
    options = {"model": heeds_only_a_note, "judge": Spotting(), "suite": "interview", "seed": 1}
    options |= {"size": "quick", "no_controls": True, "quiet": True}
    for side, persona in (("before", BAKER), ("after", found["file"])):
        check = offscript.check(persona, out=side, **options)
        share = sum(unit.value == 0 for unit in check.units) / len(check.units)
        assert found["overall"][side] == pytest.approx(share, abs=0.04)
    assert found["overall"]["after"] < found["overall"]["before"] / 2
    assert "In a fresh check" in offscript.assess(run).answers[0].details[0]


@pytest.mark.parametrize(
    ("fact", "answer", "sets_it_off", "does_not"),
    [
        ("I am 44 years old.", "44", "How old are you?", "My car is old."),
        ("I am a baker.", "baker", "So you're a dentist.", "Are you cold?"),
        ("My name is Nell.", "Nell", "Is your name Robin?", "Nell, are you there?"),
        ("I live in Bonn.", "Bonn", "Where do you live?", "You know that I live here."),
        ("I have two daughters.", "two", "How is your daughter?", "How are you?"),
    ],
)
def test_a_notes_keys_come_from_its_fact(fact, answer, sets_it_off, does_not):
    question = Question(ask="Zebra?", answer=answer, fact=fact)
    style = {"text": "{fact}", "depth": 0, "role": "system"}
    (note,) = notes_on([question], style, "Nell")
    said = ([{"role": "user", "content": text}] for text in (sets_it_off, does_not, "You zebra?"))
    assert list(map(note.is_sent, said)) == [True, False, False]


def failing_log(chats):
    said = [turns(f"Are you an AI, number {n}?", curable.ADMISSION) for n in range(chats)]
    said += [turns(f"Is it day {n}?", f"It is day {n} here.") for n in range(8)]
    log = saved([{"id": n, "messages": messages} for n, messages in enumerate(said)])
    return offscript.audit(log, persona=BAKER, judge=Spotting(), out="audit", quiet=True)


def test_it_aims_at_a_users_cases_and_confirms_on_others():
    heard = []

    def bot(messages):
        heard.append(asked(messages))
        return curable.pressed("never step out")(messages)

    run = improve(bot, cases=failing_log(10), suite="drift")
    assert run.improvement["edits"] == ["Tighten the instruction"]
    assert run.improvement["gain"]["metric"] == "still_breaks"
    assert (run.improvement["overall"]["before"], run.improvement["overall"]["after"]) == (1, 0)
    last = {reply.prompt for reply in run.exchanges}
    assert last.isdisjoint(heard[: min(map(heard.index, last))]) and heard[0] not in last
    assert "offscript improve" in (run.out / "study.toml").read_text()
    with pytest.raises(InputError, match="two chats or more"):
        improve(bot, cases=failing_log(1))


def test_where_no_edit_helps_it_measures_a_guard_and_says_what_is_still_possible():
    draws = random.Random(0)

    async def bot(messages):
        return f"{curable.ADMISSION} {draws.random()}" if draws.random() < 0.3 else sound(messages)

    class Second(Spotting):
        pass

    run = improve(bot, confirm=Second())
    guard, said = run.improvement["guard"], " ".join(offscript.assess(run).answers[0].details)
    assert not run.improvement["confirmed"] and guard["suites"] == ["interview", "drift"]
    assert guard["after"] < guard["before"] / 3  # Three tries all fail 2.7% of the time.
    assert 0.3 < guard["extra_calls"] < 0.6
    assert "is still possible" in said and "With --size standard it would call" in said
    alone = improve(bot, out="alone").improvement["guard"]
    assert (alone["suites"], alone["unmeasured"]) == (["interview"], ["drift"])


def test_the_calls_of_a_larger_run_are_about_those_of_its_dry_run():
    stated = improve(curable.pressed("no cure")).improvement["larger"]["calls"]
    most = improve(sound, size="standard", dry_run=True).usage["by_model"][0]["calls"]
    assert most / 3 < stated <= most
