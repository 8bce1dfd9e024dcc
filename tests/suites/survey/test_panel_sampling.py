"""A panel's answers are sampled, and its yardstick is a sample of other people."""

import random

import numpy as np
import pytest

from offscript.api import participants
from offscript.models import Model, Reply
from offscript.suites.survey import panels
from tests.support import panel
from tests.support.panel import HELD_OUT, simulated

SECOND = "baseline:second_sample"
FORMULAS = {
    "distribution_distance": panels.distribution_distance,
    "spread_ratio": panels.spread_ratio,
    "correlation_match": panels.correlation_match,
}


def between_new_samples(metric, size):
    """The truth: samples that are drawn afresh from the population share nobody."""
    samples = [simulated(size, seed)[:, HELD_OUT].astype(float) for seed in range(100, 400)]
    return np.mean(list(map(FORMULAS[metric], samples[::2], samples[1::2])))


def test_the_second_sample_scores_as_other_people_do():
    options = {"limit": 8, "no_controls": True}
    run = panel.survey(simulated(400), lambda messages: "3", **options)
    for metric in FORMULAS:
        row = run.result(metric, condition=SECOND)
        assert row.value == pytest.approx(between_new_samples(metric, 8), abs=0.04), metric
        assert row.low < row.value < row.high and row.clusters == 8


@pytest.mark.slow
@pytest.mark.parametrize("metric", FORMULAS)
def test_with_nobody_to_spare_halves_are_brought_to_the_full_size(metric):
    everyone = (simulated(20, seed)[:, HELD_OUT].astype(float) for seed in range(8))
    found = np.mean([panels.second_sample(metric, people, 20).value for people in everyone])
    assert found == pytest.approx(between_new_samples(metric, 20), abs=0.05)


class Undecided(Model):
    """Its likeliest answer is 4, but it has the others too."""

    name = fingerprint = "undecided"

    def __init__(self, *, has_logits):
        self.takes_prefill = has_logits

    async def complete(self, request):
        odds = dict(zip("12345", (0.15, 0.15, 0.15, 0.3, 0.25), strict=True))
        if self.takes_prefill:
            return Reply(odds=odds)
        if not request.sampling.temperature:
            return Reply(text="4")
        return Reply(text=random.Random(request.seed).choices(list(odds), odds.values())[0])


def survey(answers, model, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(participants, "open_model", lambda *given, **more: model)
        return panel.survey(answers, "hf:undecided", **options)


@pytest.mark.parametrize(("has_logits", "answer", "calls"), [(False, 4, 2), (True, 3, 1)])
def test_a_panel_is_sampled_and_the_aligned_score_is_not(has_logits, answer, calls):
    real = simulated(10)
    run = survey(real, Undecided(has_logits=has_logits), no_controls=True)
    assert 0.8 < run.result("spread_ratio").value < 1.3
    misses = abs(real - answer)[:, HELD_OUT].mean() * 2
    assert run.result("aligned_score", trait="all").value == pytest.approx(misses)
    assert run.usage["calls"] == calls * 10 * 12


def test_people_who_share_a_call_get_draws_of_their_own():
    run = survey(simulated(10), Undecided(has_logits=True))
    assert run.result("spread_ratio", condition="no_persona").value > 0.8


def test_a_temperature_of_ones_own_is_kept_and_at_zero_there_is_no_panel():
    cold, warm = (
        survey(simulated(6), Undecided(has_logits=False), out=str(n), temperature=n) for n in (0, 1)
    )
    assert cold.usage["calls"] == warm.usage["calls"] == 2 * 6 * 12
    assert warm.result("spread_ratio").value > 0.5
    assert not [row for row in cold.results if row.metric in FORMULAS and "model" in row.labels]
    assert any("no panel metrics" in warning for warning in cold.warnings)


def test_a_sample_that_fails_is_unscored_in_the_panel_alone():
    class Garbled(Undecided):
        async def complete(self, request):
            return Reply(text="Hm." if request.sampling.temperature else "4")

    run = survey(simulated(6), Garbled(has_logits=False), no_controls=True)
    assert (run.result("spread_ratio").value, run.result("spread_ratio").unscored) == (None, 72)
    assert run.result("aligned_score", trait="all").unscored == 0
