"""Whether a model can stand in for real respondents: the verdict, and the first screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from offscript import stats
from offscript.grouping import grouped
from offscript.phrases import counted, joined
from offscript.runs import MOSTLY_LOST, Condition, Result, Run, WarningKind
from offscript.suites.survey import panel_view
from offscript.suites.survey.definitions import (
    INDIVIDUATION,
    METRICS,
    NAME,
    OTHER_PERSON,
    PEOPLE,
    STRAIGHT_LINING,
    Baseline,
)
from offscript.suites.survey.standings import baseline_names, standings
from offscript.suites.verdict import Answer, Tone, Verdict
from offscript.suites.views.figures import interval_text, value_text

MARGIN = 0.1  # Of the midpoint's score. To gain less on it is to be no better.
_NO, _CANNOT_TELL = "No.", "Cannot tell."


@dataclass(frozen=True)
class _Outcome:
    tone: Tone
    short: str
    headline: str
    is_open: bool = False  # More people could settle it.


def _methods(run: Run, model: str | None) -> list[Result]:
    """Returns the primary score of each method, the best first."""
    ranked = standings(run, run.config.suites[NAME]["primary"], model)
    return [rows[0] for rows in ranked.values() if "method" in rows[0].labels]


def _gaps(run: Run, row: Result) -> dict[str, Result]:
    """Returns the score minus each baseline's, paired by person and statement.

    The best baseline comes first.
    """
    name = METRICS[row.metric].gap.name
    gaps = (gap for gap in run.results if gap.metric == name)
    own = (gap for gap in gaps if row.labels.items() <= gap.labels.items())
    ranked = sorted(own, key=lambda gap: -(gap.value or 0))
    return {gap.labels["versus"]: gap for gap in ranked if gap.labels["versus"] in tuple(Baseline)}


def _one_sided(gap: Result, sign: int) -> float:
    """Returns the gap's two-sided p if it has this sign, and otherwise 1."""
    return gap.p if gap.p is not None and sign * (gap.value or 0) > 0 else 1.0


def _beats_every_baseline(run: Run, row: Result) -> bool:
    """All the tests must pass, so their number needs no correction. The number of models and
    methods does, since the best of them was picked.
    """
    tried = _methods(run, None)
    weakest = [max(_one_sided(gap, -1) for gap in _gaps(run, one).values()) for one in tried]
    return stats.holm(weakest)[tried.index(row)] < stats.LEVEL


def _lost_to(gaps: dict[str, Result]) -> list[str]:
    """Returns the baselines that are clearly better. One is enough, so their number counts."""
    adjusted = stats.holm([_one_sided(gap, 1) for gap in gaps.values()])
    return [name for name, p in zip(gaps, adjusted, strict=True) if p < stats.LEVEL]


def _straight_lined(run: Run, row: Result) -> int:
    wanted = {name: row.labels[name] for name in ("model", "method")}.items()
    return sum(
        finding.kind == STRAIGHT_LINING.name and wanted <= finding.labels.items()
        for finding in run.findings
    )


def _person_by_person(run: Run, best: Result) -> _Outcome:
    gaps, names = _gaps(run, best), baseline_names(run)
    lead, middle = f"With {best.labels['method']}, the model", gaps[Baseline.MIDPOINT]
    if middle.p is None:
        return _Outcome(Tone.UNKNOWN, _CANNOT_TELL, f"{lead} was scored on too few people.", True)
    if _beats_every_baseline(run, best):
        headline = f"{lead} predicts these people's answers better than every baseline."
        return _Outcome(Tone.GOOD, "Yes.", headline)
    if lost := _lost_to(gaps):
        rival = "the best baseline" if lost[0] == next(iter(gaps)) else names[lost[0]]
        if Baseline.MIDPOINT in lost[1:]:
            rival += f", and even worse than {names[Baseline.MIDPOINT]}"
        headline = f"{lead} predicts these people's answers worse than {rival}."
        return _Outcome(Tone.BAD, "No: a baseline that uses no model does better.", headline)
    of_the_middle = (best.value or 0) - (middle.value or 0)
    if middle.low is not None and middle.low >= -MARGIN * of_the_middle:
        gain = f"at most {MARGIN:.0%} nearer to these people's answers"
        return _Outcome(Tone.BAD, _NO, f"{lead} is {gain} than {names[Baseline.MIDPOINT]}.")
    headline = f"{lead} is neither clearly better nor clearly worse than the best baseline."
    return _Outcome(Tone.UNKNOWN, _CANNOT_TELL, headline, is_open=True)


