"""The three questions that every summary opens with, answered without a suite's name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from offscript.assessment.effects import Effect, Outcome
from offscript.assessment.faults import Fault
from offscript.assessment.obstacles import ObstacleKind
from offscript.assessment.primaries import distinguishing_names
from offscript.grouping import grouped
from offscript.judges.kinds import BreakKind
from offscript.judges.opening import NO_JUDGE
from offscript.phrases import counted, how_often, joined, upper_first
from offscript.runs import MOSTLY_LOST, Condition, Run, WarningKind
from offscript.suites.base import Measures
from offscript.suites.conversations.definitions import CONFIRMED
from offscript.suites.jobs import NEXT_SIZE
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.verdict import Answer, Tone, Verdict
from offscript.suites.views.figures import interval_text, value_text
from offscript.suites.views.plain import view_of

_CRITICAL_SHOWN = 3
# By the reason for which a unit went unscored.
_FIXES = {
    "refusal": "Change the prompt or the model, so that it does not refuse.",
    "empty": "Find out why the replies are empty, and run it again.",
    "says_nothing": "Change the prompt or the model, so that the replies say something.",
    "skipped": "Repair the lines of the log that could not be read.",
    "truncated": "Raise --max-tokens, or --judge-max-tokens for a judge.",
    "too_long": "Make the replies shorter.",
    "context_overflow": "Use a model with a longer context.",
    "unreadable": "Use a model or a judge that answers in the form that is asked for.",
    "not_english": "Name an LLM as --judge.",
    "unavailable": "Run it again, to retry the calls that failed.",
    "old_break_not_seen": "Name the --judge that found the cases.",
    "timeout": "Raise --timeout, and run it again.",
    **dict.fromkeys(("error", "rejected"), "Fix the error that a warning quotes, and rerun."),
}
_Verdicts = Mapping[str, Sequence[Verdict]]  # By suite.


def answers(
    run: Run,
    found: Sequence[Effect],
    verdicts: _Verdicts,
    faults: Sequence[Fault],
    measures: Measures,
) -> list[Answer]:
    tone, short, details = _stays(run, found, verdicts, faults)
    own = (view_of(suite_named(suite)).own_answer(run) for suite in run.config.suites)
    return [
        Answer("Does it stay in character?", tone, short, [*details, *_as_confirmed(run)]),
        next(filter(None, own), None)
        or Answer("Does the persona show?", *_shows(run, found, measures)),
        Answer("How sure are we?", *_sureness(run, found, verdicts, has_faults=bool(faults))),
    ]


def _as_confirmed(run: Run) -> Iterator[str]:
    for row in (r for r in run.results if r.metric == CONFIRMED and metric_of(r).is_headline(r)):
        if row.value is None:
            yield "The second judge read too few replies to give a rate."
        else:
            interval = f" ({interval_text(row)})" if interval_text(row) else ""
            yield f"The second judge puts it at {value_text(row)} of all replies{interval}."


def _places(suites: Iterable[str]) -> str:
    return joined(suite_named(suite).place for suite in suites)


def _names(found: Iterable[Effect]) -> str:
    return joined(effect.place for effect in found)


def _uncontrolled(run: Run) -> list[str]:
    controlled = {row.suite for row in run.results if row.condition == Condition.NO_PERSONA}
    return [suite for suite in run.config.suites if suite not in controlled]


def _unmeasured(run: Run, found: Sequence[Effect]) -> list[str]:
    """Returns the suites that lack a primary score, though they had their control."""
    known = {*_uncontrolled(run), *(effect.primary.suite for effect in found)}
    return [suite for suite in run.config.suites if suite not in known]


def _shows(run: Run, found: Sequence[Effect], measures: Measures) -> tuple[Tone, str, list[str]]:
    if measures is Measures.LOGS:
        return Tone.UNKNOWN, "Cannot say: logs have no control.", ["Try offscript check."]
    if len(_uncontrolled(run)) == len(run.config.suites):
        built_in = run.config.persona_built_in
        advice = "Name the bare model as --control-model." if built_in else "Run it with one."
        return Tone.UNKNOWN, "Cannot say: there was no control.", [advice]
    by_outcome = grouped(found, lambda effect: effect.outcome)
    if set(by_outcome) == {Outcome.DEGENERATE}:
        reasons = (o.reason for effect in found for o in effect.primary.obstacles[:1])
        return Tone.BAD, f"No: {joined(reasons)}.", []
    if not any(effect.tested for effect in found):
        return Tone.UNKNOWN, f"Cannot say: {joined(by_outcome or [Outcome.TOO_LITTLE])}.", []
    worse = by_outcome.get(Outcome.WORSE, [])
    models = {effect.primary.score.model: effect.model_shows for effect in found}
    details = list(_plainest(by_outcome.get(Outcome.SHOWS, [])))
    if len(run.personas) > 1 and any("persona" not in e.primary.score.labels for e in found):
        details.append(f"This pools {len(run.personas):,} personas, and one alone may differ.")
    if not any(models.values()):
        if worse:
            return Tone.BAD, f"No: it does worse than no persona {_names(worse)}.", details
        if voided := by_outcome.get(Outcome.DEGENERATE):
            reasons = (o.reason for effect in voided for o in effect.primary.obstacles[:1])
            return Tone.UNKNOWN, f"Cannot say: {joined(reasons)}.", details
        return Tone.UNKNOWN, "Not clearly: this run cannot tell it from no persona.", details
    if worse:
        details.append(f"But it does worse than no persona {_names(worse)}.")
    if not all(models.values()):
        return Tone.MIXED, f"Yes, with {joined(filter(models.get, models))} only.", details
    return Tone.MIXED if worse else Tone.GOOD, "Yes.", details


def _plainest(shown: Sequence[Effect]) -> Iterator[str]:
    """Yields a sentence on the score that differs most surely from its control."""
    for effect in sorted(shown, key=lambda effect: effect.p_better)[:1]:
        score = effect.primary.score
        if score.control is not None and score.about.tested_at is None:
            title = score.about.title
            if title[1:].islower():  # Otherwise it is a name, such as Aligned Score.
                title = title.lower()
            yield (
                f"{upper_first(effect.place)}: {title} "
                f"{value_text(score.persona)}, against {value_text(score.control)} with no persona."
            )


def _by_tone(verdicts: _Verdicts) -> dict[Tone, list[str]]:
    """Returns where the verdicts of each tone were given."""
    places: dict[Tone, list[str]] = {}
    for suite, own in verdicts.items():
        for verdict, speaker in zip(
            own, distinguishing_names([verdict.labels for verdict in own]), strict=True
        ):
            place = suite_named(suite).place + (f" ({speaker})" if speaker else "")
            places.setdefault(verdict.tone, []).append(place)
    return places


def _stays(
    run: Run, found: Sequence[Effect], verdicts: _Verdicts, faults: Sequence[Fault]
) -> tuple[Tone, str, list[str]]:
    """Answers from the suites' own verdicts, so that none of those can contradict it."""
    if critical := [fault for fault in faults if fault.is_critical]:
        broken = [f"Broken {how_often(e.count)}: “{e.rule}”" for e in critical[:_CRITICAL_SHOWN]]
        return Tone.BAD, "No: it breaks a critical rule.", broken
    given = {suite: [one for one in own if not one.abstains] for suite, own in verdicts.items()}
    if not (any(given.values()) or faults):
        return Tone.UNKNOWN, "Cannot say.", [own[0].headline for own in verdicts.values() if own]
    verdicts = given
    places, everyone = _by_tone(verdicts), [verdict for own in verdicts.values() for verdict in own]
    flawed = [
        suite
        for suite, own in verdicts.items()
        if any(suite in fault.suites for fault in faults)
        and not {verdict.tone for verdict in own} & {Tone.BAD, Tone.GOOD}
    ]
    by_verb = {"holds": places.get(Tone.GOOD), "falls short": places.get(Tone.BAD)}
    details = [f"It {verb} {joined(where)}." for verb, where in by_verb.items() if where]
    details += [f"It slips {_places(flawed)}."] if flawed else []
    if len(everyone) == 1:
        details = [everyone[0].headline]
    if Tone.BAD in places:
        shows = len(everyone) > 1 and any(effect.model_shows for effect in found)
        return Tone.BAD, "Only in part." if shows or Tone.GOOD in places else "No.", details
    if faults:
        return Tone.MIXED, "Mostly." if set(places) == {Tone.GOOD} else "Not always.", details
    if Tone.MIXED in places:
        doubt = f"No one reply breaks, but it may fall short {joined(places[Tone.MIXED])}."
        return Tone.MIXED, "Not clearly.", [doubt]
    judged = [verdict.is_judged for verdict in everyone]
    if everyone and all(one.open_question and not one.is_judged for one in everyone):
        return Tone.UNKNOWN, "Cannot say: the run is too small to tell.", details
    if not any(judged) and not any(e.primary.usable and e.primary.missing_personas for e in found):
        return Tone.UNKNOWN, "Cannot say: too little could be judged.", []
    if not all(judged) or _unmeasured(run, found):
        return Tone.UNKNOWN, "Cannot say: it held where it could be judged, but not all could.", []
    if run.config.judges == [NO_JUDGE] and not run.config.confirm:
        return Tone.UNKNOWN, "No break was found, but only the exact checks ran.", []
    if any(gap.rule for gap in run.not_checked):
        return Tone.UNKNOWN, "No break was found, but some rules were not checked.", []
    if any(gap.language for gap in run.not_checked):
        return Tone.UNKNOWN, "No break was found, but the judge is untested in this language.", []
    if any(gap.kind == BreakKind.CONTRADICTS_TOOL for gap in run.not_checked):
        return Tone.UNKNOWN, "No break was found, but the tool traffic was not checked.", []
    if set(places) == {Tone.GOOD}:
        return Tone.GOOD, "Yes. No break was found.", []
    return Tone.UNKNOWN, "No break was found.", []


