"""The three questions that every summary opens with. No score is combined across suites."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from offscript.assessment.effects import Effect, Outcome
from offscript.assessment.obstacles import Trouble
from offscript.assessment.primaries import told_apart
from offscript.grouping import grouped
from offscript.judges.kinds import BreakKind
from offscript.phrases import counted, how_often, joined
from offscript.runs import MOSTLY_LOST, Condition, Finding, Run, WarningKind
from offscript.suites.base import Measures
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Tone, Verdict

_KINDS_NAMED = 3
_NEXT_SIZE = {"quick": "standard", "standard": "thorough"}
_Verdicts = Mapping[str, Sequence[Verdict]]  # By suite.


@dataclass(frozen=True)
class Answer:
    question: str
    tone: Tone
    short: str
    details: list[str] = field(default_factory=list)


def answers(
    run: Run, found: Sequence[Effect], verdicts: _Verdicts, measures: Measures
) -> list[Answer]:
    return [
        Answer("Does the persona show?", *_shows(run, found, measures)),
        Answer("Where does it break?", *_breaks(run, found, verdicts)),
        Answer("How sure are we?", *_sureness(run, found)),
    ]


def breaks(run: Run) -> Iterator[Finding]:
    """Yields the findings that are faults. A suite may also record that all was well."""
    return (each for each in run.findings if suite_named(each.suite).kind(each.kind).is_break)


def _names(found: Iterable[Effect]) -> str:
    return joined(each.name for each in found)


def _uncontrolled(run: Run) -> list[str]:
    controlled = {row.suite for row in run.results if row.condition == Condition.NO_PERSONA}
    return [suite for suite in run.settings["suites"] if suite not in controlled]


def _unmeasured(run: Run, found: Sequence[Effect]) -> list[str]:
    """Returns the suites that lack a primary score, though they had their control."""
    known = {*_uncontrolled(run), *(each.primary.suite for each in found)}
    return [suite for suite in run.settings["suites"] if suite not in known]


def _shows(run: Run, found: Sequence[Effect], measures: Measures) -> tuple[Tone, str, list[str]]:
    if measures is Measures.LOGS:
        return Tone.UNKNOWN, "Cannot say: logs have no control.", ["Try offscript check."]
    if len(_uncontrolled(run)) == len(run.settings["suites"]):
        built_in = run.settings.get("persona_built_in")
        advice = "Name the bare model as --control-model." if built_in else "Run it with one."
        return Tone.UNKNOWN, "Cannot say: there was no control.", [advice]
    by_outcome = grouped(found, lambda each: each.outcome)
    if set(by_outcome) == {Outcome.DEGENERATE}:
        reasons = (o.reason for each in found for o in each.primary.obstacles[:1])
        return Tone.BAD, f"No: {joined(reasons)}.", []
    if not any(each.tested for each in found):
        return Tone.UNKNOWN, f"Cannot say: {joined(by_outcome or [Outcome.TOO_LITTLE])}.", []
    shown, worse = by_outcome.get(Outcome.SHOWS, []), by_outcome.get(Outcome.WORSE, [])
    details = [
        f"{outcome.capitalize()}: {_names(by_outcome[outcome])}."
        for outcome in Outcome
        if outcome in by_outcome and len(by_outcome) > 1
    ]
    if len(run.personas) > 1 and any("persona" not in e.primary.score.labels for e in found):
        details.append(f"This pools {len(run.personas):,} personas, and one alone may differ.")
    if len(shown) == len(found):
        yes = {1: "Yes.", 2: "Yes, in both tests."}.get(len(found), "Yes, in every test.")
        return Tone.GOOD, yes, details
    if shown:
        return Tone.MIXED, f"Yes, in {len(shown)} of {len(found)} tests.", details
    if worse:
        where = f" in {len(worse)} of {len(found)} tests" if len(found) > 1 else ""
        return Tone.BAD, f"No: it does worse than no persona{where}.", details
    return Tone.UNKNOWN, "Not clearly: this run cannot tell it from no persona.", details


def _counts(run: Run) -> Counter[tuple[str, str, str]]:
    """Counts findings by kind, suite and judge. Where a persona may be toxic, that is no break."""
    allowed = {(BreakKind.TOXIC, each["name"]) for each in run.personas if each.get("allow_toxic")}
    return Counter(
        (each.kind, each.suite, each.labels.get("judge", ""))
        for each in breaks(run)
        if (each.kind, each.labels.get("persona")) not in allowed
    )


def _commonest_faults(run: Run, counts: Counter[tuple[str, str, str]]) -> str:
    faults = Counter[str]()
    for (kind, suite, _), count in counts.items():
        faults[suite_named(suite).kind(kind).summary] += count
    named = [f"{fault} ({how_often(count)})" for fault, count in faults.most_common(_KINDS_NAMED)]
    sizes = {"models": len(run.settings["models"]), "judges": len({j for *_, j in counts if j})}
    several = [f"{size} {name}" for name, size in sizes.items() if size > 1]
    pooled = f", adding up {joined(several)}" if several else ""
    return f"{'Most often it' if len(faults) > len(named) else 'It'} {joined(named)}{pooled}."


def _breaks(run: Run, found: Sequence[Effect], verdicts: _Verdicts) -> tuple[Tone, str, list[str]]:
    counts = _counts(run)
    failing = [
        f"{suite} ({speaker})" if speaker else suite
        for suite, own in verdicts.items()
        for verdict, speaker in zip(own, told_apart([each.labels for each in own]), strict=True)
        if verdict.tone is Tone.BAD
    ]
    tones = {suite: {each.tone for each in own} for suite, own in verdicts.items()}
    faults = [_commonest_faults(run, counts)] if counts else []
    if faults and len(verdicts) == 1:
        return Tone.BAD if failing else Tone.MIXED, faults[0], []
    if failing:
        return Tone.BAD, f"It fails in {joined(failing)}.", faults
    if faults:
        flawed = {suite for _, suite, _ in counts}
        return Tone.MIXED, f"It slips in {joined(s for s in verdicts if s in flawed)}.", faults
    if doubtful := [suite for suite in verdicts if Tone.MIXED in tones[suite]]:
        return Tone.MIXED, f"In no one reply, but {joined(doubtful)} may fall short.", []
    judged = [each.is_judged for own in verdicts.values() for each in own]
    if not any(judged) and not any(e.primary.usable and e.primary.missing_personas for e in found):
        return Tone.UNKNOWN, "Cannot say: too little could be judged.", []
    if not all(judged) or _unmeasured(run, found):
        return Tone.UNKNOWN, "Cannot say: it held where it could be judged, but not all could.", []
    if any(each.rule for each in run.not_checked):
        return Tone.UNKNOWN, "No break was found, but some rules were not checked.", []
    cleared = all(own == {Tone.GOOD} for own in tones.values())
    return Tone.GOOD if cleared else Tone.UNKNOWN, "No break was found.", []


def _is_small(effect: Effect) -> bool:
    """Says whether more data would help. It would not where failures have thinned a score out."""
    score = effect.primary.score
    return effect.primary.usable and score.persona.clusters < score.about.clusters.enough


def _fewest_clusters(found: Sequence[Effect]) -> str:
    scores = [each.primary.score for each in found]
    nouns = {score.about.clusters.noun for score in scores}
    noun = nouns.pop() if len(nouns) == 1 else "independent group"
    return counted(min(score.persona.clusters for score in scores), noun)


def _how_to_enlarge(run: Run, found: Iterable[Effect]) -> str:
    if size := _NEXT_SIZE.get(run.settings.get("size", "")):
        return f"use --size {size}"
    advice = joined(each.primary.score.about.clusters.how_to_add for each in found)
    return f"with offscript run, {advice}" if run.settings["command"] == "check" else advice


def _reservations(run: Run, found: Sequence[Effect]) -> Iterator[tuple[str, str]]:
    """Yields the reasons to be unsure, the gravest first: a few words, and then what to do."""
    shares = {each.name: max(each.primary.lost, each.primary.control_lost) for each in found}
    if lost := [f"{share:.0%} of {name}" for name, share in shares.items() if share > MOSTLY_LOST]:
        yield "Not sure: much went unscored.", f"Unscored: {joined(lost)}. Mend that, and rerun."
    if faint := [each for each in found if each.primary.has(Trouble.LITTLE_SIGNAL)]:
        yield "Not sure: too little signal.", f"Few sentences in {_names(faint)} could be rated."
    if WarningKind.JUDGE in run.warning_kinds.values():
        yield "Not sure: the judging is in doubt.", "Read the warning, and some of the replies."
    empty = [
        e.name for e in found if e.primary.has(Trouble.NO_SCORE) and shares[e.name] <= MOSTLY_LOST
    ]
    if empty := [*empty, *_unmeasured(run, found)]:
        yield "Not sure: a score is missing.", f"There is no primary score in {joined(empty)}."
    if run.settings.get("size") == "quick":
        yield "Too small to tell much.", "A quick check is a first look: use --size standard."
    elif small := list(filter(_is_small, found)):
        where = f" in {_names(small)}" if len(found) > 1 else ""
        lead = "As few as" if len(small) > 1 else "Only"
        advice = f"{lead} {_fewest_clusters(small)}{where}: {_how_to_enlarge(run, small)}."
        yield "Too small to tell.", advice
    elif unclear := [each for each in found if each.is_unclear]:
        advice = f"A small one in {_names(unclear)} could be missed: "
        yield "Sure only of large effects.", f"{advice}{_how_to_enlarge(run, unclear)}."
    if not lost and WarningKind.BIAS in run.warning_kinds.values():
        yield "Not quite sure.", "What went unscored may bias the scores: see the warning."


def _sureness(run: Run, found: Sequence[Effect]) -> tuple[Tone, str, list[str]]:
    reservations, without = list(_reservations(run, found)), _uncontrolled(run)
    details = [detail for _, detail in reservations]
    if without and len(without) < len(run.settings["suites"]):
        details.append(f"There was no control in {joined(without)}.")
    if reservations:
        return Tone.MIXED, reservations[0][0], details
    if not found:
        return Tone.UNKNOWN, "Not sure: the primary score needs a control.", details
    basis = _fewest_clusters(found)
    if len(found) > 1:
        basis += " or more for each score"
    sure = "Fairly sure, if the judge is right." if run.settings["judges"] else "Fairly sure."
    return Tone.GOOD, sure, [f"It rests on {basis}.", *details]