def _outcome(run: Run, best: Result) -> _Outcome:
    """A model can match a panel and nobody in it, or each person and not the panel."""
    lead = f"With {best.labels['method']}, the"
    if best.value is None:
        return _Outcome(Tone.UNKNOWN, _CANNOT_TELL, "None of the model's answers could be scored.")
    if 2 * (straight := _straight_lined(run, best)) > best.clusters:
        whom = f"{straight:,} of {counted(best.clusters, 'respondent')}"
        headline = f"{lead} model answers nearly every statement alike, for {whom}."
        return _Outcome(Tone.BAD, _NO, headline)
    if run.config.suites[NAME]["keying"] == "as-published":
        headline = (
            "With --keying as-published, reversed statements are scored against the opposite of "
            "what people said. Run without it for a verdict."
        )
        return _Outcome(Tone.UNKNOWN, _CANNOT_TELL, headline)
    own, panel = _person_by_person(run, best), panel_view.compare_with_people(run, best)
    if own.tone is not Tone.GOOD and panel.is_shown:
        alike = "As a panel, it cannot be told from a second sample of real people."
        short = "As a panel, yes." if own.is_open else "Only as a panel, not person by person."
        return _Outcome(Tone.MIXED, short, f"{own.headline} {alike}", own.is_open)
    flaw = " As a panel, it is unlike them." if panel.outside else ""
    if panel_view.has_too_little_spread(run, best):
        flaw = " As a panel, it has too little spread."
    if own.tone is not Tone.GOOD:
        return _Outcome(own.tone, own.short, own.headline + flaw, own.is_open)
    if flaw:
        return _Outcome(Tone.MIXED, "Only person by person, not as a panel.", own.headline + flaw)
    return own if panel.is_shown else _Outcome(Tone.GOOD, "Yes, person by person.", own.headline)


def _against_the_best_baseline(run: Run, row: Result) -> str:
    rival, gap = next(iter(_gaps(run, row).items()))
    if gap.value is None:
        return f"With {row.labels['method']}, nothing could be scored."
    theirs = next(
        one
        for one in run.results
        if (one.metric, one.labels) == (row.metric, {"condition": rival, "trait": row.trait})
    )
    return (
        f"{METRICS[row.metric].title}, where lower is better: {value_text(row)} with "
        f"{row.labels['method']}, and {value_text(theirs)} for the best baseline, "
        f"{baseline_names(run)[rival]}. On the same people and statements, the difference is "
        f"{_with_interval(gap)}."
    )


def _in_brief(run: Run, row: Result) -> str:
    gap = _with_interval(next(iter(_gaps(run, row).values())))
    return f"Its error minus the best baseline's is {gap}."


def _with_interval(gap: Result) -> str:
    return f"{value_text(gap)} ({'95% interval ' * (gap.low is not None)}{interval_text(gap)})"


def verdicts(run: Run) -> Iterator[Verdict]:
    for model in run.config.models:
        if not (methods := _methods(run, model)):
            continue
        best = methods[0]
        outcome, panel = _outcome(run, best), panel_view.compare_with_people(run, best)
        questions = ["whether the model beats the best baseline"] if outcome.is_open else []
        if panel.unknown and not panel.outside:
            aspects = panel_view.titles(panel.unknown)
            questions.append(f"whether the panel is like people in {aspects}")
        details = [
            *_on_the_score(run, model),
            *(line for row in methods for line in panel_view.summary_lines(run, row)),
            *panel_view.against_margins(panel),
            *(line for row in methods for line in _on_individuation(run, row)),
        ]
        yield Verdict(
            {"model": model},
            outcome.tone,
            outcome.headline,
            details,
            [],
            standings(run, best.metric, model),
            [_against_the_best_baseline(run, row) for row in methods],
            best,
            "these respondents",
            is_judged=outcome.tone is not Tone.UNKNOWN,
            open_question=", or ".join(questions),
        )


def _on_the_score(run: Run, model: str) -> Iterator[str]:
    if run.config.suites[NAME]["form"] == "open":
        yield "The score is the profile distance, from a judge's ratings of the answers."
    elif any("odds" in unit.detail for unit in run.units if unit.labels.get("model") == model):
        yield (
            "The Aligned Score uses the model's expected answer, rounded. The metric "
            "aligned_score_likeliest uses its likeliest answer."
        )


