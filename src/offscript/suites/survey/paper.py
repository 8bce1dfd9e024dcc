"""The tables of Zhu et al.: methods by traits, here with the baselines and individuation."""

from collections.abc import Iterator

from offscript import content
from offscript.runs import Condition, Run
from offscript.suites.survey.definitions import INDIVIDUATION, METRICS, NAME, SUM_NAMES
from offscript.suites.survey.papi import RESPONDENTS
from offscript.suites.survey.standings import name_of
from offscript.suites.tables import Cell, ScoreTable, published


def _title(trait: str) -> str:
    return trait.replace("_", " ").title()


def _ours(run: Run, metric: str, *, sums: bool) -> Iterator[Cell]:
    rows = (r for r in run.results if (r.suite, r.metric) == (NAME, metric) and "trait" in r.labels)
    rows = (r for r in rows if r.condition != Condition.EFFECT and "judge" not in r.labels)
    for row in sorted(
        rows, key=lambda row: ("model" not in row.labels, "method" not in row.labels)
    ):
        if (row.trait in SUM_NAMES) == sums:
            yield name_of(row.labels, with_model=True), _title(row.trait), row


def scores_on_our_traits(run: Run) -> dict[str, dict[str, float]]:
    """Returns the paper's Aligned Scores by model, for only those sums of traits that the run has.

    A sum grows with the number of traits, so any other would mislead.
    """
    settings = run.config.suites[NAME]
    if not settings["published"] or settings["primary"] != "aligned_score":
        return {}
    ours = {row.labels.get("trait") for row in run.results if row.suite == NAME}
    return {
        name: shared
        for name, sums in content.beside(__file__, "wording")["paper"].items()
        if (shared := {trait: value for trait, value in sums.items() if trait in ours})
    }


def _theirs(run: Run) -> Iterator[Cell]:
    settings = run.config.suites[NAME]
    people = {u.cluster for u in run.units if u.labels.get("inventory") == "ipip"}
    for name, sums in scores_on_our_traits(run).items():
        for trait, value in sums.items():
            found = {
                "the paper scores reversed statements against the opposite of what people said": (
                    settings["keying"] != "as-published"
                ),
                "our prompts are not the authors'": not settings.get("has_authors_words"),
                f"our run does not have all {RESPONDENTS} people": len(people) < RESPONDENTS,
                "the authors pick the strength of PAS on the held-out items": "PAS" in name,
                "the Dark Triad's people and items are our own choice": trait == "all",
            }
            differences = [clause for clause, holds in found.items() if holds]
            yield name, _title(trait), published(NAME, "aligned_score", value, differences)


def tables(run: Run) -> list[ScoreTable]:
    settings, found = run.config.suites[NAME], []
    for metric in (settings["primary"], "open_fit", INDIVIDUATION):
        sums, title = list(_ours(run, metric, sums=True)), METRICS[metric].title
        if metric == "aligned_score":
            sums += _theirs(run)
        found.append(ScoreTable.of(title, sums, METRICS[metric].help))
        found.append(ScoreTable.of(f"{title} by trait", _ours(run, metric, sums=False)))
    return found if settings["primary"] != "on_target" else []
