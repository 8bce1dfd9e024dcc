"""Scores from a judge that is no better than chance at them. They decide nothing."""

from offscript.judges.local.judge import AT_CHANCE
from offscript.runs import Result, Run
from offscript.suites.registry import metric_of


def why_at_chance(run: Run, row: Result) -> str | None:
    """Returns a clause, if such ratings went into the score."""
    judges = run.config.judges
    for judge in judges if row.value is not None else ():
        if row.labels.get("judge", judge) != judge:
            continue
        for task in set(AT_CHANCE.get(judge, ())).intersection(metric_of(row).rated_on):
            own = (one for one in run.results if one.labels.get("judge") == judge)
            if len(judges) == 1 or any(one.metric == task and one.n for one in own):
                return f"the {judge} judge is no better than chance on {task.replace('_', ' ')}"
    return None
