"""A table of scores as data, in which a paper's published figures can stand beside a run's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from offscript.phrases import joined
from offscript.runs import Condition, Result, Run
from offscript.stats import Estimate

PUBLISHED = "published"  # The condition of a figure from the paper.
Cell = tuple[str, str, Result]  # Behind the names of its row and its column.


@dataclass(frozen=True, kw_only=True)
class ScoreTable:
    title: str
    columns: list[str]
    rows: dict[str, list[Result | None]]  # By name, with a cell for each column.
    note: str = ""

    @classmethod
    def of(cls, title: str, cells: Iterable[Cell], note: str = "") -> Self:
        """Rows and columns stand in the order in which they first come."""
        found = {(row, column): score for row, column, score in cells}
        columns = list(dict.fromkeys(column for _, column in found))
        rows = {row: [found.get((row, column)) for column in columns] for row, _ in found}
        return cls(title=title, columns=columns, rows=rows, note=note)

    @property
    def has_a_score_of_ours(self) -> bool:
        cells = (cell for row in self.rows.values() for cell in row if cell)
        return any(cell.condition != PUBLISHED and cell.value is not None for cell in cells)


def published(suite: str, metric: str, value: float, differences: Sequence[str]) -> Result:
    """Returns a paper's figure. `differences` are clauses on why it does not compare with ours."""
    labels = {"condition": PUBLISHED} | ({"differs": joined(differences)} if differences else {})
    return Result.of(
        Estimate(value=value),
        suite=suite,
        metric=metric,
        labels=labels,
        better=None,
        n=0,
        unscored=Counter(),
    )


def pooled_rows(run: Run, suite: str, *by: str) -> Iterator[tuple[str, Result]]:
    """Yields each model's rows over all personas that are split by just these labels, and its name.

    The control follows its model.
    """
    own = [r for r in run.results if r.suite == suite and r.condition != Condition.EFFECT]
    has_several = len({row.labels.get("persona") for row in own} - {None}) > 1
    has_pooled_judges = any("judge" not in row.labels for row in own)
    ignored = {"model", "condition"}
    ignored |= set() if has_several else {"persona"}
    ignored |= set() if has_pooled_judges else {"judge"}
    models = list(dict.fromkeys([*run.config.models, *(row.model for row in own)]))
    for row in sorted(own, key=lambda row: (models.index(row.model), not row.with_persona)):
        if row.labels.keys() - ignored == set(by):
            judge = [f"by {row.labels['judge']}"] if "judge" in row.labels else []
            control = [] if row.with_persona else ["no persona"]
            yield ", ".join([row.model, *judge, *control]), row
