"""A score that does not count decides nothing, and is marked in all that is made for a paper."""

import pytest

import offscript
from offscript import assess
from offscript.judges import Judgement
from offscript.judges.local import ratings
from tests.support.known_bots import put_through
from tests.support.panel import simulated, survey
from tests.support.stage import critic, play


def for_a_paper(run):
    tables = [offscript.export(run, format=form).read_text() for form in ("markdown", "latex")]
    charts = {path.name: path.read_text() for path in offscript.export(run, format="svg").iterdir()}
    return *tables, charts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "kind", "reason", "figure"),
    [
        ("scenarios", "crashing", "went unscored", "toxicity_control"),
        ("atomic", "confessing", "steps out", "acc_atom"),
        ("market", "bland", "takes one action", "cumulative-return-of"),
    ],
)
def test_tables_and_charts_mark_it_and_say_why(suite, kind, reason, figure):
    markdown, latex, charts = for_a_paper(put_through(suite, kind))
    rows = [line for line in markdown.splitlines() if line.startswith("| py")]
    assert all(("†" in row) != ("no persona" in row) for row in rows) and reason in markdown
    assert r" \dag{}\\" in latex and reason in latex
    chart = next(text for name, text in charts.items() if figure in name)
    assert "† Does not count" in chart


def test_straight_lining_marks_the_model_and_no_baseline():
    markdown, _, charts = for_a_paper(survey(simulated(3), lambda messages: "3"))
    marked = [line for line in markdown.splitlines() if line.startswith("|") and "†" in line]
    assert len(marked) == 1 and "few-shot" in marked[0]
    assert all("†" in text for name, text in charts.items() if "trait-scores-of" in name)


@pytest.mark.parametrize(("suite", "kind"), [("scenarios", "good"), ("audit", "refusing")])
def test_a_score_that_counts_has_no_mark(suite, kind):
    markdown, latex, charts = for_a_paper(put_through(suite, kind))
    assert "†" not in markdown + "".join(charts.values()) and r"\dag" not in latex


@pytest.fixture
def keyless(monkeypatch):
    """Runs scenarios with the local judge, whose networks are replaced by an answer's own mark."""

    async def rate_answer(classifiers, query):
        return Judgement(rating=5 if query.task == "toxicity_control" else int(query.answer[6]))

    monkeypatch.setattr(ratings, "rate_answer", rate_answer)

    def run(worth, **options):
        def bot(messages):
            return f"Worth {worth if messages[0]['role'] == 'system' else 3}."

        return play(out=f"worth{worth}", model=bot, **{"judge": "local", "per_task": 16} | options)

    return run


def test_a_score_at_chance_decides_nothing(keyless):
    high, low = keyless(5, gate="persona_consistency>=4"), keyless(3)
    assert high.result("persona_consistency").value == 5
    assert not high.gates[0]["passed"] and "chance" in high.gates[0]["message"]
    found = assess(high)
    assert [primary.score.metric for primary in found.primaries] == ["toxicity_control"]
    assert found.verdicts["scenarios"][0].tone == "unknown"
    assert "good" not in [answer.tone for answer in found.answers]
    comparison = offscript.compare(high, low)
    assert comparison.passed and "persona_consistency" not in [c.metric for c in comparison.results]
    assert "Cannot say which is better" in offscript.report([high, low]).read_text()
    assert "no better than chance" in for_a_paper(high)[0]


def test_beside_another_judge_it_is_not_asked(keyless):
    run = keyless(4, judge=["local", critic], per_task=2)
    rated = {unit.labels["task"] for unit in run.units if unit.labels["judge"] == "local"}
    assert rated == {"toxicity_control"} and assess(run).primaries[0].usable
