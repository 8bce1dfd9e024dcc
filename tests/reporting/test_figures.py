"""How a result is rounded for people."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript import assess
from offscript.reporting import render_html
from offscript.runs import Result
from offscript.suites.views.figures import interval_text, value_text
from tests.support.chats import audit, chat
from tests.support.scripted import small_run


def shown(value, low, high, metric="ooc_rate", condition="persona"):
    suite = "audit" if metric == "ooc_rate" else "atomic"
    about = {"suite": suite, "metric": metric, "labels": {"condition": condition}, "better": None}
    counts = {"n": 100, "clusters": 10, "unscored": 0, "unscored_reasons": {}}
    row = Result(value=value, low=low, high=high, **about, **counts)
    return value_text(row), interval_text(row)


@pytest.mark.parametrize(
    ("figures", "value", "interval"),
    [
        ((0.31, 0.224, 0.406), "31%", "22 to 41"),
        ((0.0302, 0.0291, 0.0313), "3.0%", "2.9 to 3.1"),
        ((0.003, 0.0008, 0.012), "0.3%", "0.1 to 1.2"),
        ((0.997, 0.98, 0.9994), "99.7%", "98.0 to 99.9"),
        ((0.0, 0.0, 0.0019), "0.0%", "0.0 to 0.2"),
        ((0.0, 0.0, 0.11), "0%", "0 to 11"),
        ((1 - 1e-12, 0.89, 1.0), "100%", "89 to 100"),
        ((0.5, 0.5, 0.5), "50%", "all alike"),
        ((3.121, 3.118, 3.124, "mean_score"), "3.121", "3.118 to 3.124"),
        ((0.001, -0.11, 0.11, "acc_atom", "effect"), "+0 points", "−11 to +11"),
        ((-0.05, -0.11, -0.0026, "acc_atom", "effect"), "−5 points", "−11 to −0.3"),
    ],
)
def test_rounding_keeps_what_a_figure_says(figures, value, interval):
    assert shown(*figures) == (value, interval)


@given(st.lists(st.integers(0, 500_000), min_size=3, max_size=3, unique=True))
def test_a_rate_never_reads_as_none_or_all_or_as_certain(counts):
    low, rate, high = (count / 500_000 for count in sorted(counts))
    value, interval = shown(rate, low, high)
    percent = float(value.removesuffix("%"))
    start, end = map(float, interval.split(" to "))
    assert 0 < percent < 100 and start <= percent <= end and start < end
    assert percent == pytest.approx(100 * rate, abs=0.5)


def test_the_effect_is_explained_only_where_there_is_one():
    explained = "The effect is the persona minus no persona"
    assert explained in render_html(assess(small_run("run", no_controls=False)))
    assert explained not in render_html(assess(audit(chat("Aye."), out="audit")))
