"""Each chart of a run as an SVG file that needs no style sheet."""

import html
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from offscript.assessment import Assessment
from offscript.assessment.wide import row_names
from offscript.errors import InputError, one_line, printable
from offscript.grouping import grouped
from offscript.reporting.html import section
from offscript.reporting.marks import MARK, footnotes
from offscript.runs import SPEAKER, Condition, Labels, Result
from offscript.suites.base import Suite
from offscript.suites.registry import metric_of
from offscript.suites.views.figures import interval_text, value_text

_MOST_ROWS = 150  # Of one chart. No page holds more.
_HEADING_OR_FIGURE = re.compile(r'(?s)<h3>([^<]*)</h3>|<svg viewBox="[^"]+" role="img".*?</svg>')
_INK, _QUIET, _BLUE = "#1e2024", "#5f636b", "#1a57b0"
# The report's style sheet in its light colours, as attributes that every drawing program reads.
_LOOKS = {
    "axis": {"stroke": "#c4c1ba"},
    "guide": {"stroke": _QUIET, "stroke-dasharray": "3 3"},
    "band": {"fill": _BLUE, "fill-opacity": ".16"},
    "persona": {"fill": _BLUE, "stroke": _BLUE, "stroke-width": "2"},
    "control": {"fill": "white", "stroke": _QUIET, "stroke-width": "1.5"},
    "series": {"fill": "none", "stroke-width": "1.75"},
    "person": {"stroke": _INK, "stroke-width": "3"},
    "price": {"stroke": _QUIET, "stroke-width": "5", "opacity": ".35"},
    "rollout": {"stroke": _BLUE, "stroke-width": ".8"},
    "tint-0": {"stroke": "#7a3db8", "stroke-dasharray": "13 3"},
    "tint-1": {"stroke": _BLUE},
    "tint-2": {"stroke": "#b02323", "stroke-dasharray": "7 3"},
    "tint-3": {"stroke": "#17694a", "stroke-dasharray": "3 3"},
    "tint-4": {"stroke": "#855a00", "stroke-dasharray": "9 3 2 3"},
}


def svg_files(assessment: Assessment) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for suite in assessment.suites:
        results = [row for row in assessment.run.results if row.suite == suite.name]
        for chart in (*_score_charts(assessment, results), *_figures(assessment, suite)):
            words = re.findall(r"\w+", f"{suite.name} {chart.get('aria-label')}".lower())
            stem, copy = "-".join(words)[:100], 1
            while (name := f"{stem}.svg" if copy == 1 else f"{stem}-{copy}.svg") in files:
                copy += 1
            files[name] = _standing_alone(chart)
    if not files:
        raise InputError(f"{assessment.run.out} has no score to draw. See its report.")
    return files


def _figures(assessment: Assessment, suite: Suite) -> Iterator[Element]:
    """Yields the figures that the suite draws in the report."""
    reasons = list(_reasons_by_speaker(assessment, suite))
    for part in section(assessment, suite)["parts"].values():
        whose = ""
        for found in _HEADING_OR_FIGURE.finditer(part):
            if found[1] is not None:  # A heading says whose the figures below it are.
                whose = html.unescape(found[1])
                continue
            chart = ElementTree.fromstring(printable(found[0]))
            _add_legend(chart)
            _add_caption(chart, [chart.attrib["aria-label"], whose])
            _add_lines(chart, footnotes(_of_those_named(reasons, chart.attrib["aria-label"])))
            yield chart


def _reasons_by_speaker(
    assessment: Assessment, suite: Suite
) -> Iterator[tuple[Labels, str | None]]:
    """Yields each speaker whom the figures may show, with why its scores do not count."""
    for verdict in assessment.verdicts[suite.name]:
        methods = (own[0] for own in verdict.standings.values() if own[0].with_persona)
        for row in filter(None, (verdict.rests_on, *methods)):
            speaker = {name: row.labels[name] for name in SPEAKER if name in row.labels}
            yield speaker, assessment.why_not_counted(row)


def _of_those_named(
    reasons: Sequence[tuple[Labels, str | None]], caption: str
) -> Iterator[tuple[str, str | None]]:
    """Leaves out those whose model, persona or the like is not the one that the caption names."""

    def is_named(value: str) -> bool:
        return re.search(rf"(?:of|:|·) {re.escape(value)}(?:$|: | ·)", caption) is not None

    named = {n for speaker, _ in reasons for n, value in speaker.items() if is_named(value)}
    for speaker, reason in reasons:
        if all(is_named(speaker[name]) for name in named & speaker.keys()):
            yield ", ".join(speaker.values()), reason


def _add_caption(chart: Element, parts: Sequence[str]) -> None:
    caption = one_line(": ".join(filter(None, parts)), 300)
    _add_lines(chart, [caption])
    chart.set("aria-label", caption)


