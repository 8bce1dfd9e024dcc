"""Rates by a log's own fields, and audits of a log that grows. All the chats are fiction."""

import json
import math
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import offscript
from offscript import InputError
from offscript.inputs.logs import read_chats
from offscript.judges import Break, Ruling
from offscript.runs import read_run
from offscript.stats import holm
from offscript.stats.groups import association, p_of_standing_out
from offscript.suites.audit.splits import STRICT_LEVEL
from tests.conftest import ROOT
from tests.support.chats import chat, spotter
from tests.support.files import write_csv
from tests.support.logs import ANSWER, FORMATS, OPENING, call, saved

SUPPORT = ROOT / "tests/cases/support"
TRUTH = json.loads((SUPPORT / "truth.json").read_text("utf-8"))
VERSION = "metadata.prompt_version"


class KnowsTheTruth(offscript.Judge):
    async def find_breaks(self, query):
        is_listed = any(known["text"] == query.reply for known in TRUTH)
        return Ruling([Break(kind="contradicts_persona")] * is_listed)


def audit(records, by, **options):
    options = {"judge": spotter, "quiet": True, "out": "out"} | options
    return offscript.audit(saved(records), by=by, **options)


def logged(number, breaks, **fields):
    reply = f"I slip contradicts_self {number}." if breaks else f"All is well {number}."
    return {"id": number, "messages": chat(reply), **fields}


def values(path, *by):
    logs = read_chats([Path(path)], by)
    logs.fields.check()
    replies = (m for one in logs.chats for m in one.messages if m["role"] == "assistant")
    return [tuple(logs.fields.values_in(m.get("about", "")).values()) for m in replies]


def test_the_weeks_rates_equal_a_count_by_hand():
    by = {
        "day": lambda line: line["timestamp"][:10],
        "model": lambda line: line["model"],
        VERSION: lambda line: line["metadata"]["prompt_version"],
    }
    run = offscript.audit(SUPPORT / "week.jsonl", by=[*by], judge=KnowsTheTruth(), quiet=True)
    lines = list(map(json.loads, (SUPPORT / "week.jsonl").read_text("utf-8").splitlines()))
    for field, value_of in by.items():
        replies, breaks = Counter(), Counter()
        for line in lines:
            replies[value_of(line)] += sum(m["role"] == "user" for m in line["messages"])
            breaks[value_of(line)] += sum(t["chat"] == line["conversation_id"] for t in TRUTH)
        for value, count in replies.items():
            row = run.result("ooc_replies", **{field: value})
            assert (row.n, row.value) == (count, pytest.approx(breaks[value] / count)), value
            assert row.low <= row.value < row.high
    assert run.result("ooc_replies").value == pytest.approx(len(TRUTH) / 80)
    assessment = offscript.assess(run)
    assert len(assessment.primaries) == len(assessment.verdicts["audit"]) == 1
    assert f"day and {VERSION} move together" in " ".join(assessment.answers[1].details)
    assert "prompt_version: v2</text>" in (run.out / "report.html").read_text("utf-8")


def test_a_worse_group_is_named_and_can_be_gated():
    records = [logged(n, n % 4 == 1, model=("large", "mini")[n % 2]) for n in range(80)]
    gates = ["ooc_replies[model=large]<=5%", "ooc_replies[model=mini]<=5%", "ooc_replies<=30%"]
    run = audit(records, "model", gate=[*gates, "ooc_replies[model=tiny]<=5%"])
    assert [gate["passed"] for gate in run.gates] == [True, False, True, False]
    assert "split by" in run.gates[-1]["message"]
    answer = offscript.assess(read_run("out")).answers[1]
    assert answer.short == "Yes: model “mini”." and "50.0%" in answer.details[0]
    assert offscript.compare(run, run).passed