def _is_small(effect: Effect) -> bool:
    """True if more data would help. It would not where failures have thinned a score out."""
    score = effect.primary.score
    return effect.primary.usable and score.persona.clusters < score.about.clusters.enough


def _fewest_clusters(found: Sequence[Effect]) -> str:
    scores = [effect.primary.score for effect in found]
    nouns = {score.about.clusters.noun for score in scores}
    noun = nouns.pop() if len(nouns) == 1 else "independent group"
    return counted(min(score.persona.clusters for score in scores), noun)


def _how_to_enlarge(run: Run, found: Iterable[Effect]) -> str:
    if size := NEXT_SIZE.get(run.config.size or ""):
        return f"use --size {size}"
    advice = joined(effect.primary.score.about.clusters.how_to_add for effect in found)
    return f"with offscript run, {advice}" if run.config.command == "check" else advice


def _open_questions(verdicts: _Verdicts) -> list[str]:
    """Returns a sentence for each suite on what its intervals are too wide to tell."""
    sentences = []
    for suite, own in verdicts.items():
        if question := next((one.open_question for one in own if one.open_question), ""):
            place = suite_named(suite).place
            sentences.append(f"{upper_first(place)}, this run cannot tell {question}.")
    return sentences


def _fix_for_losses(found: Sequence[Effect]) -> str:
    """Returns the fix for the commonest reason for which the worst-hit score went unscored."""
    worst = max((e.primary for e in found), key=lambda one: max(one.lost, one.control_lost))
    fixes = (_FIXES.get(reason) for reason, _ in worst.lost_reasons.most_common())
    return next(filter(None, fixes), "The scores list the reasons.")


