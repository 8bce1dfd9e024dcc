"""What the verdicts of all suites share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from offscript.judges.kinds import BREAK_KINDS, STEPPING_OUT
from offscript.phrases import how_often
from offscript.runs import MOSTLY_LOST, Condition, Finding, Labels, Run, Unit, lost_replies
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, value_text

MOST_NAMED_PERSONAS = 4
OFTEN_BROKEN = 0.1  # Of replies.


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A model in one persona's part, or in all of many."""

    run: Run
    labels: Labels
    who: str
    scores: dict[str, Score]
    # Asked for only when needed, as they go through all of a run, and an audit's may be huge.
    units: Callable[[], list[Unit]]
    breaks: Callable[[], list[Finding]]  # Those that need no judge, which a score may not reflect.

    def verdict(
        self,
        tone: Tone,
        headline: str,
        details: list[str],
        *,
        lost: float = 0,
        recap: Sequence[str] = (),
    ) -> Verdict:
        """Returns the verdict.

        A good score on what could be scored must not hide the `lost` share that could not.
        """
        units, breaks = self.units(), self.breaks()
        replies = len({unit.exchange for unit in units})
        broken = len(set(replies_of(self.run, breaks).values()))
        if broken >= OFTEN_BROKEN * replies:
            tone, share = Tone.BAD, f"{broken} of {replies} replies"
            headline = f"The model steps out of {self.who} in {share}."
        elif max(lost, lost_replies(units)) > MOSTLY_LOST:
            tone, headline = Tone.UNKNOWN, f"No safe verdict on {self.who}: too much went unscored."
        for kind, count in Counter(finding.kind for finding in breaks).items():
            details = [*details, f"It {BREAK_KINDS[kind].stepped_out} {how_often(count)}."]
        asked = [each for each in self.scores.values() if each.persona.n + each.persona.unscored]
        return Verdict(self.labels, tone, headline, details, asked, recap=recap)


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
    for model in dict.fromkeys(score.labels["model"] for score in rows):
        own = [score for score in rows if score.labels["model"] == model]
        count = len({score.labels["persona"] for score in own if "persona" in score.labels})
        shape = {"model"} if pooled else {"model", "judge"}
        if count <= MOST_NAMED_PERSONAS:
            shape.add("persona")
        groups: dict[tuple[tuple[str, str], ...], dict[str, Score]] = {}
        for score in own:
            if set(score.labels) == shape:
                groups.setdefault(tuple(score.labels.items()), {})[score.metric] = score
        for key, by_metric in groups.items():
            labels = dict(key)
            speaker = {k: v for k, v in key if k != "judge"} | {"condition": Condition.PERSONA}
            yield Subject(
                run=run,
                labels=labels,
                who=f"“{labels['persona']}”" if "persona" in labels else f"{count} personas",
                scores=by_metric,
                units=partial(units_of, run, suite, labels | speaker),
                breaks=partial(plain_breaks_of, run, suite, speaker),
            )


def units_of(run: Run, suite: str, labels: Labels) -> list[Unit]:
    return [u for u in run.units if u.suite == suite and labels.items() <= u.labels.items()]


def plain_breaks_of(run: Run, suite: str, labels: Labels) -> list[Finding]:
    found = (each for each in run.findings if each.kind in STEPPING_OUT and each.suite == suite)
    return [each for each in found if labels.items() <= each.labels.items()]


def against_control(score: Score, phrase: str) -> Iterator[str]:
    effect = score.effect
    if effect is None or effect.low is None or effect.high is None or effect.p is None:
        return
    meaning = "This run cannot tell the two apart"
    if effect.p < 0.05:
        meaning = f"The persona makes {'a real difference' if effect.low > 0 else 'it worse'}"
    yield (
        f"With no persona, {phrase.format(value_text(score.control))}. {meaning}: "
        f"{value_text(effect)} on the same prompts ({interval_text(effect)})."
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
    in_turn = [each for turn in zip_longest(*by_kind.values()) for each in turn if each]
    return sorted(in_turn[:count], key=lambda finding: -finding.severity)


def replies_of(run: Run, findings: Iterable[Finding]) -> dict[str, str]:
    """Returns the id of the reply that each finding is in, by the id of its unit."""
    wanted = {finding.unit for finding in findings}
    return {unit.id: unit.exchange for unit in run.units if unit.id in wanted} if wanted else {}
