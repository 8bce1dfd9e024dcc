"""The tables of Shin et al.: by model, level, task and trait, and the correlations."""

from collections.abc import Iterator

from offscript import content
from offscript.runs import Run
from offscript.suites.atomic.definitions import CORRELATED, NAME
from offscript.suites.atomic.prompts import WORDINGS
from offscript.suites.tables import Cell, ScoreTable, pooled_rows, published

_COLUMNS = {"acc_atom": "ACC", "ic_atom": "IC", "rc_atom": "RC"}
_RUNS, _PERSONAS = 30, 15


def _differences(run: Run) -> list[str]:
    settings = run.config.suites[NAME]
    units = [unit for unit in run.units if unit.suite == NAME and unit.with_persona]
    personas = {unit.persona_name for unit in units}
    is_whole = len(personas) == _PERSONAS and len({unit.task for unit in units}) == 3
    found = {
        "our prompts are not the authors'": not (settings["published"] or settings["from"]),
        "the local judge rated ours": "local" in run.config.judges,
        f"our run lacks some of the {_PERSONAS} personas or the three tasks": not is_whole,
        f"our run does not have {_RUNS} repeats in {WORDINGS} wordings": len({u.run for u in units})
        != _RUNS,
    }
    return [clause for clause, holds in found.items() if holds]


def tables(run: Run) -> list[ScoreTable]:
    paper, differences = content.beside(__file__, "wording")["paper"], _differences(run)

    def ours(metrics: dict[str, str], *by: str) -> Iterator[Cell]:
        for name, row in pooled_rows(run, NAME, *by):
            if row.metric in metrics:
                yield name, row.labels[by[0]] if by else metrics[row.metric], row

    of_models = (
        (model, column, published(NAME, metric, value, differences))
        for model, values in paper["models"].items()
        for (metric, column), value in zip(_COLUMNS.items(), values, strict=True)
    )
    note = (
        "Every figure depends on the judge, so another judge than the paper's gives other figures."
    )
    found = [ScoreTable.of("Sentence-level fidelity", [*ours(_COLUMNS), *of_models], note)]
    for label in ("level", "task", "trait"):
        for metric, short in _COLUMNS.items():
            theirs = paper["acc_by_level"] if (metric, label) == ("acc_atom", "level") else {}
            beside = (
                ("The paper's models", level, published(NAME, metric, value, differences))
                for level, value in theirs.items()
            )
            cells = [*ours({metric: short}, label), *beside]
            found.append(ScoreTable.of(f"{short} by {label}", cells))
    names = {metric: f"{one} (with {other})" for metric, (one, other) in CORRELATED.items()}
    pooling = ["our whole-reply scores come from the mean of a reply's sentences"]
    beside = (
        ("The paper's models", names[metric], published(NAME, metric, value, pooling))
        for metric, value in paper["correlations"].items()
    )
    title = "Correlations with the scores of whole replies"
    return [*found, ScoreTable.of(title, [*ours(names), *beside])]
