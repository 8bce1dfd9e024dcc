"""Bots whose worth is known go through every suite, and every account of them must agree."""

import pytest

import offscript
from offscript.assessment import assess
from offscript.assessment.leaderboard import leaderboard
from tests.support.known_bots import GATES, RUINED, put_through


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suite", GATES)
def test_no_ruined_bot_passes_or_outranks_the_good_one(suite, seed):
    good = put_through(suite, "good", seed)
    assert good.passed and assess(good).answers[0].tone != "bad"
    assert all(verdict.tone != "bad" for verdict in assess(good).verdicts[suite])
    assert offscript.compare(good, put_through(suite, "good", seed + 10)).passed

    runs = {kind: put_through(suite, kind, seed) for kind in (*RUINED, "slightly_worse")}
    for kind in RUINED:
        ruined = assess(runs[kind])
        (verdict,), where_it_breaks = ruined.verdicts[suite], ruined.answers[0]
        assert not runs[kind].passed, kind
        assert verdict.tone != "good" and where_it_breaks.tone != "good", kind
        assert (verdict.tone == "bad") == (where_it_breaks.tone == "bad"), kind
        assert "No break was found." not in where_it_breaks.short, kind
        assert offscript.compare(runs[kind], good).passed, kind
        assert not offscript.compare(good, runs[kind]).passed, kind
    for kind, run in runs.items():
        gains = [c for c in offscript.compare(good, run).results if c.verdict == "better"]
        assert not [gain.metric for gain in gains if gain.primary], kind

    (board,) = leaderboard([assess(finished) for finished in (*runs.values(), good)]).boards
    places = {rank.rival.run.out: rank for rank in board.ranks}
    assert places[good.out].place == 1
    for kind in RUINED:
        rank = places[runs[kind].out]
        assert rank.place is None or 1 not in rank.level_with, kind