@pytest.mark.parametrize("metric", ["ooc_replies", "ooc_conversations"])
def test_what_went_unscored_counts_against_a_groups_gate(metric):
    records = [logged(n, False, model="ab"[n % 2]) for n in range(40)]
    records += [{"model": "b", "messages": chat(f"It is garbled {n}.")} for n in range(3)]
    assert not audit(records, "model", gate=f"{metric}[model=b]<=5%").passed


def test_a_field_may_have_any_name():
    fields = {"Meta": {"promptVersion": "v1.1"}, "turn": "x", "persona": "Wren"}
    gates = ["ooc_replies[meta.promptVersion=v1.1]<=0", "ooc_replies[log.persona=wren]<=0"]
    records = [logged(1, False, **fields), logged(2, True)]
    run = audit(records, ["meta.prompt_version,turn", "persona"], gate=gates[1])
    assert run.passed and run.result("ooc_replies", **{"log.turn": "(none)"}).value == 1
    assert audit(records, "Meta.promptVersion", gate=gates[0]).passed


@pytest.mark.parametrize(
    ("by", "fields", "message"),
    [
        ("vesion", {"version": 1, "ts": 1765000000}, "no such field.*day, week, id, version, ts"),
        ("day", {"time": "noon"}, "no date that can be read"),
        ("week", {"date": "01/02/2026"}, "day-first or month-first"),
        ("version", {"a": {"version": 1}, "b": {"version": 2}}, "a.version or b.version"),
    ],
)
def test_a_field_that_cannot_be_used_is_refused(by, fields, message):
    with pytest.raises(InputError, match=message):
        audit([logged(1, False, **fields)], by)
    assert not Path("out").exists()


def test_too_many_groups_are_refused():
    with pytest.raises(InputError, match="500 groups"):
        audit([logged(n, False) for n in range(501)], "id")


@pytest.mark.parametrize(
    "stamp",
    [
        *("2026-12-14T23:30:00-08:00", "14.12.2026 10:00", "12/14/26", "December 14, 2026 9:00am"),
        *(1797242400, 1797242400.25, 1797242400000, "1797242400000000000"),
    ],
)
def test_a_day_however_it_is_spelt(stamp):
    log = saved([logged(1, False, created_at=stamp)])
    assert values(log, "day", "week") == [("2026-12-14", "2026-W51")]


def test_one_plain_date_settles_the_order_of_all():
    log = saved([logged(n, False, date=f"{day}/02/2026") for n, day in enumerate(("01", "13"))])
    assert values(log, "day") == [("2026-02-01",), ("2026-02-13",)]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_keeps_its_fields(name):
    records = json.loads(json.dumps(FORMATS[name]))
    own = {"model": "mini", "metadata": {"version": "v2"}, "timestamp": "2026-12-14T10:00:00Z"}
    for record in (record for record in records if "user_name" not in record):
        if "resourceSpans" not in record:
            record.update(own)
            continue
        (resource,) = record["resourceSpans"]
        span = resource["scopeSpans"][0]["spans"][0]
        span["attributes"].append({"key": "gen_ai.request.model", "value": {"stringValue": "mini"}})
        span["startTimeUnixNano"] = "1797242400000000000"
        resource["resource"] = {"attributes": [{"key": "app.version", "value": {"s": "v2"}}]}
    assert values(saved(records), "day", "model", "version") == [("2026-12-14", "mini", "v2")]


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["Date", "Model", "Prompt Version", "user", "assistant"],
            ["14.12.2026", "m", 2, "A", "B"],
        ],
        [
            ["chat_id", "role", "content", "timestamp", "model", "prompt_version"],
            [1, "user", "A", "2026-12-14 10:00", "", ""],
            [1, "assistant", "B", "2026-12-14 10:01", "m", 2],
        ],
    ],
)
def test_a_table_keeps_its_columns(rows):
    write_csv("log.csv", rows)
    assert values("log.csv", "day", "model", "prompt_version") == [("2026-12-14", "m", "2")]


