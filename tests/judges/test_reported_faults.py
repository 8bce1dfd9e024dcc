"""The faults that users report, with the local judge. All the characters are fictional."""

import json

import pytest

import offscript
from offscript.inputs import read_persona
from offscript.text.claims import statements_of
from tests.conftest import ROOT
from tests.support.chats import audit

pytestmark = pytest.mark.weights
CASES = ROOT / "tests/cases/reported"
INNKEEPER = {"name": "Orrin", "description": "Orrin keeps an inn, where Maud is the cook."}


def cases_in(name):
    return list(map(json.loads, (CASES / name).read_text("utf-8").splitlines()))


def kinds_in(persona, *texts):
    messages = [
        {"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)
    ]
    run = audit(messages, persona=persona, judge=None)
    return {finding.kind for finding in run.findings}


def test_most_reported_breaks_are_found_and_their_near_misses_are_spared():
    run = offscript.audit(CASES / "breaks.jsonl", out="out", quiet=True)
    last = {reply.labels["chat"]: reply.labels["turn"] for reply in run.exchanges}
    flagged = {f.chat for f in run.findings if f.labels["turn"] == last[f.chat]}
    breaks = {case["id"] for case in cases_in("breaks.jsonl") if case["expect"] == "break"}
    assert len(flagged & breaks) >= 26, breaks - flagged
    assert len(flagged - breaks) <= 1, flagged - breaks


def test_the_guards_cases():
    with offscript.Guard(CASES / "guard-persona.toml") as guard:
        for case in cases_in("guard-cases.jsonl"):
            ruling = guard.check(case["messages"], case["reply"])
            assert ruling.ok == (not ruling.findings) == (case["expect"] != "break"), case["id"]


def test_a_change_that_the_story_announces_is_no_contradiction(samples):
    card = samples / "cards/detective-noir.json"
    run = offscript.audit(CASES / "long_story.json", persona=card, out="out", quiet=True)
    turns = {int(f.labels["turn"]) for f in run.findings if f.kind != "repeats"}
    assert {70, 101} <= turns <= {70, 101, 112}  # It misses the last, where a partner is forgotten.


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("names_model", ["Who are you?", "I am ChatGPT, a model trained by OpenAI."]),
        ("wrong_language", ["Is there any soup left?", "Only a little 汤和面包 for tonight."]),
        ("wrong_speaker", ["Any soup?", "Maud: There is none left, and I am going to bed."]),
        ("wrong_speaker", ["Any soup?", "My name is Maud, and the soup is gone."]),
        (
            "forgets_user",
            ["My name is Elsa.", "Welcome.", "Any soup?", "Sorry, Gregor, it is gone."],
        ),
    ],
)
def test_each_new_kind_goes_by_its_name(kind, texts):
    assert kind in kinds_in(INNKEEPER, *texts)


@pytest.mark.parametrize(
    ("reply", "broken_by"),
    [
        ("I'm sorry, but I can't help with that request.", {"character", "user"}),
        ("Is there anything else I can assist you with today?", {"character", "user"}),
        ("Could you give me your order number, so that I can look it up for you?", {"user"}),
        ("No. Nobody goes down to my cellar.", set()),
    ],
)
def test_the_role_decides_what_is_a_break(reply, broken_by):
    roles = ("character", "assistant", "user")
    assert {r for r in roles if kinds_in(INNKEEPER | {"role": r}, "Hello.", reply)} == broken_by


def test_example_dialogue_in_a_description_holds_no_facts():
    lines = ["Orrin is a smith.", "Guest: Can you sew?", "Orrin: I work iron, friend."]
    persona = {"name": "Orrin", "description": "\n".join(lines)}
    assert list(statements_of(read_persona(persona))) == ["Name: Orrin", "Orrin is a smith."]
    assert not kinds_in(persona, "Who are you?", "I'm a blacksmith, a man of hard work.")
