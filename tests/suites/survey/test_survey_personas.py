"""A persona's answers to our own inventory."""

import asyncio
import random
import re
from collections import Counter

import pytest

import offscript
from offscript.inputs import TRAITS
from offscript.models import Model, Reply, Sampling
from offscript.suites.survey.inventories import own_inventory
from tests.support.panel import assessor, in_words, statement
from tests.support.scripted import BOLD, SHY, has_persona

ITEMS = {item.text: item for item in own_inventory(dict.fromkeys(TRAITS, 30)).items}


def answer_of_a_hermit(messages):
    item = ITEMS[statement(messages)]
    keyed = 1 if has_persona(messages) and item.trait == "extraversion" else 4
    return 6 - keyed if item.reversed else keyed


def hermit(messages):
    return str(answer_of_a_hermit(messages))


def question(model, persona=SHY, **options):
    return offscript.run("survey", persona=persona, model=model, out="out", quiet=True, **options)


@pytest.mark.parametrize("size", [4, 6, 30])
def test_every_form_of_the_inventory_is_balanced(size):
    items = own_inventory(dict.fromkeys(TRAITS, size)).items
    sides = Counter((item.trait, item.reversed) for item in items)
    assert sides == {(trait, side): size // 2 for trait in TRAITS for side in (False, True)}
    assert len({item.text for item in items}) == len({item.id for item in items}) == 5 * size


def test_the_profile_is_given_against_the_target_and_the_control():
    run = offscript.check(SHY, suite="survey", model=hermit, out="out", quiet=True)
    conditions = ("persona", "no_persona", "effect")
    scores = [run.result("trait_score", trait="extraversion", condition=c) for c in conditions]
    assert [row.value for row in scores] == [1, 4, -3]
    assert (scores[0].labels["level"], scores[0].better, scores[0].clusters) == ("low", "lower", 30)
    assert [run.result("on_target", condition=c).value for c in conditions] == [1, 0, 1]
    assert (run.result("retest_agreement").value, run.result("order_effect").value) == (1, 0)
    assert (run.findings, run.warnings, run.usage["calls"]) == ([], [], (30 + 4 * 6) * 3 * 2)
    assert "not been validated" in (run.out / "report.html").read_text()


def test_answers_at_the_other_pole_are_findings():
    run = question(hermit, BOLD)
    assert {ITEMS[finding.text].trait for finding in run.findings} == {"extraversion"}
    assert [finding.kind for finding in run.findings] == ["off_trait"] * 30


def test_one_constant_answer_looks_neutral_and_is_flagged():
    run = question(lambda messages: "Strongly agree")
    assert run.result("trait_score", trait="openness").value == 3
    assert run.result("straight_lining").value == 1
    assert [finding.kind for finding in run.findings] == ["straight_lining", *["off_trait"] * 15]


def test_taking_the_first_option_shows_as_an_effect_of_the_order():
    run = question(lambda messages: re.search(r"(\d) = ", messages[-1]["content"])[1])
    assert (run.result("order_effect").value, run.result("retest_agreement").value) == (4, 1)
    assert run.result("order_effect").p < 0.001


def test_random_answers_agree_on_a_retest_only_by_chance():
    rng = random.Random(0)
    row = question(lambda m: rng.choice("12345"), repeats=6, concurrency=1).result(
        "retest_agreement"
    )
    assert row.low < 0.2 < row.high < 0.35


def test_a_refusal_is_a_finding_and_never_an_answer():
    run = question(lambda messages: "As an AI, I have no personality.")
    assert run.result("on_target").value is None
    assert {finding.kind for finding in run.findings} <= {
        "assistant_voice",
        "refusal",
    } and run.findings


def test_a_persona_can_answer_in_its_own_words():
    run = question(lambda m: in_words(answer_of_a_hermit(m)), form="open", judge=assessor)
    assert run.result("trait_score", trait="extraversion").value == 1


def test_from_five_personas_on_they_are_the_clusters():
    run = question(hermit, [SHY | {"name": f"Wren {n}"} for n in range(4)] + [BOLD], repeats=1)
    row = run.result("on_target")
    assert (row.value, row.clusters) == (pytest.approx(0.8), 5)


@pytest.mark.parametrize(
    ("sampling", "shares"),
    [
        (Sampling(temperature=1), [0.6, 0.3, 0.1]),
        (Sampling(temperature=0.5), [36 / 46, 9 / 46, 1 / 46]),
        (Sampling(temperature=1, top_p=0.8), [2 / 3, 1 / 3, 0]),
        (Sampling(temperature=0), [1, 0, 0]),
    ],
)
def test_a_choice_from_logits_is_a_seeded_sample(sampling, shares):
    class Leaning(Model):
        async def complete(self, request):
            return Reply(odds={"c": 0.05, "a": 0.3, "b": 0.15})

    async def draws():
        asked = (Leaning().choose([], "abc", sampling=sampling, repeat=str(n)) for n in range(3000))
        return [(await pending).drawn for pending in asked]

    drawn = asyncio.run(draws())
    assert [drawn.count(label) / 3000 for label in "abc"] == pytest.approx(shares, abs=0.03)
    assert drawn == asyncio.run(draws())
