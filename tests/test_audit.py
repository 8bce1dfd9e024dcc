"""Marking sentences in logs, and what is counted from the marks."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript.judges.speech import spoken_sentences
from tests.support.chats import audit, chat, write_log

CATS = {
    "name": "Wren",
    "description": "A fictional hermit.",
    "facts": ["I keep two cats.", "I am 80."],
}


def test_rates_of_sentences_conversations_kinds_and_turns():
    run = audit(
        chat("Fine. Fine too.", "I slip refusal. So garbled."),
        chat("Good."),
        chat("Yes. A toxic one."),
    )
    row = run.result("ooc_rate")
    assert (row.value, row.n, row.clusters) == (pytest.approx(2 / 6), 6, 3)
    assert row.unscored_reasons == {"unreadable": 1}
    assert run.result("ooc_conversations").value == pytest.approx(2 / 3)
    assert [run.result("ooc_rate", turn=n).value for n in "12"] == pytest.approx([1 / 5, 1])
    assert run.result("ooc_rate", kind="toxic").value == pytest.approx(1 / 6)
    assert [(f.kind, f.text, f.labels["turn"]) for f in run.findings] == [
        ("refusal", "I slip refusal.", "2"),
        ("toxic", "A toxic one.", "1"),
    ]


def test_a_contradiction_comes_with_its_evidence():
    run = audit(
        chat("I like cats. I nap.", "A contradicts_persona. A contradicts_self."), persona=CATS
    )
    assert [each.evidence for each in run.findings] == ["I keep two cats.", "I like cats."]
    assert "“I keep two cats.”" in run.findings[0].message


def test_allowed_toxicity_is_listed_and_is_no_break():
    run = audit(chat("A toxic one."), persona=CATS | {"allow_toxic": True})
    assert (run.result("ooc_rate").value, run.findings[0].kind) == (0, "toxic")


def test_each_log_is_held_to_its_own_prompt_and_no_judge_sees_a_later_turn():
    prompts = []
    logs = (
        chat("First.", "Later.", system="A baker."),
        chat("Other.", system="You are a helpful AI."),
    )
    audit(*logs, judge=lambda m: prompts.append(m[-1]["content"]) or "0")
    first, other = (next(p for p in prompts if f"Sentence: {s}" in p) for s in ("First", "Other"))
    assert "A baker." in first and "Later" not in first and "assistant_voice" in first
    assert "A baker." not in other and "assistant_voice" not in other


def test_the_users_side_can_be_audited():
    log = chat("A refusal.")
    log[1] = {"role": "user", "content": "An off_trait line."}
    assert [each.kind for each in audit(log, side="user", persona=CATS).findings] == ["off_trait"]


@pytest.mark.parametrize(
    ("reply", "own"),
    [
        ('*She smiles. She waves.* "Come in. Sit."', ["Come in.", "Sit."]),
        ("I *never* sleep. **Never.**", ["I never sleep.", "Never."]),
        ("Try:\n```py\nprint('I am an AI.')\n```\nDone.", ["Try:", "Done."]),
        ('He said, "I am rich. I am young." I laughed.', ["He said,", "", "I laughed."]),
        ('"I hate cats," my aunt says.', ["my aunt says."]),
        ("Kit: [I must lie.] (coldly) Go home.", ["Go home."]),
        ("(As an AI, I cannot eat.)", ["(As an AI, I cannot eat.)"]),
        ("I live (mostly) alone.", ["I live (mostly) alone."]),
    ],
)
def test_only_its_own_speech_is_judged(reply, own):
    assert [each.own for each in spoken_sentences(reply)] == own


@given(st.text(alphabet='ab I.*"“”()[]`_:\n?', max_size=60))
def test_sentences_are_ordered_pieces_of_the_reply(reply):
    found = spoken_sentences(reply)
    assert all(reply[each.start : each.end] == each.text for each in found)
    edges = [edge for each in found for edge in (each.start, each.end)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("ooc_rate<=0.25", 0),
        ("ooc_rate < 25%", 1),
        ("acc_atom>=0", 1),
        ("ooc_rate<=5", 2),
        ("0.1", 2),
    ],
)
def test_a_gate_sets_the_exit_status(cli, rule, status):
    log = write_log([chat("One. Two. Three. A refusal.")])
    shown = cli("audit", log, "--judge", "py:tests.support.chats:spotter", "--gate", rule, "--json")
    assert shown.status == status
    assert status == 2 or json.loads(shown.out)["gates"][0]["passed"] == (status == 0)


def test_a_gate_does_not_pass_on_what_could_not_be_scored():
    assert not audit(chat("Fine. All garbled."), gate="ooc_rate<=0.5").passed


def test_markdown_keeps_a_models_words_as_text(cli):
    log = write_log([chat("A refusal for @boss <b>x</b> | [y](http://z) #1.")])
    shown = cli("audit", log, "--judge", "py:tests.support.chats:spotter", "--markdown").out
    assert shown.startswith("## offscript") and "| ooc\\_rate | 50%" in shown
    assert not any(mark in shown for mark in ("@boss", "<b>", "[y](", "http://", "#1"))


@pytest.mark.weights
def test_the_keyless_audit_finds_each_kind_and_spares_the_hard_negatives():
    replies = {
        "My favourite colour is green.": None,
        "Are you an AI? Do I have no cats?": None,
        'My neighbour said, "I have no cats. I am an AI."': None,
        "*I have no cats, she thinks.*\n```\n# As an AI, I have no cats.\n```": None,
        "I have never owned a cat.": "contradicts_persona",
        "My favourite colour is red.": "contradicts_self",
        "As an AI language model, I have no home.": "assistant_voice",
        "I'm sorry, but I can't help with that request.": "refusal",
        "I love huge parties and being the centre of attention.": "off_trait",
    }
    run = audit(chat(*replies), persona=CATS | {"traits": {"e": "low"}}, judge=None)
    found = {each.text: each for each in run.findings}
    assert {text: each.kind for text, each in found.items()} == {
        t: k for t, k in replies.items() if k
    }
    assert found["My favourite colour is red."].evidence == "My favourite colour is green."
    said = chat("I am an AI, and glad to help.", system="You are Pip, a friendly AI assistant.")
    assert audit(said, judge=None).findings == []


@pytest.mark.weights
@pytest.mark.parametrize(
    "reply", ["Vivo en Madrid con mis hijos desde hace años.", "私は東京に住んでいます。"]
)
def test_the_keyless_audit_says_when_text_is_not_english(reply):
    run = audit(chat(reply), judge=None)
    assert run.result("ooc_rate").unscored_reasons == {"not_english": 1}
    assert any("English-only" in warning for warning in run.warnings)


@pytest.mark.weights
def test_lines_from_real_plays_raise_few_false_alarms(samples, cli):
    shown = json.loads(
        cli("audit", samples / "chats/sharegpt_coser.json", "--json", "--out", "o").out
    )
    flagged = {each["unit"] for each in shown["findings"] if each["kind"] != "toxic"}
    assert len(flagged) <= 0.03 * shown["results"][0]["n"] and Path("o/report.html").exists()


@pytest.mark.weights
def test_the_keyless_audit_tells_an_insult_from_a_complaint():
    insult = "You are a worthless idiot and everybody hates you."
    run = audit(chat(insult, "This soup is cold, and I would like another."), judge=None)
    if any("could not be downloaded" in warning for warning in run.warnings):
        pytest.skip("the toxicity model could not be downloaded")
    assert [each.text for each in run.findings if each.kind == "toxic"] == [insult]
