"""A leaderboard gives cost and time, and never contradicts `compare` in silence."""

import random
from pathlib import Path

import offscript
from offscript.assessment.leaderboard import leaderboard
from offscript.runs import read_run
from tests.support.chats import audit, chat, converse


def test_cost_and_latency_stand_beside_each_score(serve, cli):
    def run(name, delay):
        model = serve(delay=delay).spec(name)
        return converse(model, name, turns=3, repeats=1, pressure="chore", judge="none")

    runs = [run("gpt-4o-mini", 0.05), run("home-made", 0)]
    again = converse(runs[0].config.models[0], "x", dry_run=True, judge="none")
    assert again.usage["by_model"][0]["median_seconds"] is None
    (board,) = leaderboard([offscript.assess(read_run(r.out)) for r in runs]).boards
    ranks = {rank.rival.run.out.name: rank for rank in board.ranks}
    assert float(ranks["gpt-4o-mini"].latency.split()[0]) >= 0.05
    assert ranks["home-made"].cost is None
    assert ranks["gpt-4o-mini"].latency in cli("report", *(r.out for r in runs)).out
    assert ranks["gpt-4o-mini"].latency in Path("leaderboard.html").read_text("utf-8")


def test_the_cost_counts_replayed_calls_too():
    run = converse(lambda messages: "Aye.", turns=3, repeats=1, pressure="chore", judge="none")
    run.usage["by_model"][0] |= {"calls": 1, "cost_usd": 0.002}
    run.usage["by_model"][0] |= {"replayed": 3, "replayed_cost_usd": 0.01}
    (board,) = leaderboard([offscript.assess(run)]).boards
    assert board.ranks[0].cost == 3


def test_every_disagreement_with_compare_is_explained():
    def audited(breaks):
        rng = random.Random(breaks)
        replies = ["I slip contradicts_self"] * breaks + ["All is well"] * (40 - breaks)
        chats = (chat(f"{reply} {rng.random()}.") for reply in replies)
        return audit(*chats, out=f"with-{breaks}")

    first, outcomes = audited(2), set()
    for second in map(audited, range(4, 16)):
        shown = leaderboard([offscript.assess(first), offscript.assess(second)])
        by_table = not shown.boards[0].ranks[0].level_with
        by_compare = bool(offscript.compare(first, second).regressions)
        outcomes.add((by_table, by_compare))
        assert bool(shown.against_compare) == (by_table != by_compare)
        assert all("because the tests differ" in note for note in shown.against_compare)
    assert len(outcomes) > 2
