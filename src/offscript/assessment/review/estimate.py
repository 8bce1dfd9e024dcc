"""From a person's marks to the corrected rate and the judge's scores."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from offscript.assessment.review.ratings import RatingSample, rated_suites
from offscript.assessment.review.sample import (
    DEEPEST,
    ReviewStrata,
    ReviewStratum,
    strata_of,
    usable_start,
)
from offscript.assessment.review.sheet import id_of, with_history
from offscript.errors import InputError
from offscript.inputs.marked import MARKED_AS_A_BREAK, key_of
from offscript.phrases import counted
from offscript.runs import MOSTLY_LOST, Condition, Result, Run
from offscript.runs.masked import masked
from offscript.runs.review import (
    FINDING_ID,
    RATING_ID,
    REPLY_ID,
    UNMARKED,
    FindingMarks,
    Review,
    reply_behind,
)
from offscript.stats import Estimate, reviewed
from offscript.stats.reviewed import ChatCounts, Stratum
from offscript.suites.conversations.counts import Conversation
from offscript.suites.conversations.definitions import METRICS

_LEAST_MARKS = 5  # Of a stratum, unless it has fewer.
_Estimates = dict[str, tuple[Estimate, bool, int]]  # With whether each is usable, and its marks.


@dataclass(frozen=True)
class _MarkedSample:
    """The marked start of one stratum's random order."""

    counts: Stratum
    marked: list[tuple[Conversation, int]]
    unused: int  # Marks that stand too far down to be part of it.

    @property
    def is_enough(self) -> bool:
        counts = self.counts
        has_few_gaps = counts.skipped <= MOSTLY_LOST * (counts.marked + counts.skipped)
        return has_few_gaps and counts.marked >= min(_LEAST_MARKS, counts.size)


def review_of(run: Run, sheet: Mapping[str, int | None]) -> Review:
    """Returns the review with these marks added to the earlier ones."""
    earlier = run.review.marks if run.review else {}
    latest = earlier | {name: mark for name, mark in sheet.items() if mark is not None}
    given = {name: mark for name, mark in latest.items() if mark != UNMARKED}
    if of_findings := {name for name in given if name.startswith(FINDING_ID)}:
        known = map(run.id_of, chain(run.findings, run.doubts))
        _refuse_unknown(of_findings.difference(known), len(given), run)
    marks = FindingMarks(given, run.id_of)
    review = Review(
        of_results=run.of_results,
        results=[],
        marks={},
        more_marks=None,
        accepted=sum(marks.on(finding) == 0 for finding in run.findings),
        warnings=[],
        set_aside=run.review.set_aside if run.review else {},
    )
    of_chats = {n: given.get(n) for n in {**sheet, **given} if n.startswith(REPLY_ID)}
    if of_chats.keys() & given.keys():
        review = _of_chats(run, of_chats, review)
    unknown = {name for name in given if name.startswith(RATING_ID)}
    for suite in rated_suites(run) if unknown else ():
        if unknown & (sample := RatingSample(run, suite)).ids:
            unknown -= sample.ids
            results, warnings = sample.corrected(given)
            review.results.extend(masked(results, run.mask))
            review.warnings.extend(warnings)
    _refuse_unknown(unknown, len(given), run)
    if review.set_aside:
        review.warnings.append(
            f"The folder also keeps {counted(len(review.set_aside), 'mark')} on replies that this "
            "run does not have. They count again if a later run here has those replies."
        )
    return replace(review, marks=given)


def _refuse_unknown(unknown: Collection[str], marked: int, run: Run) -> None:
    if unknown:
        raise InputError(
            f"{len(unknown)} of the {marked} marked rows are no replies of {run.out}. Name the "
            "run that the sheet is from. If that was run again since, print a new sheet."
        )


def _of_chats(run: Run, sheet: Mapping[str, int | None], empty: Review) -> Review:
    marks = {name: mark for name, mark in sheet.items() if mark is not None}
    depth = max(len(sheet), DEEPEST)  # Without its unmarked rows, a sheet reaches past its length.
    by_model = strata_of(run, depth)
    listed = [d for e in by_model.values() for d in (*e.flagged.first, *e.others.first)]
    replies = {sampled.sort_key: turns[-1] for sampled, turns in with_history(run, listed)}
    ids = {sampled.sort_key: id_of(sampled, replies[sampled.sort_key].text) for sampled in listed}
    _refuse_unknown(marks.keys() - ids.values(), len(marks), run)
    marks_by_key = {sort_key: marks[name] for sort_key, name in ids.items() if name in marks}
    unjudged = {sampled.sort_key for sampled in listed if sampled.unscored_reason}
    # If none of those has a mark, the person could not read them either.
    with_unjudged = not (unjudged and unjudged.isdisjoint(marks_by_key))
    if not with_unjudged:
        by_model = strata_of(run, depth, with_unjudged=False)
    untaught = by_model
    if taught := _shown_to_the_judge(run):
        untaught = strata_of(run, depth, with_unjudged=with_unjudged, leaving_out=taught)
    results, warnings, needed = list[Result](), list[str](), list[int | None]()
    for (suite, model), strata in by_model.items():
        flagged, others = (
            _sample(stratum, marks_by_key) for stratum in (strata.flagged, strata.others)
        )
        chats = _chat_counts(strata, flagged, others)
        fresh = untaught.get((suite, model), ReviewStrata())
        estimates = {
            **_of_the_bot(flagged, others, chats),
            **_of_the_judge(
                _sample(fresh.flagged, marks_by_key), _sample(fresh.others, marks_by_key)
            ),
        }
        results += _rows(suite, model, strata, estimates)
        whose = f"Of {model}: " if len(by_model) > 1 else ""
        if left_out := strata.size - fresh.size:
            warnings.append(
                f"{whose}The judge's precision and recall leave out the replies whose marks it was "
                f"given: {left_out} of them."
            )
        warnings += (whose + caution for caution in _cautions(strata, flagged, others))
        is_enough = flagged.is_enough and others.is_enough
        counts = flagged.counts, others.counts
        needed.append(reviewed.marks_to_halve(*counts, chats) if is_enough else None)
    return replace(
        empty,
        results=masked(results, run.mask),
        more_marks=None if None in needed else sum(filter(None, needed)),
        warnings=warnings,
    )