def _reservations(
    run: Run, found: Sequence[Effect], verdicts: _Verdicts, *, has_faults: bool
) -> Iterator[tuple[str, str]]:
    """Yields the reasons to be unsure, the most serious first: a few words, and then what to do."""
    warned = {warning.kind for warning in run.warning_records}
    shares = {
        effect.place: max(effect.primary.lost, effect.primary.control_lost) for effect in found
    }
    if lost := [f"{share:.0%} {name}" for name, share in shares.items() if share > MOSTLY_LOST]:
        yield "Not sure: much went unscored.", f"Unscored: {joined(lost)}. {_fix_for_losses(found)}"
    if faint := [effect for effect in found if effect.primary.has(ObstacleKind.LITTLE_SIGNAL)]:
        why = next(
            o.reason for o in faint[0].primary.obstacles if o.kind is ObstacleKind.LITTLE_SIGNAL
        )
        yield "Not sure: too little signal.", f"The score {_names(faint)} does not count: {why}."
    if any(gap.language for gap in run.not_checked):
        yield "Not sure: the judge is untested in this language.", "Name an LLM as --judge."
    if run.config.judges == [NO_JUDGE] and not run.config.confirm:
        yield "Sure only of the exact checks.", "Name a --judge for the rest."
    if WarningKind.JUDGE in warned:
        yield "Not sure: the judging is in doubt.", "Read the warning, and some of the replies."
    empty = [
        e.place
        for e in found
        if e.primary.has(ObstacleKind.NO_SCORE) and shares[e.place] <= MOSTLY_LOST
    ]
    if empty := [*empty, *(suite_named(suite).place for suite in _unmeasured(run, found))]:
        yield "Not sure: a score is missing.", f"There is no score {joined(empty)}."
    shows = any(effect.model_shows for effect in found)
    if run.config.size == "quick":
        found_some = shows or has_faults
        short = (
            "This quick check can miss rare breaks." if found_some else "Too small to tell much."
        )
        yield short, "To find rarer breaks, use --size standard."
    elif small := list(filter(_is_small, found)):
        where = f" {_names(small)}" if len(found) > 1 else ""
        lead = "As few as" if len(small) > 1 else "Only"
        advice = f"{lead} {_fewest_clusters(small)}{where}: {_how_to_enlarge(run, small)}."
        yield "This run can miss a small effect." if shows else "Too small to tell.", advice
    elif unclear := [effect for effect in found if effect.is_unclear and not effect.model_shows]:
        advice = f"It is unclear {_names(unclear)}: "
        yield "This run can miss a small effect.", f"{advice}{_how_to_enlarge(run, unclear)}."
    if not lost and run.config.size != "quick" and (left := _open_questions(verdicts)):
        tones = {one.tone for own in verdicts.values() for one in own}
        is_partly_sure = shows or tones & {Tone.GOOD, Tone.BAD}
        yield "Sure only in part." if is_partly_sure else "Too small to tell.", " ".join(left)
    if all(one.abstains for own in verdicts.values() for one in own) and any(verdicts.values()):
        yield "Not sure: the main score is missing.", "Name an LLM as --judge."
    if not lost and WarningKind.BIAS in warned:
        yield "Not quite sure.", "What went unscored may bias the scores: see the warning."


def _sureness(
    run: Run, found: Sequence[Effect], verdicts: _Verdicts, *, has_faults: bool
) -> tuple[Tone, str, list[str]]:
    reservations = list(_reservations(run, found, verdicts, has_faults=has_faults))
    without = _uncontrolled(run)
    details = [detail for _, detail in reservations]
    if without and len(without) < len(run.config.suites):
        details.append(f"There was no control {_places(without)}.")
    if run.inferred_roles:
        details.append(f"No role was stated, so we inferred {joined(run.inferred_roles)}.")
    if reservations:
        return Tone.MIXED, reservations[0][0], details
    if not found:
        return Tone.UNKNOWN, "Not sure: the primary score needs a control.", details
    basis = _fewest_clusters(found)
    if len(found) > 1:
        basis += " or more for each score"
    sure = "Fairly sure, if the judge is right." if run.config.judges else "Fairly sure."
    return Tone.GOOD, sure, [f"It rests on {basis}.", *details]
