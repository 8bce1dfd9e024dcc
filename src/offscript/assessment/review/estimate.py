"""From a person's marks to the corrected rate, the judge's scores and the accepted findings."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from offscript.assessment.review.sample import ReviewStrata, ReviewStratum, strata_of
from offscript.assessment.review.sheet import id_of, with_their_chats
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.inputs.accepted import AcceptedFinding, MatchScope
from offscript.phrases import counted
from offscript.runs import MOSTLY_LOST, Condition, Exchange, Result, Run, Unit
from offscript.runs.masked import masked
from offscript.runs.review import Review, digest_of
from offscript.stats import Estimate, reviewed
from offscript.stats.reviewed import ChatCounts, Stratum
from offscript.suites.conversations.counts import Conversation
from offscript.suites.conversations.definitions import METRICS

_LEAST_MARKS = 5  # Of a pile, unless it has fewer.
_DEEPEST = 2000  # A sheet that has lost its unmarked rows reaches further than it is long.


@dataclass(frozen=True)
class _Sample:
    """The marked start of one pile's random order."""

    stratum: Stratum
    marked: list[tuple[Conversation, int]]
    unused: int  # Marks that stand too far down to be part of it.

    @property
    def is_enough(self) -> bool:
        own = self.stratum
        has_few_gaps = own.skipped <= MOSTLY_LOST * (own.marked + own.skipped)
        return has_few_gaps and own.marked >= min(_LEAST_MARKS, own.size)


def review_of(
    run: Run, sheet: Mapping[str, int | None], accepted_before: Sequence[AcceptedFinding] = ()
) -> tuple[Review, list[AcceptedFinding]]:
    """Returns the review with these marks added to the earlier ones, and all that is accepted."""
    marks = {name: mark for name, mark in sheet.items() if mark is not None}
    if not marks:
        raise InputError("no row of the sheet has a label. Write 1 for a break and 0 for none.")
    earlier = run.review.marks if run.review else {}
    depth = max(len(sheet.keys() | earlier.keys()), _DEEPEST)
    everyones = strata_of(run, depth)
    listed = [d for e in everyones.values() for d in (*e.flagged.first, *e.others.first)]
    replies = {drawn.lot: turns[-1] for drawn, turns in with_their_chats(run, listed)}
    ids = {drawn.lot: id_of(drawn, replies[drawn.lot].text) for drawn in listed}
    if strange := marks.keys() - ids.values():
        raise InputError(
            f"{len(strange)} of the {len(marks)} marked rows are no replies of {run.out}. Name the "
            "run that the sheet is from. If that was run again since, print a new sheet."
        )
    marks = earlier | marks
    by_lot = {lot: marks[name] for lot, name in ids.items() if name in marks}
    unjudged = {drawn.lot for drawn in listed if drawn.unjudged_for}
    if unjudged and unjudged.isdisjoint(by_lot):  # The person could not read those either.
        everyones = strata_of(run, depth, with_unjudged=False)
    results, warnings, needed = list[Result](), list[str](), list[int | None]()
    for (suite, model), piles in everyones.items():
        flagged, others = (_sample(pile, by_lot) for pile in (piles.flagged, piles.others))
        chats = _chat_counts(piles, flagged, others)
        results += _rows(suite, model, piles, flagged, others, chats)
        whose = f"Of {model}: " if len(everyones) > 1 else ""
        warnings += (whose + each for each in _cautions(piles, flagged, others))
        is_enough = flagged.is_enough and others.is_enough
        strata = flagged.stratum, others.stratum
        needed.append(reviewed.marks_to_halve(*strata, chats) if is_enough else None)
    entries: dict[int, list[AcceptedFinding]] = {0: [], 1: []}
    for drawn in (drawn for drawn in listed if drawn.lot in by_lot):
        entries[by_lot[drawn.lot]] += _entries(run, replies[drawn.lot], drawn.units, "breaks")
    review = Review(
        of_results=digest_of(run.results),
        results=masked(results, run.mask),
        marks=marks,
        more_marks=None if None in needed else sum(filter(None, needed)),
        accepted=len(entries[0]),
        warnings=warnings,
    )
    # A reply that is now marked as a break takes back what an earlier mark on it excused.
    withdrawn = {entry.key(MatchScope.SENTENCE) for entry in entries[1]}
    standing = (*accepted_before, *_accepted_in(run))
    return review, [
        *(e for e in standing if e.key(MatchScope.SENTENCE) not in withdrawn),
        *entries[0],
    ]


