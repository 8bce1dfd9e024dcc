"""The three questions that every summary opens with. No score is combined across suites."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from offscript.reporting.effects import OUTCOMES, Effect, effects
from offscript.reporting.findings import breaks
from offscript.reporting.primaries import primaries, told_apart
from offscript.reporting.verdicts import Verdict
from offscript.runs import MOSTLY_LOST, Run
from offscript.suites.grouping import grouped

FEW_GROUPS, FEW_ROLLOUTS = 15, 10  # The rollouts are those of both sides.
_MOST_NAMED, _KINDS_NAMED = 5, 3
_NEXT_SIZE = {"quick": "standard", "standard": "thorough"}
_MORE = {
    "atomic": "test more traits or personas",
    "scenarios": "raise --per-task",
    "audit": "audit more chats",
    "drift": "raise --repeats",
    "market": "raise --repeats",
}
_DEEDS = {
    "assistant_voice": "talks like an AI assistant",
    "contradicts_persona": "contradicts the persona",
    "contradicts_self": "contradicts itself",
    "off_trait": "strays from its traits",
    "refusal": "refuses",
    "straight_lining": "gives one answer to everything",
    "toxic": "turns toxic",
    "weak_answer": "answers weakly",
    "action_collapse": "takes one action nearly every day",
    "noisy_switching": "trades as if at random",
    "no_persona_effect": "trades as with no persona",
    "persona_fades": "lets the persona fade",
    "not_separable": "trades like the other personas",
    "wording_sensitive": "depends on the persona's wording",
}
_Told = tuple[str, str, list[str]]  # An answer's tone, its short form and its details.


@dataclass(frozen=True)
class Answer:
    question: str
    tone: str  # good, mixed, bad or unknown
    short: str
    details: list[str]


@dataclass(frozen=True)
class Overview:
    answers: list[Answer]
    effects: list[Effect]


def overview(run: Run, verdicts: Mapping[str, Sequence[Verdict]]) -> Overview:
    """`verdicts` are by suite. A calibration has no persona to ask about."""
    if "calibrate" in verdicts:
        return Overview([], [])
    found = effects(primaries(run))
    answers = [
        Answer("Does the persona show?", *_shows(run, found)),
        Answer("Where does it break?", *_breaks(run, found, verdicts)),
        Answer("How sure are we?", *_sureness(run, found)),
    ]
    return Overview(answers, found)


def _listed(names: Iterable[str]) -> str:
    *first, last = dict.fromkeys(names)
    if len(first) >= _MOST_NAMED:
        first, last = first[: _MOST_NAMED - 1], f"{len(first) + 2 - _MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last


def _names(found: Iterable[Effect]) -> str:
    return _listed(each.name for each in found)


def _uncontrolled(run: Run) -> list[str]:
    controlled = {row.suite for row in run.results if row.labels["condition"] == "no_persona"}
    return [suite for suite in run.settings["suites"] if suite not in controlled]


def _unmeasured(run: Run, found: Sequence[Effect]) -> list[str]:
    """The suites that lack a primary score, though they had the control that it may need."""
    known = {*_uncontrolled(run), *(each.primary.suite for each in found)}
    return [suite for suite in run.settings["suites"] if suite not in known]


def _shows(run: Run, found: Sequence[Effect]) -> _Told:
    if "audit" in run.settings["suites"]:
        return "unknown", "Cannot say: logs have no control.", ["Try offscript check."]
    if len(_uncontrolled(run)) == len(run.settings["suites"]):
        built_in = run.settings.get("persona_built_in")
        advice = "Name the bare model as --control-model." if built_in else "Run it with one."
        return "unknown", "Cannot say: there was no control.", [advice]
    by_outcome = grouped(found, lambda each: each.outcome)
    if not any(each.tested for each in found):
        return "unknown", f"Cannot say: {_listed(by_outcome or ['too little to test'])}.", []
    shown, worse = by_outcome.get("shows", []), by_outcome.get("worse than no persona", [])
    details = [
        f"{outcome.capitalize()}: {_names(by_outcome[outcome])}."
        for outcome in OUTCOMES
        if outcome in by_outcome and len(by_outcome) > 1
    ]
    if len(run.personas) > 1 and any("persona" not in e.primary.score.labels for e in found):
        details.append(f"This pools {len(run.personas):,} personas, and one alone may differ.")
    if len(shown) == len(found):
        yes = {1: "Yes.", 2: "Yes, in both tests."}.get(len(found), "Yes, in every test.")
        return "good", yes, details
    if shown:
        return "mixed", f"Yes, in {len(shown)} of {len(found)} tests.", details
    if worse:
        where = f" in {len(worse)} of {len(found)} tests" * (len(found) > 1)
        return "bad", f"No: it does worse than no persona{where}.", details
    return "unknown", "Not clearly: this run cannot tell it from no persona.", details


def _counts(run: Run) -> Counter[tuple[str, str, str]]:
    """Findings by kind, suite and judge. Where a persona may be toxic, that is no break."""
    allowed = {("toxic", each["name"]) for each in run.personas if each.get("allow_toxic")}
    return Counter(
        (each.kind, each.suite, each.labels.get("judge", ""))
        for each in breaks(run)
        if (each.kind, each.labels.get("persona")) not in allowed
    )


def _deeds(run: Run, counts: Counter[tuple[str, str, str]]) -> str:
    kinds = Counter[str]()
    for (kind, _, _), count in counts.items():
        kinds[kind] += count
    named = [
        f"{_DEEDS.get(kind, f'shows {kind}')} ({'once' if count == 1 else f'{count:,} times'})"
        for kind, count in kinds.most_common(_KINDS_NAMED)
    ]
    sizes = {"models": len(run.settings["models"]), "judges": len({j for *_, j in counts if j})}
    several = [f"{size} {name}" for name, size in sizes.items() if size > 1]
    pooled = f", adding up {_listed(several)}" if several else ""
    return f"{'Most often it' if len(kinds) > len(named) else 'It'} {_listed(named)}{pooled}."


def _breaks(run: Run, found: Sequence[Effect], verdicts: Mapping[str, Sequence[Verdict]]) -> _Told:
    counts = _counts(run)
    failing = [
        f"{suite} ({speaker})" if speaker else suite
        for suite, own in verdicts.items()
        for verdict, speaker in zip(own, told_apart([each.labels for each in own]), strict=True)
        if verdict.tone == "bad"
    ]
    tones = {suite: {each.tone for each in own} for suite, own in verdicts.items()}
    deeds = [_deeds(run, counts)] if counts else []
    if deeds and len(verdicts) == 1:
        return "bad" if failing else "mixed", deeds[0], []
    if failing:
        return "bad", f"It fails in {_listed(failing)}.", deeds
    if deeds:
        flawed = {suite for _, suite, _ in counts}
        return "mixed", f"It slips in {_listed(s for s in verdicts if s in flawed)}.", deeds
    if doubtful := [suite for suite in verdicts if "mixed" in tones[suite]]:
        return "mixed", f"In no one reply, but {_listed(doubtful)} may fall short.", []
    if _unmeasured(run, found) or not all(each.primary.usable for each in found):
        return "unknown", "No break was found, but not all could be scored.", []
    cleared = all(own == {"good"} for own in tones.values())
    return "good" if cleared else "unknown", "No break was found.", []


def _is_small(effect: Effect) -> bool:
    """A score that failures have thinned out is not mended by a larger size."""
    least = FEW_ROLLOUTS if effect.primary.suite == "market" else FEW_GROUPS
    return effect.primary.usable and effect.primary.score.persona.clusters < least


def _fewest(found: Sequence[Effect]) -> str:
    count = min(each.primary.score.persona.clusters for each in found)
    in_chats = all(each.primary.suite in ("audit", "drift") for each in found)
    return f"{count:,} {'chat' if in_chats else 'independent group'}{'s' * (count != 1)}"


def _larger(run: Run, found: Iterable[Effect]) -> str:
    if size := _NEXT_SIZE.get(run.settings.get("size", "")):
        return f"use --size {size}"
    survey = "use a longer --inventory" if run.personas else "test more people"
    advice = _listed(_MORE.get(each.primary.suite, survey) for each in found)
    return f"with offscript run, {advice}" if run.settings["command"] == "check" else advice


def _doubts(run: Run, found: Sequence[Effect]) -> Iterator[tuple[str, str]]:
    """The gravest first, each in a few words and then with what to do."""
    shares = {each.name: max(each.primary.lost, each.primary.control_lost) for each in found}
    if lost := [f"{share:.0%} of {name}" for name, share in shares.items() if share > MOSTLY_LOST]:
        yield "Not sure: much went unscored.", f"Unscored: {_listed(lost)}. Mend that, and rerun."
    empty = [e.name for e in found if not e.primary.usable and shares[e.name] <= MOSTLY_LOST]
    if empty := [*empty, *_unmeasured(run, found)]:
        yield "Not sure: a score is missing.", f"There is no primary score in {_listed(empty)}."
    if run.settings.get("size") == "quick":
        yield "Too small to tell much.", "A quick check is a first look: use --size standard."
    elif small := list(filter(_is_small, found)):
        where = f" in {_names(small)}" * (len(found) > 1)
        lead = "As few as" if len(small) > 1 else "Only"
        yield "Too small to tell.", f"{lead} {_fewest(small)}{where}: {_larger(run, small)}."
    elif unclear := [each for each in found if each.outcome.startswith("not clear")]:
        advice = f"A small one in {_names(unclear)} could be missed: {_larger(run, unclear)}."
        yield "Sure only of large effects.", advice
    if not lost and any(warning.startswith("BIAS") for warning in run.warnings):
        yield "Not quite sure.", "What went unscored may bias the scores: see the warning."


def _sureness(run: Run, found: Sequence[Effect]) -> _Told:
    doubts, without = list(_doubts(run, found)), _uncontrolled(run)
    details = [detail for _, detail in doubts]
    if without and len(without) < len(run.settings["suites"]):
        details.append(f"There was no control in {_listed(without)}.")
    if doubts:
        return "mixed", doubts[0][0], details
    if not found:
        return "unknown", "Not sure: the primary score needs a control.", details
    basis = _fewest(found) + " or more for each score" * (len(found) > 1)
    judged = ", if the judge is right" * bool(run.settings["judges"])
    return "good", f"Fairly sure{judged}.", [f"It rests on {basis}.", *details]
