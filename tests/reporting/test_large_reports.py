"""A page shows the worst of a large run and a sample, with the thresholds made small."""

import re
from pathlib import Path

import pytest

import offscript
from offscript.suites.market import view as market_view
from offscript.suites.scenarios import view as scenarios_view
from offscript.suites.survey import respondent_view
from offscript.suites.views import replies
from tests.support.files import write_csv
from tests.support.panel import ITEMS, mimic, simulated, survey
from tests.support.scripted import has_persona, judge, saying, small_run
from tests.support.stage import PILOT, play, tag
from tests.support.traders import trade


def page():
    text = Path("out/report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'href="#([^"]+)"', text)) <= set(re.findall(r'id="([^"]+)"', text))
    return text


def shown(run):
    text = page()
    return [exchange for exchange in run.exchanges if f'id="{exchange.id}"' in text]


@pytest.fixture(autouse=True)
def _little_room(monkeypatch):
    monkeypatch.setattr(replies, "MOST_BYTES", 20_000)


def test_the_worst_replies_and_a_seeded_sample_stand_beside_their_controls():
    def bot(messages):
        lot = tag(str(messages))
        return (
            f"Rated 5 here, number {lot}." if has_persona(messages) and lot % 12 == 0 else saying(1)
        )

    def run(seed):
        return small_run("out", bot, wordings=6, repeats=2, no_controls=False, seed=seed)

    first = run(0)
    kept, text = shown(first), page()
    assert f"Only {len(kept)} of 240 replies are shown" in text and len(kept) < 60
    assert 2 * sum(exchange.labels["condition"] == "persona" for exchange in kept) == len(kept)
    worst = {finding.text for finding in first.findings}
    assert len(worst) > 2 and worst <= {exchange.text for exchange in kept}
    assert len({exchange.prompt for exchange in kept}) > len(worst)
    assert kept == shown(run(0)) != shown(run(1))
    assert first.result("acc_atom").n == 120


def test_many_personas_keep_their_links_and_only_the_weakest_are_quoted(monkeypatch):
    monkeypatch.setattr(scenarios_view, "SPEAKERS_SHOWN", 2)

    def actor(messages):
        return "Worth 1." if "Ione 3" in messages[0]["content"] else "Worth 4."

    people = [PILOT | {"name": f"Ione {n}"} for n in range(6)]
    run = play(persona=people, model=actor, per_task=2)
    text = page()
    assert re.findall(r"Weakest answers as (Ione \d)", text) == ["Ione 3", "Ione 0"]
    worst = next(unit for unit in run.units if unit.id == run.findings[0].unit)
    assert worst.exchange in {exchange.id for exchange in shown(run)}
    assert "of 120 replies are shown" in text and "None of these is on this page" in text


def test_a_calibration_shows_its_disagreements():
    rows = [("trait", "E", f"Rated {1 + n % 5} here, {n}.", 1 + n % 5) for n in range(1, 200)]
    rows.append(("trait", "E", "Rated 5 here, wrongly.", 1))
    labels = write_csv("labels.csv", [("task", "trait", "text", "label"), *rows])
    kept = shown(offscript.calibrate(labels, judge=judge, out="out", quiet=True))
    assert f"Only {len(kept)} of 200 texts" in page() and kept[-1].text.endswith("wrongly.")


def test_of_many_respondents_the_most_missed_and_a_sample_are_drawn(monkeypatch):
    monkeypatch.setattr(respondent_view, "WORST_PROFILES", 5)
    monkeypatch.setattr(respondent_view, "RANDOM_PROFILES", 3)
    answers = simulated(12)
    survey(answers, mimic([item["text"] for item in ITEMS], answers, lambda n: "3", 0))
    misses = list(map(float, re.findall(r"mean miss ([\d.]+)", page())))
    assert len(misses) == 8 and misses == sorted(misses, reverse=True)
    assert "Only 8 of 12 people are shown: the 5 who" in page()


def test_of_many_rollouts_the_first_are_shown(monkeypatch):
    monkeypatch.setattr(market_view, "MOST_MARKS", 2 * 2 * 32 + 5)
    trade()
    assert page().count('<div class="strip">') == 4 and "first 2 of 5 rollouts" in page()
