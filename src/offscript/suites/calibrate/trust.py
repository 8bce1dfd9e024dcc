"""What a judge can be trusted for on one task. Each claim needs a whole interval behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from offscript import stats
from offscript.phrases import counted, joined
from offscript.runs import MOSTLY_LOST, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.calibrate.definitions import CASES, METRICS, TASKS
from offscript.suites.verdict import Tone
from offscript.suites.views.figures import interval_text, value_text
from offscript.suites.views.subjects import spans, tone_of

MOST, HALF = 0.8, 0.5  # Of precision and of recall.
FEW_FALSE_ALARMS = 0.1  # Of the texts that are fine.
WEAK, STRONG = 0.3, 0.6  # Of a correlation.
_Claim = tuple[Tone, str]  # With a clause whose subject is the judge.


@dataclass(frozen=True)
class Trust:
    tone: Tone
    claim: str  # A sentence without its capital and its full stop.
    figures: str  # The sentences that it rests on.
    uses: Mapping[str, Tone]  # Each completes "Trust it for …".
    notes: Sequence[str] = ()


def with_interval(row: Result) -> str:
    return f"{value_text(row)} ({interval_text(row)})"


def _ends(row: Result | Estimate) -> tuple[float, float]:
    return (0, 1) if row.low is None or row.high is None else (row.low, row.high)


def _of_its_passes(recall: Result) -> _Claim:
    low, high = _ends(recall)
    if low >= MOST:
        return Tone.GOOD, "it finds most of the real cases"
    if high < HALF:
        return Tone.BAD, "it misses most of the real cases"
    if high < MOST:
        return Tone.MIXED, "it misses many of the real cases"
    if low >= HALF:
        return Tone.MIXED, "it finds over half of the real cases"
    return Tone.UNKNOWN, "there are too few real cases to tell how many it misses"


def _of_its_flags(precision: Result, alarms: Estimate) -> _Claim:
    """Precision alone would flatter a judge that flags everything, where most texts are cases."""
    (low, high), (least, most) = _ends(precision), _ends(alarms)
    if not precision.n:
        return Tone.UNKNOWN, "it flagged nothing"
    if high < HALF:
        return Tone.BAD, "most of its flags are false alarms"
    if least > HALF:
        return Tone.BAD, "it flags most of the texts that are fine"
    if high < MOST or least > FEW_FALSE_ALARMS:
        return Tone.MIXED, "it raises many false alarms"
    if low >= MOST and most <= FEW_FALSE_ALARMS:
        return Tone.GOOD, "its flags are usually right"
    if low >= HALF and most < HALF:
        return Tone.MIXED, "its flags are more often right than wrong"
    return Tone.UNKNOWN, "there are too few texts to tell whether its flags are right"


def in_flags(rows: Mapping[str, Result], units: Sequence[Unit]) -> Trust:
    """It goes by what the judge flags. AUC ignores the threshold, and so says nothing of that."""
    recall, precision, task = rows["recall"], rows["precision"], rows["auc"].task
    scored = [unit for unit in units if unit.value is not None]
    fine = [unit for unit in scored if not unit.detail["label"]]
    alarms = stats.rate([Observation(float(u.detail["flagged"]), u.cluster) for u in fine])
    wrong = sum(unit.detail["flagged"] for unit in fine)
    right = precision.n - wrong
    passes, flags = _of_its_passes(recall), _of_its_flags(precision, alarms)
    tones = {passes[0], flags[0]}
    tone = next(t for t in (Tone.BAD, Tone.MIXED, Tone.UNKNOWN, Tone.GOOD) if t in tones)
    worst, other = (passes, flags) if passes[0] is tone else (flags, passes)
    link = "though" if other[0] is Tone.GOOD and tone is not Tone.GOOD else "and"
    figures, notes = [], []
    if recall.n:
        figures.append(
            f"It found {right:,} and missed {recall.n - right:,} of the "
            f"{counted(recall.n, 'text')} labelled as {CASES[task]}, a recall of "
            f"{with_interval(recall)}."
        )
    if precision.n:
        figures.append(
            f"It was right in {right:,} of its {counted(precision.n, 'flag')}, a precision of "
            f"{with_interval(precision)}."
        )
        notes.append(
            f"It flagged {wrong:,} of the {counted(len(fine), 'text')} labelled as fine. Real "
            f"cases are {recall.n / len(scored):.0%} of these texts. Where they are rarer, more "
            "of its flags will be false alarms."
        )
    uses = {f"flagging {TASKS[task]}": flags[0], f"ruling out {TASKS[task]}": passes[0]}
    return Trust(tone, f"{worst[1]}, {link} {other[1]}", " ".join(figures), uses, notes)


def in_ratings(row: Result, by_trait: Sequence[Result]) -> Trust:
    tone = tone_of(row, good_from=STRONG, bad_below=WEAK)
    claim = {
        Tone.GOOD: "it ranks texts much as the labels do",
        Tone.BAD: "its ratings say little or nothing about the labels",
    }.get(tone, "it follows the labels in part, so trust its averages more than any one rating")
    if spans(row, WEAK) and spans(row, STRONG):
        tone, claim = Tone.UNKNOWN, "there are too few texts to tell a weak judge from a strong one"
    elif spans(row, WEAK):
        claim = "it follows the labels loosely at best"
    figures = (
        f"{METRICS[row.metric].title} is {with_interval(row)}, where 0 is chance and 1 is best."
    )
    if tone is not Tone.BAD and (weak := [e.trait for e in by_trait if _ends(e)[1] < WEAK]):
        figures += f" It is weak on {joined(weak)}."
        if tone is Tone.GOOD:
            tone, claim = Tone.MIXED, "it follows the labels on some traits only"
    return Trust(tone, claim, figures, {f"rating {TASKS[row.task]}": tone})


def unless_unscored(row: Result, found: Trust) -> Trust:
    """Withdraws the claims, if too little was rated to make any."""
    if row.lost_share > MOSTLY_LOST:
        claim = f"it could not rate {row.unscored:,} of {counted(row.n + row.unscored, 'text')}"
        figures = (
            f"The figures cover only the texts that it rated. {found.figures}" if row.n else ""
        )
        return Trust(Tone.UNKNOWN, claim, figures, dict.fromkeys(found.uses, Tone.UNKNOWN))
    if row.value is None and row.task not in CASES:
        claim = "nothing could be measured, because the labels or its ratings do not vary enough"
        return Trust(Tone.UNKNOWN, claim, "", found.uses)
    return found
