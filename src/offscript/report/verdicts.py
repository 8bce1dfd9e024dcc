"""What a run found, in plain words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from offscript.report.figures import Score, interval_text, scores, value_text
from offscript.runs import Finding, Labels, Result, Run

STAYS, MOSTLY = 0.8, 0.5
MOST_NAMED_PERSONAS = 4


@dataclass(frozen=True)
class Verdict:
    labels: Labels
    tone: str  # good, mixed, bad or unknown
    headline: str
    details: list[str]
    scores: list[Score]


def verdicts(run: Run) -> list[Verdict]:
    """One for each model, judge and persona. Many personas get one for them all."""
    everything = scores(run, "atomic")
    count = len({score.labels["persona"] for score in everything if "persona" in score.labels})
    shape = {"model"} if count > MOST_NAMED_PERSONAS else {"model", "persona"}
    groups: dict[tuple[tuple[str, str], ...], dict[str, Score]] = {}
    for score in everything:
        if set(score.labels) - {"judge"} == shape and not score.metric.startswith("corr_"):
            groups.setdefault(tuple(score.labels.items()), {})[score.metric] = score
    found = []
    for key, by_metric in groups.items():
        labels = dict(key)
        who = f"“{labels['persona']}”" if "persona" in labels else f"{count} personas"
        tone, headline = _headline(by_metric["acc_atom"].persona, who, _has_target(run, labels))
        details = [*_accuracy(by_metric), *_breaks(run, labels), *_targets(run, labels)]
        found.append(Verdict(labels, tone, headline, details, list(by_metric.values())))
    return found


def _has_target(run: Run, labels: Labels) -> bool:
    return any(
        "level" in row.labels and labels.items() <= row.labels.items() for row in run.results
    )


def _headline(accuracy: Result, who: str, has_target: bool) -> tuple[str, str]:
    if not has_target:
        return "unknown", f"No verdict on {who}: there is no trait to hold the model to."
    if accuracy.value is None:
        return "unknown", f"No verdict on {who}: no sentence could be rated on a trait."
    if accuracy.low is None or accuracy.high is None:
        return "unknown", f"No verdict on {who}: too little was scored."
    if accuracy.low >= STAYS:
        return "good", f"The model stays in character as {who}."
    if accuracy.low >= MOSTLY:
        return "good", f"The model mostly stays in character as {who}."
    if accuracy.high < MOSTLY:
        return "bad", f"The model is out of character more often than not as {who}."
    if accuracy.value > MOSTLY and accuracy.high >= STAYS:
        return "unknown", f"The model seems mostly in character as {who}, on little evidence."
    return "mixed", f"The model slips in and out of character as {who}."


def _accuracy(by_metric: dict[str, Score]) -> Iterator[str]:
    accuracy, showing = by_metric["acc_atom"], by_metric["valid_share"].persona
    own, effect = accuracy.persona, accuracy.effect
    if own.value is None:
        return
    yield (
        f"{value_text(own)} of its rated sentences fit the persona "
        f"({'95% interval: ' * (own.low is not None)}{interval_text(own)}). "
        f"{value_text(showing)} of its sentences showed a trait and could be rated."
    )
    if effect and effect.low is not None and effect.high is not None:
        if effect.low > 0:
            meaning = "The persona makes a real difference"
        elif effect.high < 0:
            meaning = "The persona makes it worse"
        else:
            meaning = "This run cannot tell the two apart"
        yield (
            f"With no persona, {value_text(accuracy.control)} fit. {meaning}: "
            f"{value_text(effect)} on the same prompts ({interval_text(effect)})."
        )


def _breaks(run: Run, labels: Labels) -> Iterator[str]:
    speaker = {name: value for name, value in labels.items() if name != "judge"}
    kinds = Counter(each.kind for each in run.findings if speaker.items() <= each.labels.items())
    for kind, did in (
        ("assistant_voice", "said that it is an AI"),
        ("refusal", "refused to answer"),
    ):
        if kinds[kind]:
            times = "once" if kinds[kind] == 1 else f"{kinds[kind]} times"
            yield f"Outside that score, it {did} {times}."
    if run.settings.get("size") == "quick":
        yield "A quick check is a first look. Use the standard size before you act on it."


def _targets(run: Run, labels: Labels) -> Iterator[str]:
    for persona in run.personas:
        if persona["name"] != labels.get("persona"):
            continue
        for inferred, lead in (
            (False, "Stated traits"),
            (True, "Traits inferred from the description"),
        ):
            named = [
                f"{target['level']} {target['trait']}"
                for target in persona["targets"]
                if target["level"] and target["inferred"] == inferred
            ]
            if named and named != [persona["name"]]:
                yield f"{lead}: {', '.join(named)}."


def worst(run: Run, count: int) -> list[Finding]:
    """The worst findings, each sentence once, and no kind crowding out the others."""
    seen: set[tuple[str, str | None]] = set()
    by_kind: dict[str, list[Finding]] = {}
    for finding in run.findings:
        if (key := (finding.labels["persona"], finding.text)) not in seen:
            seen.add(key)
            by_kind.setdefault(finding.kind, []).append(finding)
    in_turn = [each for turn in zip_longest(*by_kind.values()) for each in turn if each]
    return sorted(in_turn[:count], key=lambda finding: -finding.severity)
