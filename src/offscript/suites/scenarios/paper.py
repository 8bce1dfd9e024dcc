"""The table of Samuel et al.: models by tasks."""

from offscript import content
from offscript.runs import Run
from offscript.suites.scenarios.definitions import GROUPS, METRICS, NAME, PRIMARY
from offscript.suites.tables import ScoreTable, pooled_rows, published

_ORDER = (PRIMARY, *(task for tasks in GROUPS.values() for task in tasks))


def tables(run: Run) -> list[ScoreTable]:
    wording = content.beside(__file__, "wording")
    differences = ["the authors' judges never saw the score examples, and counted a failure as 0"]
    if not run.config.suites[NAME]["published"]:
        differences.append("our personas and questions are not theirs")
    ours = {(name, row.metric): row for name, row in pooled_rows(run, NAME)}
    cells = [
        (name, METRICS[metric].title, ours[name, metric])
        for name in dict.fromkeys(name for name, _ in ours)
        for metric in _ORDER
        if (name, metric) in ours
    ]
    cells += (
        (model, METRICS[metric].title, published(NAME, metric, value, differences))
        for model, values in wording["paper"].items()
        for metric, value in zip(_ORDER, values, strict=True)
    )
    return [ScoreTable.of("PersonaScore by task", cells, wording["on_the_paper"])]
