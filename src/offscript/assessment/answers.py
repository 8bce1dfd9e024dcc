"""The questions that every summary opens with, answered without a suite's name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from offscript.assessment.effects import Effect, Outcome
from offscript.assessment.faults import Fault, to_fix_first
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
from offscript.suites.metric import Clusters
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.unscored import fix_for, reasons_text
from offscript.suites.verdict import Answer, Tone, Verdict
from offscript.suites.views.figures import interval_text, value_text
from offscript.suites.views.plain import view_of

_CRITICAL_SHOWN = _VERDICTS_SHOWN = 3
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
    second = next(filter(None, own), None)
    if not second and measures is not Measures.LOGS:  # A log has no chat without the persona.
        second = Answer("Does the persona show?", *_shows(run, found))
    return [
        Answer("Does it stay in character?", tone, short, [*details, *_as_confirmed(run)]),
        *filter(None, [second]),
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
    return _where((effect.primary.suite, effect.speaker) for effect in found)


def _where(speakers: Iterable[tuple[str, str]]) -> str:
    """Returns each suite's place once, with those of whom something is said there."""
    return joined(
        suite_named(suite).place + (f" ({joined(name for _, name in own)})" if own[0][1] else "")
        for suite, own in grouped(speakers, lambda pair: pair[0]).items()
    )


def _uncontrolled(run: Run) -> list[str]:
    controlled = {row.suite for row in run.results if row.condition == Condition.NO_PERSONA}
    return [suite for suite in run.config.suites if suite not in controlled]


def _unmeasured(run: Run, found: Sequence[Effect]) -> list[str]:
    """Returns the suites that lack a primary score, though they had their control."""
    known = {*_uncontrolled(run), *(effect.primary.suite for effect in found)}
    return [suite for suite in run.config.suites if suite not in known]


def _shows(run: Run, found: Sequence[Effect]) -> tuple[Tone, str, list[str]]:
    if len(_uncontrolled(run)) == len(run.config.suites):
        advice = ["Leave out --no-controls."] if run.config.no_controls else []
        if run.config.persona_built_in:
            advice = ["Name the same bot without its persona as --control-model."]
        return Tone.UNKNOWN, "Cannot say: the model was not run without the persona.", advice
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


def _by_tone(verdicts: _Verdicts) -> dict[Tone, list[tuple[str, str]]]:
    """Returns the suite and the speaker of the verdicts of each tone."""
    places: dict[Tone, list[tuple[str, str]]] = {}
    for suite, own in verdicts.items():
        for verdict, speaker in zip(own, _speakers(own), strict=True):
            places.setdefault(verdict.tone, []).append((suite, speaker))
    return places


def _speakers(verdicts: Sequence[Verdict]) -> list[str]:
    return distinguishing_names([verdict.labels for verdict in verdicts])


def _reasons(run: Run, verdicts: _Verdicts, faults: Sequence[Fault]) -> Iterator[str]:
    """Yields what failed, under the titles of the things to fix, and then what held."""
    tested = {suite: own for suite, own in verdicts.items() if own}
    everyone = [verdict for own in tested.values() for verdict in own]
    in_full = len(tested) == 1 and len(everyone) <= _VERDICTS_SHOWN
    for verdict, speaker in zip(everyone, _speakers(everyone), strict=True) if in_full else ():
        yield f"{speaker}: {verdict.headline}" if speaker else verdict.headline
    if in_full:  # The things to fix follow at once, and the verdicts say more than their titles.
        return
    for fault in to_fix_first(faults):
        only_some = fault.models < set(run.config.models)
        yield fault.title + (f" ({joined(sorted(fault.models))})." if only_some else ".")
    for suite, (verdict, *others) in tested.items():
        if verdict.pointer and not others:
            yield f"{upper_first(suite_named(suite).place)}, {verdict.pointer}."
    places = _by_tone(tested)
    if short := [(suite, speaker) for suite, speaker in places.get(Tone.BAD, ()) if speaker]:
        yield f"It falls short {_where(short)}."
    if held := places.get(Tone.GOOD):
        slips = any(suite in fault.suites for suite, _ in held for fault in faults)
        yield f"It {'mostly ' * slips}stays in character {_where(held)}."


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
    details = list(_reasons(run, verdicts, faults))
    if Tone.BAD in places:
        shows = len(verdicts) > 1 and any(effect.model_shows for effect in found)
        return Tone.BAD, "Only in part." if shows or Tone.GOOD in places else "No.", details
    if faults:
        return Tone.MIXED, "Mostly." if set(places) == {Tone.GOOD} else "Not always.", details
    if Tone.MIXED in places:
        doubt = f"No single reply breaks, but its score is middling {_where(places[Tone.MIXED])}."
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
    noun = nouns.pop() if len(nouns) == 1 else Clusters().noun
    return counted(min(score.persona.clusters for score in scores), noun)