def _sample(stratum: ReviewStratum, marks: Mapping[bytes, int]) -> _MarkedSample:
    places = [place for place, reply in enumerate(stratum.first) if reply.sort_key in marks]
    used = usable_start(places, stratum.size)
    marked = [(stratum.first[place].chat, marks[stratum.first[place].sort_key]) for place in used]
    skipped = used[-1] + 1 - len(used) if used else 0
    counts = Stratum(stratum.size, len(used), sum(mark for _, mark in marked), skipped)
    return _MarkedSample(counts, marked, len(places) - len(used))


def _chat_counts(
    strata: ReviewStrata, flagged: _MarkedSample, others: _MarkedSample
) -> list[ChatCounts]:
    unmarked = [
        stratum.by_chat - Counter(chat for chat, _ in sample.marked)
        for stratum, sample in ((strata.flagged, flagged), (strata.others, others))
    ]
    marked = Counter([*flagged.marked, *others.marked])
    return [
        ChatCounts(unmarked[0][chat], unmarked[1][chat], marked[chat, 1], marked[chat, 0])
        for chat in strata.flagged.by_chat + strata.others.by_chat
    ]


def _shown_to_the_judge(run: Run) -> set[str]:
    """Returns the ids of the replies that were examples, or were flagged by an earlier mark."""
    examples = set(run.config.examples)
    replies = run.exchanges if examples else ()
    taught = {reply.id for reply in replies if key_of(run.mask(reply.text)) in examples}
    return taught | {reply_behind(f) for f in run.findings if f.message.endswith(MARKED_AS_A_BREAK)}


def _of_the_bot(
    flagged: _MarkedSample, others: _MarkedSample, chats: Sequence[ChatCounts]
) -> _Estimates:
    rate = reviewed.reviewed_rate(flagged.counts, others.counts, chats)
    marked = flagged.counts.marked + others.counts.marked
    return {"ooc_replies_reviewed": (rate, flagged.is_enough and others.is_enough, marked)}


def _of_the_judge(flagged: _MarkedSample, others: _MarkedSample) -> _Estimates:
    recall = reviewed.recall_of_judge(flagged.counts, others.counts)
    marked = flagged.counts.marked + others.counts.marked
    return {
        "judge_precision": (flagged.counts.unbounded, flagged.is_enough, flagged.counts.marked),
        "judge_recall": (recall, flagged.is_enough and others.is_enough, marked),
    }


def _rows(suite: str, model: str, strata: ReviewStrata, estimates: _Estimates) -> Iterator[Result]:
    personas = {persona for persona, _ in strata.flagged.by_chat + strata.others.by_chat}
    labels = {"model": model} | ({"persona": min(personas)} if len(personas) == 1 else {})
    for metric, (estimate, is_usable, count) in estimates.items():
        yield Result.of(
            estimate if is_usable else Estimate(),
            suite=suite,
            metric=metric,
            labels=labels | {"condition": Condition.PERSONA},
            better=METRICS[metric].better,
            n=count,
            unscored=strata.unscored,
        )


def _cautions(strata: ReviewStrata, flagged: _MarkedSample, others: _MarkedSample) -> Iterator[str]:
    if not (flagged.is_enough and others.is_enough):
        yield (
            f"There is no corrected rate yet. It needs marks on {_LEAST_MARKS} flagged and "
            f"{_LEAST_MARKS} unflagged replies, with few gaps. Go on marking them in order."
        )
    for sample, kind in ((flagged, "flagged"), (others, "unflagged")):
        counts = sample.counts
        if sample.is_enough and counts.skipped:
            yield (
                f"Among the {kind} replies, {counts.skipped:,} had no mark while "
                "later ones had. The interval allows for any answer there, and the value may be "
                "biased."
            )
        if sample.is_enough and sample.unused:
            yield (
                f"The rate leaves out {counted(sample.unused, 'mark')} on {kind} replies that "
                "stand below many unmarked rows, as those are no random sample."
            )
    if lost := strata.unscored.total():
        total = lost + strata.size
        yield f"{lost:,} of {total:,} replies went unscored, and are in neither rate."