def _add_lines(chart: Element, paragraphs: Sequence[str]) -> None:
    *_, width, height = map(int, chart.attrib["viewBox"].split())
    for line in (line for text in paragraphs for line in textwrap.wrap(text, width // 6)):
        height += 13
        _text(chart, 4, height, line)
    chart.set("viewBox", f"0 0 {width} {height}")


def _add_legend(chart: Element) -> None:
    """Names the lines that the report names beside the chart."""
    *_, width, height = map(int, chart.attrib["viewBox"].split())
    for line in chart.findall("polyline[title]"):
        height += 13
        name = line.findtext("title", "").rpartition(": ")[0]
        points = f"4,{height - 6} 30,{height - 6}"
        SubElement(chart, "polyline", {"class": line.attrib["class"], "points": points})
        _text(chart, 35, height - 3, one_line(name, 48))
    chart.set("viewBox", f"0 0 {width} {height}")


def _score_charts(assessment: Assessment, results: Sequence[Result]) -> Iterator[Element]:
    """Yields a chart of dots and intervals for each metric, and for each way of splitting it."""

    def splitting(row: Result) -> tuple[str, ...]:
        whose = ("condition", "model", "method", "judge")
        return row.metric, *sorted(name for name in row.labels if name not in whose)

    drawn = (r for r in results if r.value is not None and r.condition != Condition.EFFECT)
    seen = set()  # With one trait or task, several ways of splitting give the same chart.
    for (metric, *labels), rows in grouped(drawn, splitting).items():
        figures = metric, *((row.value, row.low, row.high) for row in rows)
        if len(rows) > _MOST_ROWS or metric_of(rows[0]).describes_method or figures in seen:
            continue
        seen.add(figures)
        split = [name for name in labels if len({row.labels[name] for row in rows}) > 1]
        title = f"{metric} by {', '.join(split)}" if split else metric
        title += "".join(f", {n}: {rows[0].labels[n]}" for n in labels if n not in split)
        names = row_names(rows, list(dict.fromkeys([*SPEAKER, *labels])))
        names, reasons = (
            [one_line(n, 90) for n in names],
            list(map(assessment.why_not_counted, rows)),
        )
        chart = _dots(one_line(title, 90), rows, names, reasons)
        _add_lines(chart, footnotes(zip(names, reasons, strict=True)))
        yield chart


def _dots(
    title: str, rows: Sequence[Result], names: Sequence[str], reasons: Sequence[str | None]
) -> Element:
    metric = metric_of(rows[0])
    ends = [end for row in rows for end in (row.low, row.value, row.high) if end is not None]
    ends += metric.range or [0]
    step = 10 ** math.floor(math.log10(max(ends) - min(ends) or 1)) / 2
    low, high = step * math.floor(min(ends) / step), step * math.ceil(max(ends) / step)
    left, width, bottom = 15 + 6 * max(map(len, names)), 260, 28 + 18 * len(rows)
    heading = f"{metric.title} ({title}), with 95% intervals"
    size = f"0 0 {max(left + width + 170, 7 * len(heading))} {bottom + 22}"
    chart = Element("svg", {"viewBox": size, "role": "img", "aria-label": title})

    def x(value: float) -> str:
        return f"{left + width * (value - low) / (high - low or 1):.1f}"

    _text(chart, 4, 14, heading).set("font-weight", "bold")
    for tick in (low, (low + high) / 2, high):
        line = {"class": "axis", "x1": x(tick), "x2": x(tick), "y1": "24", "y2": str(bottom)}
        SubElement(chart, "line", line)
        shown = f"{tick:.0%}" if metric.is_share else f"{tick:.3g}"
        _text(chart, float(x(tick)), bottom + 13, shown).set("text-anchor", "middle")
    for place, (name, row) in enumerate(zip(names, rows, strict=True)):
        y, look = 36 + 18 * place, {"class": "persona" if row.with_persona else "control"}
        look |= {"opacity": ".4"} if reasons[place] else {}
        _text(chart, left - 10, y + 3, name).set("text-anchor", "end")
        if row.low is not None and row.high is not None:
            SubElement(chart, "line", look, x1=x(row.low), x2=x(row.high), y1=str(y), y2=str(y))
        SubElement(chart, "circle", look, cx=x(row.value or 0), cy=str(y), r="3.5")
        mark = f" {MARK}" if reasons[place] else ""
        _text(chart, left + width + 10, y + 3, f"{value_text(row)} ({interval_text(row)}){mark}")
    return chart


def _text(chart: Element, x: float, y: float, words: str) -> Element:
    text = SubElement(chart, "text", x=f"{x:g}", y=f"{y:g}")
    text.text = printable(words)
    return text


def _standing_alone(chart: Element) -> bytes:
    for element in chart.iter():
        kinds = element.attrib.pop("class", "").split()
        for kind, look in _LOOKS.items():
            if kind in kinds:
                element.attrib |= look
        if {"series", "control"} <= set(kinds):
            element.set("stroke-dasharray", "1 3")
    *_, width, height = map(int, chart.attrib["viewBox"].split())
    chart.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "viewBox": f"-6 -6 {width + 12} {height + 12}",  # In the report, labels may overhang.
        "width": str(width + 12),
        "height": str(height + 12),
        "font-family": "sans-serif",
        "font-size": "10",
        "fill": _INK,
    }
    return (ElementTree.tostring(chart, encoding="unicode") + "\n").encode()