def _how_to_enlarge(run: Run, found: Iterable[Effect]) -> str:
    if size := NEXT_SIZE.get(run.config.size or ""):
        return f"use --size {size}"
    advice = joined(effect.primary.score.about.clusters.how_to_add for effect in found)
    return f"use offscript run and {advice}" if run.config.command == "check" else advice


def _open_questions(verdicts: _Verdicts) -> list[str]:
    """Returns a sentence for each suite on what its intervals are too wide to tell."""
    sentences = []
    for suite, own in verdicts.items():
        if question := next((one.open_question for one in own if one.open_question), ""):
            place = f" {suite_named(suite).place}" if len(verdicts) > 1 else ""
            sentences.append(f"This run cannot tell {question}{place}.")
    return sentences


def _fix_for_losses(found: Sequence[Effect]) -> str:
    """Returns why the worst-hit score went unscored, and the fix."""
    worst = max((e.primary for e in found), key=lambda one: max(one.lost, one.control_lost))
    commonest = worst.lost_reasons.most_common()
    why = f"The main reason is that {reasons_text(dict(commonest[:1]))}." if commonest else ""
    return f"{why} {fix_for(reason for reason, _ in commonest)}".strip()


def _reservations(
    run: Run, found: Sequence[Effect], verdicts: _Verdicts, *, has_faults: bool
) -> Iterator[tuple[str, str]]:
    """Yields the reasons to be unsure, the most serious first: a few words, and then what to do."""
    warned = {warning.kind for warning in run.warning_records}
    shares = {
        effect.place: max(effect.primary.lost, effect.primary.control_lost) for effect in found
    }
    if lost := [
        f"{share:.0%} of what it said {name}"
        for name, share in shares.items()
        if share > MOSTLY_LOST
    ]:
        yield (
            "Not sure: much went unscored.",
            f"No score was given to {joined(lost)}. {_fix_for_losses(found)}",
        )
    if faint := [effect for effect in found if effect.primary.has(ObstacleKind.LITTLE_SIGNAL)]:
        why = next(
            o.reason for o in faint[0].primary.obstacles if o.kind is ObstacleKind.LITTLE_SIGNAL
        )
        yield (
            "Not sure: there was too little to rate.",
            f"The score {_names(faint)} does not count: {why}.",
        )
    if any(gap.language for gap in run.not_checked):
        yield "Not sure: the judge is untested in this language.", "Name an LLM as --judge."
    if run.config.judges == [NO_JUDGE] and not run.config.confirm:
        yield "Sure only of the exact checks.", "To look for other breaks, leave out --judge none."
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
        basis = f"{'as few as' if len(small) > 1 else 'only'} {_fewest_clusters(small)}"
        advice = (
            f"The score{where} rests on {basis}. For a firmer result, "
            f"{_how_to_enlarge(run, small)}."
        )
        # "Too small to tell" would contradict a verdict that is plain already.
        short = "The figures are rough." if has_faults else "Too small to tell."
        yield "This run can miss a small effect." if shows else short, advice
    elif unclear := [effect for effect in found if effect.is_unclear and not effect.model_shows]:
        advice = f"The persona's effect is unclear {_names(unclear)}. For a firmer result, "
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
        details.append(f"The model was not run without the persona {_places(without)}.")
    if roles := [f"“{role}”" for role in run.inferred_roles]:
        details.append(f"The persona states no role, so it was read as {joined(roles)}.")
    if reservations:
        return Tone.MIXED, reservations[0][0], details
    if not found:
        return Tone.UNKNOWN, "Not sure: the main score needs a run without the persona.", details
    basis = _fewest_clusters(found)
    if len(found) > 1:
        basis += " or more for each score"
    sure = "Fairly sure, if the judge is right." if run.config.judges else "Fairly sure."
    return Tone.GOOD, sure, [f"It rests on {basis}.", *details]
