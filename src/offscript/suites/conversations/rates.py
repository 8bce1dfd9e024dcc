"""From marked sentences to result rows. Conversations are the clusters."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from offscript import stats
from offscript.judges import BREAK_KINDS
from offscript.runs import Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.grouping import grouped

PRIMARY = "ooc_rate"
LAST_TURN_LISTED = 50
Table = dict[str, Observation]  # By conversation.


def row(
    metric: str,
    labels: Labels,
    estimate: Estimate,
    units: Sequence[Unit],
    better: str | None = "lower",
) -> Result:
    return Result.of(
        estimate,
        suite=units[0].suite,
        metric=metric,
        labels=labels,
        better=better,
        n=sum(unit.value is not None for unit in units),
        unscored=Counter(unit.reason for unit in units if unit.reason),
    )


def conversation_of(unit: Unit) -> str:
    return f"{unit.labels['persona']}/{unit.labels['conversation']}"


def _conversations(units: Sequence[Unit]) -> dict[str, list[Unit]]:
    return grouped((unit for unit in units if unit.value is not None), conversation_of)


def sentence_shares(
    units: Sequence[Unit], broke: Callable[[Unit], float] = lambda unit: unit.value or 0
) -> Table:
    """Each sentence counts equally."""
    return {
        name: Observation(fmean(map(broke, members)), name, len(members), len(members))
        for name, members in _conversations(units).items()
    }


def any_break(units: Sequence[Unit]) -> Table:
    shares = sentence_shares(units).items()
    return {name: Observation(float(each.value > 0), name) for name, each in shares}


def paired(first: Table, second: Table) -> Estimate:
    shared = (name for name in first if name in second)
    return stats.rate_difference([(first[name], second[name]) for name in shared])


def change(after: Table, before: Table, *, by_conversation: bool) -> Estimate:
    """By t on the conversations. Wilson's caution would hide a rise from a clean run."""
    if by_conversation:
        return stats.mean_difference([(after[n], before[n]) for n in after if n in before])
    negated = [each._replace(value=-each.value) for each in before.values()]
    return stats.sum_of_means([list(after.values()), negated], test=True)


def rates(
    metric: str, labels: Labels, units: Sequence[Unit], table: Callable[[Sequence[Unit]], Table]
) -> Iterator[Result]:
    sides = grouped(units, lambda unit: unit.labels["condition"])
    tables = {condition: table(side) for condition, side in sides.items()}
    for condition, side in sides.items():
        estimate = stats.rate(list(tables[condition].values()))
        yield row(metric, labels | {"condition": condition}, estimate, side)
    if len(sides) == 2:
        effect = paired(tables["persona"], tables["no_persona"])
        yield row(metric, labels | {"condition": "effect"}, effect, units)


def by_speaker(units: Sequence[Unit]) -> Iterator[tuple[Labels, list[Unit]]]:
    """Each model with each persona, and with all of several, as each judge saw it."""
    for scope in (("model", "judge"), ("model", "persona", "judge")):
        for members in grouped(units, lambda u: tuple(map(u.labels.get, scope))).values():  # noqa: B023
            if "persona" in scope or len({unit.labels["persona"] for unit in members}) > 1:
                yield {n: members[0].labels[n] for n in scope if n in members[0].labels}, members


def overall(labels: Labels, units: Sequence[Unit]) -> Iterator[Result]:
    yield from rates(PRIMARY, labels, units, sentence_shares)
    yield from rates("ooc_conversations", labels, units, any_break)


def breakdown(labels: Labels, units: Sequence[Unit]) -> Iterator[Result]:
    for kind in BREAK_KINDS:

        def of_kind(unit: Unit, kind: str = kind) -> float:
            return any(each["kind"] == kind for each in unit.detail.get("breaks", ()))

        if any(map(of_kind, units)):
            yield from rates(
                PRIMARY, labels | {"kind": kind}, units, lambda side: sentence_shares(side, of_kind)
            )
    by_turn = grouped(units, lambda unit: min(int(unit.labels["turn"]), LAST_TURN_LISTED + 1))
    for turn in sorted(by_turn):
        name = f"{turn}+" if turn > LAST_TURN_LISTED else str(turn)
        yield from rates(PRIMARY, labels | {"turn": name}, by_turn[turn], sentence_shares)
