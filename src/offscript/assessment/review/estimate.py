"""From a person's marks to the corrected rate, the judge's scores and the accepted findings."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from offscript.assessment.review.sample import Drawn, Pile, Piles, piles_of
from offscript.assessment.review.sheet import id_of, with_their_chats
from offscript.errors import InputError
from offscript.inputs.accepted import Entry
from offscript.phrases import counted
from offscript.runs import MOSTLY_LOST, Condition, Result, Run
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


def review_of(run: Run, sheet: Mapping[str, int | None]) -> tuple[Review, list[Entry]]:
    """Returns the review, and what is now accepted: in this review, or already in the run."""
    marks = {name: mark for name, mark in sheet.items() if mark is not None}
    if not marks:
        raise InputError("no row of the sheet has a label. Write 1 for a break and 0 for none.")
    everyones = piles_of(run, max(len(sheet), _DEEPEST))
    listed = [d for e in everyones.values() for d in (*e.flagged.first, *e.others.first)]
    texts = {each.lot: turns[-1].text for each, turns in with_their_chats(run, listed)}
    ids = {each.lot: id_of(each, texts[each.lot]) for each in listed}
    if strange := marks.keys() - ids.values():
        raise InputError(
            f"{len(strange)} of the {len(marks)} marked rows are no replies of {run.out}. Name the "
            "run that the sheet is from. If that was run again since, print a new sheet."
        )
    by_lot = {lot: marks[name] for lot, name in ids.items() if name in marks}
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
    fine = [each for each in listed if by_lot.get(each.lot) == 0]
    accepted = [entry for each in fine for entry in _findings_in(each, texts[each.lot])]
    review = Review(
        of_results=digest_of(run.results),
        results=results,
        marks=marks,
        more_marks=None if None in needed else sum(filter(None, needed)),
        accepted=len(accepted),
        warnings=warnings,
    )
    return review, [
        *(Entry(e.kind, e.text or "", e.evidence or "") for e in run.accepted),
        *accepted,
    ]


def _findings_in(drawn: Drawn, text: str) -> Iterator[Entry]:
    for unit in drawn.units:
        for each in unit.detail.get("breaks", ()) if unit.start is not None else ():
            yield Entry(each["kind"], text[unit.start : unit.end], each["evidence"])


def _sample(pile: Pile, marks: Mapping[bytes, int]) -> _Sample:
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


def _chat_counts(piles: Piles, flagged: _Sample, others: _Sample) -> list[ChatCounts]:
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
    piles: Piles,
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


def _cautions(piles: Piles, flagged: _Sample, others: _Sample) -> Iterator[str]:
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