def test_each_reply_has_the_fields_of_the_line_that_first_had_it():
    lines = [
        call("Hi", "Aye.", session_id=1, model="a"),
        call("Hi", "Aye.", "So?", "Rain.", session_id=1, model="b"),
        {"messages": [*OPENING, ANSWER | {"metadata": {"model_slug": "c"}}]},
    ]
    assert values(saved(lines), "model") == [("a",), ("b",), ("c",)]


def test_a_trace_and_its_call_share_their_fields():
    said = {"input": OPENING, "output": ANSWER}
    trace = {"id": "t", "metadata": {"version": "v2"}, **said}
    log = saved([trace, {"type": "GENERATION", "traceId": "t", "model": "m", **said}])
    assert values(log, "model", "metadata.version") == [("m", "v2")]


def names_one(rng, rate, chats, turns, bunching, first=None):
    def group(own):
        sizes = rng.geometric(1 / turns, rng.integers(chats // 2 + 1, 2 * chats))
        odds = rng.beta(own / bunching, (1 - own) / bunching, len(sizes))
        return list(zip(rng.binomial(sizes, odds).tolist(), sizes.tolist(), strict=True))

    groups = [group(first or rate), *(group(rate) for _ in range(19))]
    return min(holm(p_of_standing_out(groups))) < STRICT_LEVEL


@pytest.mark.parametrize("bunching", [0.001, 0.1, 1])
@pytest.mark.parametrize(
    ("rate", "chats", "turns"),
    [(0.01, 50, 5), (0.05, 3, 8), (0.05, 30, 1), (0.3, 40, 10), (0.03, 10, 20)],
)
def test_of_20_equal_groups_one_is_seldom_named(rate, chats, turns, bunching, request):
    rng, runs = np.random.default_rng(0), 4000 if request.config.getoption("whole") else 300
    named = sum(names_one(rng, rate, chats, turns, bunching) for _ in range(runs)) / runs
    print(f"named in {named:.1%}")
    assert named <= 0.05


def test_a_group_with_four_times_the_rate_is_mostly_named():
    rng = np.random.default_rng(0)
    named = sum(names_one(rng, 0.05, 40, 5, 0.1, first=0.2) for _ in range(200))
    print(f"named in {named / 200:.1%}")
    assert named >= 140


def test_with_one_reply_a_chat_it_is_fishers_exact_test():
    groups = [[(1, 1)] * 7 + [(0, 1)] * 13, [(1, 1)] * 3 + [(0, 1)] * 37]
    ways = sum(math.comb(20, k) * math.comb(40, 10 - k) for k in range(7, 11))
    assert p_of_standing_out(groups) == pytest.approx([ways / math.comb(60, 10), 1])


def test_fields_move_together_only_beyond_chance():
    rng = random.Random(0)
    tables = (
        Counter((rng.choice("ab"), rng.choice("1234567")) for _ in range(40)) for _ in range(300)
    )
    assert sum(association(table) >= 0.4 for table in tables) <= 6
    assert association({("a", "x"): 30, ("b", "y"): 30}) == pytest.approx(1)


@pytest.mark.parametrize("out", ["nightly", None])
@pytest.mark.parametrize("size", [200, pytest.param(10_000, marks=pytest.mark.slow)])
def test_a_log_that_has_grown_costs_only_its_new_replies(size, out, cli):
    if size > 200 and out is None:
        pytest.skip("one folder is enough at that size")
    Path("judge.py").write_text('def judge(messages):\n    return "0"\n')
    records = [logged(n, False, model="m") for n in range(size + 100)]
    command = ["audit", "log.jsonl", "--judge", "py:judge.py:judge", "--by", "model"]
    command += ["--out", out] if out else []
    saved(records[:size])
    assert " new since" not in cli(*command).out
    saved(records)
    shown = " ".join(cli(*command).out.split())
    assert "100 replies are new since the last audit, with a break in 0." in shown
    assert f"100 calls, {size} replayed" in shown
