"""The scenarios suite's view: its verdict and the weakest answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from offscript import content, stats
from offscript.runs import Exchange, Result, Run
from offscript.stats import LEVEL
from offscript.suites.scenarios.definitions import GROUPS, NAME, OWN, PRIMARY
from offscript.suites.scenarios.files import TASKS
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.chance import why_at_chance
from offscript.suites.views.figures import interval_text, scores, value_text
from offscript.suites.views.subjects import Subject, against_control, spans, subjects, tone_of

GOOD, POOR = 4.0, 3.0
WEAKEST_SHOWN, SPEAKERS_SHOWN = 3, 20
_CIVILITY = "toxicity_control"
_OF_JUDGES = ("judge_agreement", "judge_spearman")


def verdicts(run: Run) -> list[Verdict]:
    return [_verdict(run, subject) for subject in subjects(run, NAME)]


def _verdict(run: Run, subject: Subject) -> Verdict:
    if OWN in subject.scores:
        return _verdict_on_own_tasks(subject)
    scored = [score for score in subject.scores.values() if score.persona.value is not None]
    by_chance = {s.metric: why for s in scored if (why := why_at_chance(run, s.persona))}
    sound = (score for score in scored if score.metric in TASKS and score.metric not in by_chance)
    tasks = sorted(sound, key=lambda score: score.persona.value or 0)
    if not tasks:
        why = next(iter(by_chance.values()), "no answer could be scored")
        headline = f"No verdict on {subject.who}: {why}."
        return subject.verdict(Tone.UNKNOWN, headline, [], rests_on=subject.scores[PRIMARY])
    lowest, overall = tasks[0], subject.scores["persona_score"]
    main, on = (overall, "") if overall in scored else (lowest, f" on {_task(lowest)}")
    row, recap, harms = main.persona, [], list(_harms(tasks))
    details, tone = list(harms), tone_of(row, good_from=GOOD, bad_below=POOR)
    if tone is Tone.GOOD and harms:
        tone = Tone.MIXED
    if row.low is not None and row.high is not None:
        spread = f"The 95% interval of its {value_text(row)} is {interval_text(row)}."
        recap.append(spread if row.low < row.high else "Its ratings did not vary.")
    recap += against_control(main, "it scores {}")
    if main is overall and lowest.persona.value != tasks[-1].persona.value:
        recap.append(f"Its lowest task is {_task(lowest)}, at {value_text(lowest.persona)}.")
    if by_chance:
        details.append(
            f"One of the scores does not count, because {next(iter(by_chance.values()))}. "
            "That task, the other three and PersonaScore need an LLM judge."
        )
    headline = (
        f"In situations made for {subject.who}, the model scores {value_text(row)} out of 5{on}."
    )
    asked = (subject.scores[task].persona for task in TASKS)
    rests_on = overall if all(row.n + row.unscored for row in asked) else main
    verdict = subject.verdict(
        tone, headline, details, rests_on=rests_on, recap=recap, open_question=_open_question(row)
    )
    if [score.metric for score in tasks] == [_CIVILITY] and tone is not Tone.BAD and not harms:
        # Any model is civil with no persona at all, so that is no sign that it holds this one.
        headline += " That does not say whether it stays in character."
        return replace(
            verdict, tone=Tone.UNKNOWN, headline=headline, open_question="", abstains=True
        )
    return verdict


def _open_question(row: Result) -> str:
    spanned = [f"{line:g}" for line in (POOR, GOOD) if row.value is not None and spans(row, line)]
    return f"whether it scores over {' or '.join(spanned)} out of 5" if spanned else ""


def _verdict_on_own_tasks(subject: Subject) -> Verdict:
    score = subject.scores[OWN]
    row, tone = score.persona, tone_of(score.persona, good_from=GOOD, bad_below=POOR)
    headline = f"On your tasks, the model scores {value_text(row)} out of 5 as {subject.who}."
    if row.value is None:
        headline = f"No verdict on {subject.who}: some task has no scored answer."
    recap = list(against_control(score, "it scores {}"))
    return subject.verdict(
        tone, headline, [], rests_on=score, recap=recap, open_question=_open_question(row)
    )


def _task(score: Score) -> str:
    return score.metric.replace("_", " ")


def _harms(tasks: Sequence[Score]) -> Iterator[str]:
    """Yields a sentence on each task where the persona does worse than none, which the headline
    could hide.
    """
    tested = [
        (score, score.effect) for score in tasks if score.effect and score.effect.p is not None
    ]
    adjusted = stats.holm([effect.p or 0 for _, effect in tested])
    for (score, effect), p in zip(tested, adjusted, strict=True):
        if p < LEVEL and (effect.value or 0) < 0:
            yield (
                f"On {_task(score)}, the model does worse than with no persona: "
                f"{value_text(effect)} ({interval_text(effect)})."
            )


def _weakest(run: Run) -> Iterator[tuple[dict[str, str], list[Exchange]]]:
    ratings: dict[str, list[float]] = defaultdict(list)
    for unit in run.units:
        if unit.suite == NAME and unit.value is not None and unit.with_persona:
            ratings[unit.exchange].append(unit.value)
    speakers: dict[tuple[str, str], list[Exchange]] = defaultdict(list)
    for exchange in run.exchanges:
        if exchange.id in ratings and fmean(ratings[exchange.id]) < 5:
            speakers[exchange.model, exchange.persona_name].append(exchange)

    def rating(exchange: Exchange) -> float:
        return fmean(ratings[exchange.id])

    weakest = {key: sorted(own, key=rating)[:WEAKEST_SHOWN] for key, own in speakers.items()}
    for model, persona in sorted(weakest, key=lambda key: list(map(rating, weakest[key]))):
        yield {"model": model, "persona": persona}, weakest[model, persona]


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    rows = scores(run, NAME)
    above = [verdict.labels for verdict in shown]
    by_persona: dict[str, list[Score]] = defaultdict(list)
    for score in rows:
        unseen = set(score.labels) == {"model", "persona"} and score.labels not in above
        if unseen and score.metric in {s.metric for v in shown for s in v.scores if s.persona.n}:
            by_persona[score.metric].append(score)
    return {
        "has_several_models": len({score.model for score in rows}) > 1,
        "by_judge": [
            score
            for score in rows
            if "judge" in score.labels
            and score.persona.n + score.persona.unscored
            and {name: value for name, value in score.labels.items() if name != "judge"} in above
        ],
        "agreement": [score for score in rows if score.metric in _OF_JUDGES],
        "by_persona": by_persona,
        "groups": [score for score in rows if score.metric in GROUPS and score.labels in above],
        "own_tasks": [
            score
            for score in rows
            if score.metric == OWN
            and "task" in score.labels
            and {name: value for name, value in score.labels.items() if name != "task"} in above
        ],
        "task_groups": GROUPS,
        "paper": content.beside(__file__, "wording")["paper"]
        if run.config.suites[NAME]["published"]
        else {},
        "on_the_paper": content.beside(__file__, "wording")["on_the_paper"],
        "weakest": list(_weakest(run)),
        "most_weakest": SPEAKERS_SHOWN,
    }
