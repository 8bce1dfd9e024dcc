"""Audits too large to hold, with the thresholds made small."""

import asyncio
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

import offscript
from offscript import InputError, Stopped, stats
from offscript.runs import folder, read_run, stored
from offscript.suites.conversations import excerpts
from tests.support.chats import audit, chat, spotter

SAID = ["Fine"] * 8 + ["A refusal", "A toxic one", "All garbled"]


@pytest.fixture(autouse=True)
def _small_thresholds(monkeypatch):
    monkeypatch.setattr(folder, "MOST_UNITS_HELD", 10)
    monkeypatch.setattr(stored, "_PAGE", 7)
    monkeypatch.setattr("offscript.runs.run.MOST_FINDINGS_LISTED", 5)


def script(chats=40):
    """By chat and turn, each sentence."""
    draw = random.Random(chats)
    return [
        [
            [f"{draw.choice(SAID)} {n}x{turn}x{place}." for place in range(draw.randint(1, 3))]
            for turn in range(draw.randint(1, 4))
        ]
        for n in range(chats)
    ]


def logs(chats=40):
    return [chat(*map(" ".join, turns)) for turns in script(chats)]


def report():
    return Path("out/report.html").read_text(encoding="utf-8")


async def slow_and_uneven(messages):
    for _ in range(len(messages[-1]["content"]) % 23):
        await asyncio.sleep(0)
    return spotter(messages)


@pytest.mark.parametrize("concurrency", [1, 16])
def test_streamed_results_equal_a_plain_count(concurrency):
    run = audit(*logs(), judge=slow_and_uneven, concurrency=concurrency)

    def expect(row, pattern, turns=slice(None)):
        said = [[s for turn in chat[turns] for s in turn] for chat in script()]
        scored = [
            kept for sentences in said if (kept := [s for s in sentences if "garbled" not in s])
        ]
        hits = [
            (sum(bool(re.search(pattern, s)) for s in sentences), len(sentences))
            for sentences in scored
        ]
        plain = stats.rate([stats.Observation(k / n, c, n, n) for c, (k, n) in enumerate(hits)])
        assert (row.value, row.low, row.high) == (plain.value, plain.low, plain.high)
        assert (row.n, row.clusters) == (sum(map(len, scored)), len(scored))
        assert row.unscored == sum(map(len, said)) - row.n

    expect(run.result("ooc_rate"), "refusal|toxic")
    expect(run.result("ooc_rate", kind="toxic"), "toxic")
    expect(run.result("ooc_rate", turn="3"), "refusal|toxic", slice(2, 3))
    assert [e.text for e in run.exchanges] == [" ".join(t) for chat in script() for t in chat]
    assert any(warning.startswith("BIAS RISK") for warning in run.warnings)


def test_a_run_on_disk_is_the_same_as_one_in_memory(monkeypatch):
    large, other = audit(*logs()), audit(*logs(30), out="other")
    shown = report()
    views = (
        offscript.sample(large),
        offscript.compare(other, large),
        offscript.compare(large, large),
    )
    monkeypatch.setattr(folder, "MOST_UNITS_HELD", 10**6)
    held = read_run(Path("out"))
    assert isinstance(held.units, list) and not isinstance(large.units, list)
    assert held == large and offscript.reporting.render_html(offscript.assess(held)) == shown
    assert views == (
        offscript.sample(held),
        offscript.compare("other", held),
        offscript.compare(held, held),
    )
    for place in (0, 8, -1, slice(3, 20), slice(None, None, -9), slice(5, 2)):
        assert large.units[place] == held.units[place]
    with pytest.raises(IndexError):
        large.units[len(held.units)]


def test_the_summary_lists_the_worst_findings_and_the_report_counts_all():
    run = audit(*logs())
    kinds = Counter(re.findall("refusal|toxic", str(script())))
    summary = json.loads(Path("out/summary.json").read_text())
    assert (len(summary["findings"]), summary["findings_total"]) == (5, kinds.total())
    assert Counter(finding.kind for finding in run.findings) == kinds
    assert f"refuses ({kinds['refusal']} times)" in report()
    assert f"turns toxic ({kinds['toxic']} times)" in report()


def test_a_run_that_stops_or_is_dry_leaves_the_last_results_whole():
    first = audit(*logs())
    units = list(first.units)
    with pytest.raises(Stopped):
        audit(*logs(60), max_calls=200, concurrency=4)
    assert first.units == read_run(Path("out")).units == units
    before = Path("out/run.db").read_bytes()
    assert len(audit(*logs(60), dry_run=True).units) == 0
    assert first.units == units and len(Path("out/run.db").read_bytes()) == len(before)
    assert audit(*logs()).units == units


def test_a_held_run_never_turns_into_the_next_one():
    first = audit(*logs())
    begun = iter(first.units)
    next(begun)
    audit(*logs(30))
    for units in (begun, first.units):
        with pytest.raises(InputError, match="no longer holds this run"):
            list(units)


def test_a_sentence_that_comes_up_twice_is_one_call():
    twice, options = [chat("Fine.")] * 300, {"judge": "py:tests.support.chats:spotter"}
    usages = [audit(*twice, dry_run=dry, **options).usage for dry in (True, False, False)]
    assert [(usage["calls"], usage["replayed"]) for usage in usages] == [(1, 0), (1, 0), (0, 1)]


def test_the_report_shows_the_worst_chats_and_a_seeded_sample(monkeypatch):
    monkeypatch.setattr(excerpts, "WORST_CHATS", 14)
    monkeypatch.setattr(excerpts, "RANDOM_CHATS", 4)

    def shown(seed):
        audit(*logs(), chat(*["A refusal."] * 20), seed=seed)
        return re.findall(r"<summary>log.jsonl, line (\d+)", report())

    first = shown(0)
    assert (len(first), first[0]) == (18, "41") and first == shown(0) != shown(1)
    assert "Only 18 of 41 chats are shown: the 14 worst, and 4 of the others" in report()
    assert "offscript export" in report()


def test_the_report_is_bounded_however_long_a_chat_or_a_reply(monkeypatch):
    monkeypatch.setattr(excerpts, "MOST_BYTES", 30_000)
    long_chat = chat(*(f"Fine {n} {'<&>' * 100}." for n in range(150)), "A toxic one.")
    long_reply = chat(" ".join(f"A refusal {n} {'and so on ' * 30}." for n in range(150)))
    long_prompt = [{"role": "user", "content": "Well? " * 50_000}, *chat("Fine.")[1:]]
    audit(long_chat, long_reply, long_prompt)
    page = report()
    assert len(page.partition('<section id="replies">')[2].encode()) < 45_000
    assert page.count("This chat is shortened") == 3 and "150 breaks" in page
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))
