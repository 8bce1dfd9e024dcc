"""Whether the model steps out of character more often in one run than in another.

A primary score can miss this: a refusal has no sentence to rate, and an admission may stand beside
many sentences that are in character.
"""

from collections.abc import Hashable, Iterator, Sequence

from offscript import stats
from offscript.assessment.obstacles import OFTEN
from offscript.assessment.pairing import Sides, question_of
from offscript.assessment.tallies import SteppingOut, replies_in
from offscript.grouping import grouped
from offscript.runs import Run, Unit
from offscript.runs.comparison import Change, Shift
from offscript.stats import Observation
from offscript.suites.conversations import rates
from offscript.suites.conversations.counts import conversation_of
from offscript.suites.metric import STEPS_OUT

# So many replies, after none, are a new habit, though no test could say so in a small run.
NEW_HABIT = 4
_Counts = dict[Hashable, tuple[int, int]]  # By chat or question: replies that step out, and all.


def changes(sides: Sides, chance: float, *, paired: bool) -> Iterator[Change]:
    """Yields the change for each model that steps out in either run."""
    old, new = (
        grouped(
            (unit for unit in side if not paired or question_of(unit) in sides.shared),
            lambda unit: unit.model,
        )
        for side in (sides.old, sides.new)
    )
    for model in filter(old.__contains__, new):
        before, after = _counts(sides.before, old[model]), _counts(sides.after, new[model])
        if _total(before) or _total(after):
            rise = rates.change(_shares(after), _shares(before), by_conversation=paired)
            if new[model][0].in_chat:
                p_rise, p_fall = stats.one_sided(rise)
            else:  # Each reply is a call of its own, so an exact test holds, and sees more.
                p_rise, p_fall = stats.exact_rise(after, before), stats.exact_rise(before, after)
            verdict = Shift.BETTER if p_fall <= chance else Shift.UNCLEAR
            is_new = not _total(before) and _total(after) >= NEW_HABIT and _share(after) >= OFTEN
            if p_rise <= chance or is_new:
                verdict = Shift.WORSE
            yield Change(
                suite=sides.suite,
                metric=STEPS_OUT.name,
                labels={"model": model},
                primary=True,
                paired=paired,
                better=str(STEPS_OUT.better),
                before=_share(before),
                after=_share(after),
                value=_share(after) - _share(before),
                low=None,
                high=None,
                p=min(1, 2 * p_rise, 2 * p_fall),
                clusters=rise.clusters,
                detectable=None,
                verdict=verdict,
            )


def _counts(run: Run, units: Sequence[Unit]) -> _Counts:
    stepping = SteppingOut(run.findings)
    groups = grouped(
        replies_in(units),
        lambda reply: conversation_of(reply[0]) if reply[0].in_chat else question_of(reply[0]),
    )
    return {
        name: (sum(stepping.happens_in(reply, None) for reply in replies), len(replies))
        for name, replies in groups.items()
    }


def _total(counts: _Counts) -> int:
    return sum(hits for hits, _ in counts.values())


def _share(counts: _Counts) -> float:
    return _total(counts) / sum(replies for _, replies in counts.values())


def _shares(counts: _Counts) -> dict[Hashable, Observation]:
    return {name: Observation(hits / n, name, n, n) for name, (hits, n) in counts.items()}