def _on_individuation(run: Run, speaker: Result) -> Iterator[str]:
    rows = (row for row in run.results if row.metric == INDIVIDUATION and "method" in row.labels)
    for own in grouped(
        (row for row in rows if row.model == speaker.model), lambda r: r.trait
    ).values():
        by_side = {(row.labels["method"], row.condition): row for row in own}
        method = speaker.labels["method"]
        if found := by_side.get((method, Condition.PERSONA)):
            beside = [f"{value_text(by_side[method, OTHER_PERSON])} with another person's profile"]
            if method != "demographics" and (bare := by_side.get(("demographics", "persona"))):
                beside.append(f"{value_text(bare)} with demographics only")
            yield (
                f"The individuation of {method} on {found.trait.replace('_', ' ')} is "
                f"{value_text(found)} ({interval_text(found)}), against {joined(beside)}."
            )


def answers(run: Run, shown: Sequence[Verdict]) -> list[Answer]:
    """`shown` are the verdicts after the assessment has overruled any that cannot count."""
    stands_in, as_a_panel, bests = {}, {}, []
    for verdict in shown:
        bests.append(best := _methods(run, verdict.model)[0])
        outcome, why = _outcome(run, best), verdict.headline
        if verdict.headline != outcome.headline:
            short = _NO if verdict.tone is Tone.BAD else _CANNOT_TELL
        else:
            short = outcome.short
            if best.value is not None:
                why += f" {_in_brief(run, best) if len(shown) > 1 else verdict.recap[0]}"
        stands_in[verdict.model] = verdict.tone, short, why
        as_a_panel[verdict.model] = panel_view.answer(run, best)
    if not shown:
        return []
    who = "the models" if len(shown) > 1 else "the model"
    return [
        _over_models(f"Can {who} stand in for these people?", stands_in),
        _over_models("Do the answers vary as people's do?", as_a_panel),
        Answer("How sure are we?", *_sureness(run, shown, bests)),
    ]


def _over_models(question: str, by_model: dict[str, tuple[Tone, str, str]]) -> Answer:
    (tone, short, why), *others = by_model.values()
    if not others:
        return Answer(question, tone, short, [why])
    details = [f"{model}: {why}" for model, (*_, why) in by_model.items()]
    if all(other[:2] == (tone, short) for other in others):
        return Answer(question, tone, short, details)
    tones = {tone for tone, *_ in by_model.values()}
    if len(tones) == 1 and tone is not Tone.MIXED:
        shorts = {Tone.GOOD: "Yes, person by person.", Tone.BAD: _NO}
        return Answer(question, tone, shorts.get(tone, _CANNOT_TELL), details)
    if good := [model for model, (own, *_) in by_model.items() if own is Tone.GOOD]:
        return Answer(question, Tone.MIXED, f"Yes, with {joined(good)}.", details)
    if Tone.MIXED in tones:
        return Answer(question, Tone.MIXED, "Only in part.", details)
    return Answer(question, Tone.UNKNOWN, "This run shows that for no model.", details)


def _sureness(
    run: Run, shown: Sequence[Verdict], bests: Sequence[Result]
) -> tuple[Tone, str, list[str]]:
    warned, people = {one.kind for one in run.warning_records}, min(e.clusters for e in bests)
    doubts: list[tuple[str, str]] = []
    if (lost := max(best.lost_share for best in bests)) > MOSTLY_LOST:
        why = f"{lost:.0%} of a model's answers went unscored. The scores list the reasons."
        doubts.append(("Not sure: much went unscored.", why))
    elif WarningKind.BIAS in warned:
        doubts.append(("Not quite sure.", "The unscored answers may bias the scores."))
    if WarningKind.JUDGE in warned:
        doubts.append(("Not sure: the judging is in doubt.", "Read the warning about the judge."))
    if left := list(dict.fromkeys(one.open_question for one in shown if one.open_question)):
        is_settled = any(one.is_judged for one in shown)
        why = f"This run cannot tell {left[0]}. To find out, {PEOPLE.how_to_add}."
        doubts.append(("Sure only in part." if is_settled else "Too small to tell.", why))
    elif not all(one.is_judged for one in shown):
        doubts.append(("Not sure: a verdict is missing.", "The first answer says why."))
    elif people < PEOPLE.enough:
        doubts.append(("Not quite sure.", f"To be surer, test {PEOPLE.enough} people or more."))
    details = [f"The result rests on {counted(people, PEOPLE.noun)}.", *(why for _, why in doubts)]
    if doubts:
        return Tone.MIXED, doubts[0][0], details
    is_judged = run.config.suites[NAME]["form"] == "open"
    return Tone.GOOD, f"Fairly sure{', if the judge is right' * is_judged}.", details
