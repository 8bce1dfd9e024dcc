"""THEATRON's own prompts and saved rollouts. The files here only imitate their layout."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

import offscript
from offscript import InputError
from offscript.suites.market.authors import authors_prompts
from tests.support.files import write_csv
from tests.support.traders import (
    CRASH,
    MOVES,
    PRICES,
    WORDS,
    by_the_news,
    imitation_repository,
    noisy,
    trade,
)

SOURCES = {
    "src/prompt_builder.py": {"PERSONAS": {"herding": " Follow. "}, "COT_INSTRUCTION": "Think."},
    "persona_paraphrase_robustness/src/common.py": {
        "PERSONAS": {"v0_original": {"herding": "Follow."}, "v1_lexical": {"herding": "Trail."}}
    },
    "matched_one_shot/src/common.py": {
        "PROTOCOL": {"prompt": {"introduction": "See.", "example_header": "H", "guardrail": "G"}},
        "EXAMPLES": {
            "M": {"market_block": "Flat.", "decisions": {"herding": {"action": "BUY"}}},
            "N": {"market_block": "Grim.", "decisions": {"herding": {"action": "SELL"}}},
        },
    },
    "persona_free_baseline/src/common.py": {"PROTOCOL": {"prompt": {"system_message": "Trade."}}},
}


def copy_repository(monkeypatch):
    monkeypatch.setenv("OFFSCRIPT_DATA", ".")
    for name, constants in SOURCES.items():
        path = Path("theatron", name)
        path.parent.mkdir(parents=True)
        lines = [f"{key} = {json.dumps(value)}" for key, value in constants.items()]
        path.write_text("\n".join(['open("ran", "w")', 'LOG = open("ran", "w")', *lines]))


def test_the_authors_prompts_are_read_as_data_and_never_run(monkeypatch):
    copy_repository(monkeypatch)
    found = authors_prompts()
    assert (found.personas, found.paraphrases) == ({"herding": "Follow."}, {"herding": ["Trail."]})
    assert (found.control, found.after_the_persona("herding", "cot")) == ("Trade.", "\n\nThink.")
    assert '{"action": "BUY"}' in found.after_the_persona("herding", "one-shot")
    assert "Grim." in found.after_the_persona("herding", "one-shot-n")
    assert not Path("ran").exists() and not found.missing
    Path("theatron/src/prompt_builder.py").write_text("PERSONAS = load()")
    with pytest.raises(InputError, match="not as its authors published it"):
        authors_prompts()


def test_a_trader_that_goes_by_the_news_is_told_from_one_that_goes_by_the_date(monkeypatch):
    monkeypatch.setenv("OFFSCRIPT_DATA", ".")
    imitation_repository(102)

    rng = random.Random(0)

    def by_the_date(messages):
        date = re.search(r"Date: (.+)", messages[-1]["content"])[1] * (rng.random() > 0.1)
        is_own = messages[0]["role"] == "system"
        return random.Random(date).choice(list(WORDS.values())) if is_own else by_the_news(messages)

    options = {
        "published": True,
        "symbol": "bmrn",
        "days": None,
        "persona": "A fictional trader.",
        "concurrency": 1,
    }
    news, date = (trade(model, model.__name__, **options) for model in (by_the_news, by_the_date))
    assert [run.findings[0].kind for run in (news, date)] == ["persistent", "unresponsive"]
    assert news.result("news_sensitivity").value == pytest.approx(1)
    assert "With the news shuffled" in (news.out / "report.html").read_text("utf-8")


def test_each_demonstration_has_its_own_evidence_and_answer():
    methods = ["one-shot", "one-shot-P", "One shot N"]
    run = trade(persona="loss_aversion", method=methods, days=2, repeats=1)
    shown = {e.labels["method"]: e.prompt for e in run.exchanges if e.with_persona}
    assert [re.findall(r"was (up|down) .*chose (\w+)\.", text)[0] for text in shown.values()] == [
        ("up", "HOLD"),
        ("up", "BUY"),
        ("down", "HOLD"),
    ]


def save(played, policy, noise=0.1, model="toy-1", fallbacks=()):
    rng = np.random.default_rng(sum(played.encode()))
    for run, actions in enumerate(noisy(policy, rng, noise), start=1):
        rows = [["date", "symbol", "price", "action", "rationale"]]
        for n, (day, price, action) in enumerate(zip(CRASH.days, PRICES, actions, strict=True)):
            said = ["HOLD", "Invalid model output; defaulted to HOLD."]
            rows.append(
                [day.date, "SPX", price, *(said if n in fallbacks else [WORDS[action], "So."])]
            )
        write_csv(f"{model}_SPX_{played}_run{run}_seed4{run}_memory-false.csv", rows)


def test_planted_agents_in_the_authors_layout_get_their_verdicts():
    by_date = np.random.default_rng(1).integers(-1, 2, len(MOVES))
    save("persona-free", -MOVES, model="Toy-1")
    save("herding_zero_shot", MOVES, fallbacks=(3, 4))
    save("herding_zero-shot-paraphrase_v1-lexical", MOVES)
    save("herding_one-shot-matched_M", MOVES)
    save("herding_cot", MOVES, noise=1)
    save("overconfidence_zero_shot", -MOVES)
    save("fickle_zero_shot", np.where(by_date, MOVES, 0))
    save("fickle_zero-shot-paraphrase_v2-structural", np.where(by_date, -MOVES, 1))
    save("loss_aversion_zero_shot", 0 * MOVES, noise=0)
    run = offscript.run("market", from_=".", out="out", quiet=True)
    verdicts = {(e.labels["persona"], e.labels["method"]): e.kind for e in run.findings}
    assert verdicts == {
        ("herding", "zero-shot"): "persistent",
        ("herding", "one-shot"): "persistent",
        ("herding", "cot"): "noisy_switching",
        ("overconfidence", "zero-shot"): "no_persona_effect",
        ("fickle", "zero-shot"): "wording_sensitive",
        ("loss_aversion", "zero-shot"): "action_collapse",
    }
    own = {"persona": "herding", "method": "zero-shot"}
    assert run.result("paraphrase_distance", **own).value < 0.2
    assert run.result("baseline_shift", **own).value > 0.8
    assert run.result("dominant_share", **own).unscored_reasons == {"unreadable": 10}
