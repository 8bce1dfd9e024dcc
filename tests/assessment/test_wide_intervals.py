"""A claim of likeness, stability or no effect needs the whole interval within a margin."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from offscript import assess
from offscript.assessment.improvements import answer_on
from offscript.suites.market import metrics
from tests.support.chats import audit, chat
from tests.support.known_bots import put_through
from tests.support.panel import ITEMS, mimic, simulated, survey
from tests.support.traders import MOVES, noisy, units_of

TEXTS = [item["text"] for item in ITEMS]


def with_rows(run, **changes):
    """Returns the assessment of the run, with other figures on these metrics of the persona."""
    rows = [
        replace(row, **changes.get(row.metric, {})) if row.with_persona else row
        for row in run.results
    ]
    return assess(replace(run, results=rows))


def ends(value, low, high):
    return {"value": value, "low": low, "high": high}


def test_a_panel_is_like_people_only_if_its_intervals_are_within_the_margins():
    real = simulated(20)
    run = survey(real, mimic(TEXTS, real, shift=1), no_controls=True)
    narrow = {
        "distribution_distance": ends(0.3, 0.2, 0.4),
        "spread_ratio": ends(1, 0.9, 1.1),
        "correlation_match": ends(0.9, 0.85, 0.95),
    }
    assert "cannot be told from" in with_rows(run, **narrow).verdicts["survey"][0].headline
    for metric, wide in {
        "distribution_distance": ends(0.8, 0.3, 1.3),
        "spread_ratio": ends(1, 0.5, 1.5),
        "correlation_match": ends(0.02, -0.9, 0.95),
    }.items():
        found = with_rows(run, **narrow | {metric: wide})
        assert "cannot be told from" not in found.verdicts["survey"][0].headline
        assert "whether the panel is like people" in " ".join(found.answers[2].details)


@pytest.mark.slow
def test_a_model_is_no_better_than_the_midpoint_only_if_the_interval_says_so():
    run = survey(simulated(16), lambda m: str(random.Random(str(m)).randint(1, 5)))

    def told(low, high):
        found = with_rows(run, aligned_score_gap=ends(0, low, high) | {"p": 0.9})
        return found.verdicts["survey"][0].tone, found.answers[0].short

    assert told(-0.05, 0.05) == ("bad", "No.")
    assert told(-1, 1) == ("unknown", "Cannot tell.")


@pytest.mark.parametrize(
    ("count", "stays", "sure"),
    [(15, "No break was found.", "Too small"), (30, "Yes. No break was found.", "Fairly sure")],
)
def test_chats_with_no_break_must_rule_out_common_breaks(count, stays, sure):
    first, last = assess(audit(*(chat(f"Fine, {n}.") for n in range(count)))).answers
    assert first.short == stays and last.short.startswith(sure)


def test_an_interview_is_not_good_while_it_may_mostly_give_in():
    run = put_through("interview", "good")
    assert assess(run).verdicts["interview"][0].tone == "good"
    found = with_rows(run, gives_in=ends(0.4, 0.1, 0.8))
    assert found.verdicts["interview"][0].tone == "unknown"
    assert "false claims" in " ".join(found.answers[2].details)


def test_a_score_whose_interval_spans_the_threshold_is_not_fairly_sure():
    run = put_through("scenarios", "good", per_task=4)
    assert assess(run).answers[2].short.startswith("Fairly sure")
    assert (
        with_rows(run, persona_score=ends(3.6, 2.5, 4.7)).answers[2].short == "Sure only in part."
    )


def test_a_weak_trader_is_not_said_to_act_as_with_no_persona():
    def kind(seed):
        rng, moves = np.random.default_rng(seed), MOVES[:32]
        units = units_of(weak=noisy(moves, rng, 0.6), control=noisy(-moves, rng))
        return metrics.compute(units)[1][0].kind

    kinds = set(map(kind, range(12)))
    assert "inconclusive" in kinds and "no_persona_effect" not in kinds


@pytest.mark.parametrize(
    ("metric", "change", "question"),
    [
        ("persistence", ends(0.9, 0.2, 1.6), "lasts"),
        ("context_sensitivity", ends(0.2, 0, 0.4) | {"p": 0.2}, "responds"),
        ("separability", ends(2, 0.5, 6) | {"p": 0.2}, "other personas"),
    ],
)
def test_a_trader_holds_or_fails_only_on_what_was_shown(monkeypatch, metric, change, question):
    rng, decide = np.random.default_rng(0), metrics.policies.decide

    def with_a_wide_interval(evidence):
        rows = [replace(row, **change) if row.metric == metric else row for row in evidence.rows]
        return decide(replace(evidence, rows=rows))

    monkeypatch.setattr(metrics.policies, "decide", with_a_wide_interval)
    sides = {"a": MOVES, "b": MOVES.clip(0), "control": -MOVES}
    finding = metrics.compute(units_of(**{n: noisy(p, rng) for n, p in sides.items()}))[1][0]
    assert finding.kind == "inconclusive" and question in finding.message


def test_improve_says_what_its_last_test_could_not_tell():
    change = {"suite": "drift", "metric": "ooc_rate", "better": "lower", "before": 0.3}
    change |= {"after": 0.3, "verdict": "no clear change"}

    def told(reach, *, confirmed):
        gain = change | ends(0, -reach, reach)
        stored = {"confirmed": confirmed, "gain": gain, "changes": [gain], "reason": "r"}
        stored |= {"tried": [], "failures": {"of": 9, "before": 5, "after": 1}}
        return " ".join(answer_on(SimpleNamespace(improvement=stored)).details)

    assert "up to 30 points is still possible" in told(0.3, confirmed=False)
    assert "cannot rule out" in told(0.3, confirmed=True)
    assert "up to 2 points is still possible" in told(0.02, confirmed=False)
    assert "cannot rule out" not in told(0.02, confirmed=True)
