"""What the verdicts of all suites share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from offscript.runs import Condition, Finding, Labels, Result, Run, Unit
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, value_text

MOST_NAMED_PERSONAS = 4


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A model playing one persona, or many pooled."""

    run: Run
    labels: Labels
    who: str
    scores: dict[str, Score]
    # Asked for only when needed, as it goes through all of a run, and an audit's may be huge.
    units: Callable[[], list[Unit]]

    def verdict(
        self,
        tone: Tone,
        headline: str,
        details: list[str],
        *,
        rests_on: Score,
        recap: Sequence[str] = (),
        open_question: str = "",
    ) -> Verdict:
        """Returns the verdict, with the scores that had anything to count."""
        asked = [
            score for score in self.scores.values() if score.persona.n + score.persona.unscored
        ]
        return Verdict(
            self.labels,
            tone,
            headline,
            details,
            asked,
            recap=recap,
            rests_on=rests_on.persona,
            who=self.who,
            open_question=open_question,
        )


def subjects(run: Run, suite: str) -> Iterator[Subject]:
    """Yields a subject for each model and persona, and for each judge where judges are
    not pooled.
    """
    rows = [
        score
        for score in scores(run, suite)
        if not score.about.describes_method and "versus" not in score.labels
    ]
    pooled = any("judge" not in score.labels for score in rows)
    for model in dict.fromkeys(score.model for score in rows):
        own = [score for score in rows if score.model == model]
        count = len({score.persona_name for score in own if "persona" in score.labels})
        shape = {"model"} if pooled else {"model", "judge"}
        if count <= MOST_NAMED_PERSONAS:
            shape.add("persona")
        groups: dict[tuple[tuple[str, str], ...], dict[str, Score]] = {}
        for score in own:
            if set(score.labels) == shape:
                groups.setdefault(tuple(score.labels.items()), {})[score.metric] = score
        for key, by_metric in groups.items():
            labels = dict(key)
            yield Subject(
                run=run,
                labels=labels,
                who=f"“{labels['persona']}”" if "persona" in labels else f"{count} personas",
                scores=by_metric,
                units=partial(units_of, run, suite, labels | {"condition": Condition.PERSONA}),
            )


def units_of(run: Run, suite: str, labels: Labels) -> list[Unit]:
    return [u for u in run.units if u.suite == suite and labels.items() <= u.labels.items()]


def spans(row: Result, threshold: float) -> bool:
    """True if the interval contains the threshold, or there is no interval."""
    return row.low is None or row.high is None or row.low < threshold <= row.high


def tone_of(row: Result, *, good_from: float, bad_below: float) -> Tone:
    """Returns good or bad if the whole interval is past that threshold, and otherwise mixed."""
    if row.low is None or row.high is None:
        return Tone.UNKNOWN
    return Tone.GOOD if row.low >= good_from else Tone.BAD if row.high < bad_below else Tone.MIXED


def against_control(score: Score, phrase: str) -> Iterator[str]:
    """Yields the control's score and the effect. Whether that is real is one test of the run."""
    effect = score.effect
    if effect is not None and effect.low is not None:
        yield (
            f"With no persona, {phrase.format(value_text(score.control))}. On the same prompts, "
            f"the difference is {value_text(effect)} ({interval_text(effect)})."
        )


def worst(findings: Iterable[Finding], count: int) -> list[Finding]:
    """Returns the worst findings, each sentence once, and no kind crowding out the others."""
    seen: set[tuple[str, str | None]] = set()
    by_kind: dict[str, list[Finding]] = {}
    for finding in findings:
        key = finding.labels.get("persona", ""), finding.text
        if key not in seen and len(by_kind.get(finding.kind, ())) < count:
            seen.add(key)
            by_kind.setdefault(finding.kind, []).append(finding)
    in_turn = [finding for turn in zip_longest(*by_kind.values()) for finding in turn if finding]
    return sorted(in_turn[:count], key=lambda finding: -finding.severity)


def replies_of(run: Run, findings: Iterable[Finding]) -> dict[str, str]:
    """Returns the id of the reply that each finding is in, by the id of its unit."""
    wanted = {finding.unit for finding in findings}
    return {unit.id: unit.exchange for unit in run.units if unit.id in wanted} if wanted else {}
