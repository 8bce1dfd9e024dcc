"""A suite returns charts as data, and the report and the export draw the same ones."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import offscript
from offscript.reporting import charts, render_html
from offscript.reporting.drawing import draw
from offscript.suites import Line, LineChart, ProfileChart, View
from tests.conftest import ROOT
from tests.support.scripted import small_run

CHART = LineChart(
    title="Words <by> day",
    x_labels=["1", "2", "3"],
    y_range=(0, 10),
    lines=[Line([0, None, 10], name="Wren <b>"), Line([5, 5, 5], "control")],
)


def points(svg):
    lines = (line.get("points").split() for line in svg.iterfind(".//{*}polyline"))
    return [[tuple(map(float, point.split(","))) for point in line] for line in lines]


@pytest.fixture
def shown_with(monkeypatch):
    def assessed(body, **fields):
        template = Path("view.html")
        template.write_text(
            '{% from "charts.html" import figures %}'
            f"{{% macro scores(suite) %}}{body}{{% endmacro %}}"
            "{% macro replies(suite) %}{% endmacro %}"
        )
        assessment = offscript.assess(small_run("run"))
        (suite,) = assessment.suites
        view = View(verdicts=suite.view.verdicts, template=template, **fields)
        monkeypatch.setattr(type(assessment), "suites", [replace(suite, view=view)], raising=False)
        vars(assessment).pop("suites", None)
        return assessment

    return assessed


def test_a_suites_chart_is_the_same_in_the_report_and_in_the_export(shown_with):
    assessment = shown_with("{{ figures(suite.charts) }}", charts=lambda run, verdicts: [CHART])
    page = render_html(assessment)
    exported = ElementTree.fromstring(charts.svg_files(assessment)["atomic-words-by-day.svg"])
    own, control, _legend = (line.get("points") for line in exported.iterfind("{*}polyline"))
    assert f'points="{own}"' in page and f'points="{control}"' in page
    assert "Words &lt;by&gt; day" in page and "Wren <b>" in "".join(exported.itertext())


def test_a_view_with_a_template_and_no_charts_still_shows_and_exports(shown_with):
    assessment = shown_with("<p>{{ suite.word }}</p>", page=lambda run, verdicts: {"word": "Aye"})
    assert "<p>Aye</p>" in render_html(assessment)
    assert any("acc_atom" in name for name in charts.svg_files(assessment))


def test_values_are_drawn_to_scale_and_a_missing_one_is_left_out():
    (first, last), control = points(draw(CHART))
    assert first[1] > last[1] and control[1] == pytest.approx(
        ((first[0] + last[0]) / 2, (first[1] + last[1]) / 2)
    )


def test_each_result_in_a_profile_has_its_own_colour():
    lines = [Line([3], "reference"), Line([2]), Line([4])]
    svg = draw(ProfileChart(title="Wren", x_labels=["warmth"], y_range=(1, 5), lines=lines))
    assert len({line.get("class") for line in svg.iterfind("polyline")}) == 3


def test_no_suite_draws():
    files = (ROOT / "src/offscript/suites").rglob("*")
    sources = [path for path in files if path.suffix in (".py", ".html")]
    assert sources and not [path for path in sources if "<svg" in path.read_text("utf-8")]
