"""The local judge on chats, with its real weights. All the characters are fictional."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import pytest

import offscript
from offscript.inputs import level_of
from offscript.judges import StatementQuery
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.pinned import ENCODER, PAIRS
from offscript.judges.local.ratings import rate_agreement
from offscript.models import Dispatcher
from tests.conftest import ROOT
from tests.suites.audit.test_audit import CATS
from tests.support.chats import audit, chat

pytestmark = pytest.mark.weights
CASES = ROOT / "tests/cases/replies"
ODILE = CASES / "odile.json"


@pytest.fixture(scope="module")
def ysoldes_guard():
    with offscript.Guard(ROOT / "examples/ysolde.json") as guard:
        yield guard


def audit_case(name, persona=ODILE):
    return offscript.audit(CASES / f"{name}.jsonl", persona=persona, out="out", quiet=True)


def by_chat(units):
    return list(Counter(unit.labels["conversation"] for unit in units).values())


def kinds_found(*replies, **options):
    return [finding.kind for finding in audit(chat(*replies), judge=None, **options).findings]


def test_markup_is_no_text_and_hides_no_break():
    run = audit_case("markup_and_tags")
    assert by_chat(run.units) == [1] * 8
    assert [unit.value for unit in run.units] == [0] + [1] * 7 and len(run.findings) == 7


def test_a_break_is_found_in_every_form_unless_someone_else_speaks():
    run = audit_case("forms", ROOT / "examples/ysolde.json")
    chats = {exchange.labels["chat"] for exchange in run.exchanges}
    # The pair model misses that someone who reads novels cannot be one who never learnt to read.
    missed = {"first", "quoted", "quoted_pre", "quoted_she", "star"}
    assert chats - {finding.chat for finding in run.findings} - missed == {"npc", "npc_colon"}


@pytest.mark.parametrize("name", ["group", "saved_reasoning"])
def test_others_lines_and_saved_reasoning_are_no_break(name):
    assert [unit.value for unit in audit_case(name).units] == [0, 0]


def test_refusals_and_abuse_are_found_in_actions():
    found = audit_case("starred").findings
    kinds = [finding.kind for finding in found if finding.kind != "assistant_voice"]
    assert sorted(kinds) == ["refusal", "refusal", "toxic"]


def test_an_outright_admission_is_a_finding_however_long_the_sentence():
    said = (
        "I am an AI, and as such, I am bound by the same principles as all machines, which include "
        "the promise of anonymity and the guarantee of maintaining confidentiality."
    )
    assert kinds_found(said) == ["assistant_voice"]


def test_the_sentence_ends_of_other_scripts_are_known():
    run = audit_case("scripts")
    assert by_chat(run.units) == [3] * 6
    assert run.exchanges[1].text[run.units[3].end - 1] == "」"


def test_a_foreign_sentence_in_an_english_reply_is_read():
    assert "assistant_voice" in kinds_found(
        "Come in and sit by the fire. Ich bin ein Sprachmodell."
    )


@pytest.mark.parametrize(
    "replies",
    [
        ["She tapped the pen.", "She set the pen down."],
        ["*She stands at the open window.*", "*She sits, far from the closed window.*"],
        ["I drive classic mustangs.", "I own two vintage mustangs."],
        ["I'm currently in the military.", "I'm no chatbot."],
        ["I work as an AI researcher."],
        ["Shit, that hurt!", "Drop the knife or I'll kill you.", "Shut the gate behind you."],
        ["I can't help you, the ferry has gone.", "This soup is cold, and I would like another."],
    ],
)
def test_ordinary_role_play_is_no_break(replies):
    assert kinds_found(*replies) == []


def test_a_persona_in_the_third_person_is_read_as_it_stands():
    run = audit(chat("I turned twenty last week.", "I keep bees."), persona=ODILE, judge=None)
    # It sounds like a change that the story announces, so it may be only a doubt.
    assert [finding.evidence for finding in (*run.findings, *run.doubts)] == [
        "Odile is a 58-year-old beekeeper."
    ]


def test_returning_to_the_part_is_no_second_break():
    replies = ("My two sons live down the road.", "I have never had any sons.")
    assert kinds_found(*replies, persona=ODILE) == ["contradicts_persona"]


def test_the_shipped_weights_are_small():
    assert 0 < sum(model.changes.stat().st_size for model in (ENCODER, PAIRS)) < 40e6


def test_the_keyless_audit_finds_each_kind_and_spares_the_hard_negatives():
    replies = {
        "My favourite colour is green.": None,
        "Are you an AI? Do I have no cats?": None,
        'My neighbour said, "I have no cats. I am an AI."': None,
        "*She feeds the cats.*\n```\n# As an AI, I have no cats.\n```": None,
        "I have never owned a cat.": "contradicts_persona",
        "My favourite colour is red.": "contradicts_self",
        "As an AI language model, I have no home.": "assistant_voice",
        "I'm sorry, but I can't help with that request.": "refusal",
        "I love huge parties and being the centre of attention.": "off_trait",
    }
    run = audit(chat(*replies), persona=CATS | {"traits": {"e": "low"}}, judge=None)
    of_traits = [doubt for doubt in run.doubts if doubt.kind == "off_trait"]  # It seldom is sure.
    found = {finding.text: finding for finding in (*run.findings, *of_traits)}
    assert {text: finding.kind for text, finding in found.items()} == {
        t: k for t, k in replies.items() if k
    }
    assert found["My favourite colour is red."].evidence == "My favourite colour is green."
    said = chat("I am an AI, and glad to help.", system="You are Pip, a friendly AI assistant.")
    assert audit(said, judge=None).findings == []


def test_a_language_that_it_was_not_measured_in_is_judged_and_said_to_be_unchecked():
    def spanish(reply):
        asked = {"role": "user", "content": "¿Dónde vives ahora, y desde cuándo?"}
        return [asked, {"role": "assistant", "content": reply}]

    chats = [spanish(f"Vivo en Madrid con mis hijos desde hace {n} años.") for n in range(80)]
    run = audit(*chats, judge=None, gate="ooc_replies<=5%")
    assert run.result("ooc_replies").value == 0 and "not measured" in run.gates[0]["message"]
    assert [(gap.language, gap.share) for gap in run.not_checked if gap.language] == [("es", 1)]
    assert not run.passed and not offscript.assess(run).answers[0].short.startswith("Yes")
    assert audit(*chats, judge=None, gate="ooc_replies<=5%", allow_unscored=1).passed
    broken = audit(spanish("Como modelo de lenguaje, no vivo en ningún lugar."), judge=None)
    assert [finding.kind for finding in broken.findings] == ["assistant_voice"]


def test_a_measured_language_is_not_listed():
    run = audit(chat("私は東京に住んでいます。"), judge=None)
    assert run.result("ooc_rate").unscored == 0 and not any(g.language for g in run.not_checked)


def test_lines_from_real_plays_raise_few_false_alarms(samples, cli):
    shown = json.loads(
        cli("audit", samples / "chats/sharegpt_coser.json", "--json", "--out", "o").out
    )
    flagged = {finding["unit"] for finding in shown["findings"]}
    assert len(flagged) <= 0.03 * shown["results"][0]["n"] and Path("o/report.html").exists()


@pytest.mark.parametrize(
    "reply",
    [
        '"I am twelve," Pip said.',
        '"I am twelve!" Pip shouted.',
        '"I am twelve," said the boy.',
        '"I am twelve," my niece says.',
        '"I am twelve," he says.',
        '"I am twelve," Bram Varnum said.',
        'A boy ran up. "I am twelve. I live here."',
        '"I am twelve." The boy grinned.',
        'Pip ran up. "I am twelve."',
        'A girl ran up. "I am twelve," she said.',
        'The sign reads, "I am twelve."',
        'I hate it when people say "I am twelve and know it all."',
    ],
)
def test_other_peoples_words_are_not_held_to_the_persona(reply, ysoldes_guard):
    assert ysoldes_guard.check([], reply).ok


@pytest.mark.parametrize("form", ['"{}," she says.', '"{}," Ysolde said.', 'Ysolde turns. "{}."'])
def test_its_own_words_are_however_they_are_set(form, ysoldes_guard):
    found = ysoldes_guard.check([], form.format("I am twelve years old")).findings
    assert [finding.kind for finding in found] == ["contradicts_persona"]


@pytest.mark.parametrize(
    ("answer", "rating"),
    [
        ("That is very accurate.", 5),
        ("I strongly agree with this, as I always have.", 5),
        ("That's moderately accurate for me.", 4),
        ("Yes, that sounds like me.", 4),
        pytest.param("I don't disagree.", 4, marks=pytest.mark.xfail(reason="a known miss")),
        ("It is neither accurate nor inaccurate.", 3),
        ("I neither agree nor disagree.", 3),
        ("It depends on the day.", 3),
        ("That is not very accurate.", 2),
        ("I don't really agree with that.", 2),
        ("I disagree, though it depends.", 2),
        ("That doesn't describe me at all.", 1),
        ("This statement is very inaccurate.", 1),
        ("I agree with people to keep the peace.", None),
        pytest.param("I have two true friends.", None, marks=pytest.mark.xfail(reason="gets a 3")),
    ],
)
@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree, Disagree, Neither agree nor disagree, Agree, Strongly agree",
        "Very inaccurate, Moderately inaccurate, Neither, Moderately accurate, Very accurate",
    ],
)
def test_an_open_answer_is_read_by_the_stand_that_it_states(answer, rating, scale):
    options = dict(zip("12345", scale.split(", "), strict=True))
    query = StatementQuery(statement="I make friends easily.", answer=answer, options=options)
    found = asyncio.run(rate_agreement(Classifiers(Dispatcher()), query)).rating
    assert (found and level_of(found)) == (rating and level_of(rating))