def _accepted_in(run: Run) -> Iterator[AcceptedFinding]:
    """Yields the findings that the run was told to accept, so that a review passes them on."""
    units = (unit for unit in (run.units if run.accepted else ()) if "accepted" in unit.detail)
    by_reply = grouped(units, lambda unit: unit.exchange)
    for reply in run.exchanges if by_reply else ():
        yield from _entries(run, reply, by_reply.get(reply.id, ()), "accepted")


def _entries(
    run: Run, reply: Exchange, units: Sequence[Unit], tier: str
) -> Iterator[AcceptedFinding]:
    for unit in (unit for unit in units if unit.start is not None):
        for found in unit.detail.get(tier, ()):
            texts = (reply.text[unit.start : unit.end], found["evidence"], reply.text, reply.prompt)
            yield AcceptedFinding(found["kind"], *map(run.mask, texts))


def _sample(pile: ReviewStratum, marks: Mapping[bytes, int]) -> _Sample:
    """Returns as much of the pile's start as leaves the least open.

    A person who skips rows may well skip the hard ones or the fine ones, so those never just drop
    out. Where to stop depends on which rows have a mark, and not on what the marks are.
    """
    places = [place for place, each in enumerate(pile.first) if each.lot in marks]

    def openness(count: int) -> float:
        drawn = places[count - 1] + 1
        return (drawn - count) / drawn + math.sqrt((1 - drawn / pile.size) / drawn)

    used = places[: min(range(1, len(places) + 1), key=openness, default=0)]
    marked = [(pile.first[place].chat, marks[pile.first[place].lot]) for place in used]
    skipped = used[-1] + 1 - len(used) if used else 0
    stratum = Stratum(pile.size, len(used), sum(mark for _, mark in marked), skipped)
    return _Sample(stratum, marked, len(places) - len(used))


def _chat_counts(piles: ReviewStrata, flagged: _Sample, others: _Sample) -> list[ChatCounts]:
    unmarked = [
        pile.by_chat - Counter(chat for chat, _ in sample.marked)
        for pile, sample in ((piles.flagged, flagged), (piles.others, others))
    ]
    marked = Counter([*flagged.marked, *others.marked])
    return [
        ChatCounts(unmarked[0][chat], unmarked[1][chat], marked[chat, 1], marked[chat, 0])
        for chat in piles.flagged.by_chat + piles.others.by_chat
    ]


def _rows(
    suite: str,
    model: str,
    piles: ReviewStrata,
    flagged: _Sample,
    others: _Sample,
    chats: Sequence[ChatCounts],
) -> Iterator[Result]:
    strata, is_enough = (flagged.stratum, others.stratum), flagged.is_enough and others.is_enough
    marked = flagged.stratum.marked + others.stratum.marked
    estimates = {
        "ooc_replies_reviewed": (reviewed.reviewed_rate(*strata, chats), is_enough, marked),
        "judge_precision": (flagged.stratum.unbounded, flagged.is_enough, flagged.stratum.marked),
        "judge_recall": (reviewed.recall_of_judge(*strata), is_enough, marked),
    }
    personas = {persona for persona, _ in piles.flagged.by_chat + piles.others.by_chat}
    labels = {"model": model} | ({"persona": min(personas)} if len(personas) == 1 else {})
    for metric, (estimate, is_usable, count) in estimates.items():
        yield Result.of(
            estimate if is_usable else Estimate(),
            suite=suite,
            metric=metric,
            labels=labels | {"condition": Condition.PERSONA},
            better=METRICS[metric].better,
            n=count,
            unscored=piles.unscored,
        )


def _cautions(piles: ReviewStrata, flagged: _Sample, others: _Sample) -> Iterator[str]:
    for sample, kind in ((flagged, "flagged"), (others, "unflagged")):
        own = sample.stratum
        if not sample.is_enough:
            yield (
                f"There is no corrected rate, as too few {kind} replies are marked from the top of "
                "the sheet. Mark its rows in order, with 0 for the fine ones, and skip none."
            )
        elif own.skipped:
            yield (
                f"Among the {kind} replies, {counted(own.skipped, 'row')} had no label while later "
                "ones had. The interval allows for any answer there, and the value may be biased."
            )
        if sample.is_enough and sample.unused:
            yield (
                f"The rate leaves out {counted(sample.unused, 'mark')} on {kind} replies that "
                "stand below many unmarked rows, as those are no random sample."
            )
    if lost := piles.unscored.total():
        total = lost + piles.flagged.size + piles.others.size
        yield f"{lost:,} of {total:,} replies went unscored, and are in neither rate."
