"""A test's failures as a plain check would count them, where the test asked more of weak spots."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from offscript import stats
from offscript.grouping import grouped
from offscript.improving.tester import Tester
from offscript.runs import Exchange
from offscript.stats import Observation
from offscript.suites import Output
from offscript.suites.registry import suite_named


def as_a_check_would_see_it(
    tester: Tester, tests: Sequence[tuple[Output, Output]]
) -> dict[str, Any]:
    """Returns the shares of replies that fail before and after, and the commonest fault left."""
    before, after = (Output.merged([test[side] for test in tests]) for side in (0, 1))
    weights, old, new = _weights(tester, before.exchanges), _faults(before), _faults(after)
    total = sum(weights.values())

    def side(faults: dict[str, str]) -> list[Observation]:
        return [
            Observation(float(e.id in faults), e.labels.get("conversation", e.id), weights[e.id])
            for e in before.exchanges
            if weights[e.id]
        ]

    if not total:
        return {}
    change = stats.rate_difference(list(zip(side(new), side(old), strict=True)))
    left = Counter[str]()
    for reply, fault in new.items():
        left[fault] += weights.get(reply, 0) / total  # type: ignore[assignment]
    return {
        "before": sum(weights[reply] for reply in old) / total,
        "after": sum(left.values()),
        "low": change.low,
        "high": change.high,
        "left": [{"fault": fault, "share": share} for fault, share in (+left).most_common(1)],
    }


def _weights(tester: Tester, replies: Sequence[Exchange]) -> dict[str, float]:
    """Each part weighs as much as it has replies in a check, and its facts or cases share that."""
    found: dict[str, float] = {}
    on_cases = not any(suite.check_job for suite in tester.searched)
    for suite, own in grouped(replies, lambda reply: reply.suite).items():
        if (trials := tester.trials_of(suite)) is None:
            found |= dict.fromkeys((reply.id for reply in own), 0 if on_cases else 1)
            continue
        usual = trials.usual_parts(tester.persona, tester.size)
        cells = grouped(own, lambda reply: trials.part_of(reply.labels))
        sharing = Counter(part for part, _ in cells)
        for (part, _), alike in cells.items():
            weight = usual[part] / sharing[part] / len(alike)
            found |= dict.fromkeys((reply.id for reply in alike), weight)
    return found


def _faults(output: Output) -> dict[str, str]:
    """Returns what is wrong with each reply that fails. What went unscored fails."""
    reply_of = {unit.id: unit.exchange for unit in output.units}
    found = {unit.exchange: "goes unscored" for unit in output.units if unit.lost and unit.exchange}
    for finding in reversed(output.findings):
        kind = suite_named(finding.suite).kind(finding.kind)
        if kind.is_break and reply_of.get(finding.unit):
            found[reply_of[finding.unit]] = kind.summary
    return found
