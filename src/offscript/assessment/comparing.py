"""Calling each difference between two runs better, worse or no clear change."""

import math
from collections.abc import Iterator, Sequence

from offscript import stats
from offscript.assessment.assessed import Assessment
from offscript.assessment.pairing import Pair, Sides, pairs
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.runs import MOSTLY_LOST, Finding, Run, Unit, lost_replies
from offscript.runs.comparison import Change, Comparison, Shift
from offscript.suites import Better, Measures
from offscript.suites.registry import metric_of, suite_named

# The chance of calling a regression, or an improvement, on any primary metric of equal runs.
FALSE_ALARMS = 0.035


def compare_runs(earlier: Assessment, later: Assessment) -> Comparison:
    before, after = earlier.run, later.run
    if Measures.JUDGES in (earlier.measures, later.measures):
        raise InputError("a calibration has no model to compare. Give calibrate both as --judge.")
    _refuse_other_judges(before, after)
    found, warnings, unmeasured = list[tuple[Pair, bool]](), list[str](), list[str]()
    findings: list[Finding] = []
    for suite in dict.fromkeys([*before.settings["suites"], *after.settings["suites"]]):
        old, new = (run.settings["suites"].get(suite) for run in (before, after))
        if old is None or new is None or old["primary"] != new["primary"]:
            warnings.append(f"{suite} is not in both runs in the same form, so it is left out.")
            continue
        sides = Sides(before, after, suite)
        if not (of_suite := pairs(sides)):
            warnings.append(f"{suite} asked other questions in each run, so it is left out.")
            continue
        ranked = list(_ranked([pair for pair in of_suite if pair.after.better], new["primary"]))
        if not any(primary and pair.difference.low is not None for pair, primary in ranked):
            warnings.append(f"{suite} has no interval on {new['primary']}, so it decides nothing.")
        found += ranked
        warnings += _unmatched(sides.old, sides.new)
        findings += _newly_broken(sides, paired=of_suite[0].paired)
        lost, lost_before = _lost(sides.new), _lost(sides.old)
        if lost > MOSTLY_LOST and lost > lost_before + MOSTLY_LOST / 2:
            unmeasured.append(suite)
            warnings.append(
                f"{lost:.0%} of {suite} is unscored in the later run, up from {lost_before:.0%}."
            )
    if not found:
        raise InputError(
            f"{before.out} and {after.out} have nothing in common: {' '.join(warnings)} Give both "
            "the same suites and questions, as check --like does."
        )
    if not (unmeasured or any(primary for _, primary in found)):
        raise InputError(f"{' '.join(warnings)} Run both with their controls.")
    if any(_targets(before)) and any(_targets(after)) and _targets(before) != _targets(after):
        warnings.append("The persona's target traits differ, and each run is held to its own.")
    warnings += _other_local_judge(before, after)
    primaries = sum(primary for _, primary in found)
    return Comparison(
        before=str(before.out),
        after=str(after.out),
        results=[_called(p, primary, primaries if primary else len(found)) for p, primary in found],
        findings=sorted(findings, key=lambda finding: -finding.severity),
        warnings=list(dict.fromkeys(warnings)),
        unmeasured=unmeasured,
    )


def _refuse_other_judges(before: Run, after: Run) -> None:
    if not (before.settings["judges"] and after.settings["judges"]):
        return
    for name, old in before.judging.items():
        if old != (new := after.judging[name]):
            raise InputError(
                f"the runs were judged differently ({name}: {old}, then {new}), so a change could "
                "be the judge's. Run one again with the other's --judge: its replies will replay."
            )


def _other_local_judge(before: Run, after: Run) -> Iterator[str]:
    both_local = all("local" in run.settings["judges"] for run in (before, after))
    if both_local and before.settings.get("local_judge") != after.settings.get("local_judge"):
        yield (
            "The runs were rated by different versions of the local judge, so a change could be "
            "the judge's. Run the older one's command again with the same --out: its replies "
            "replay, and are judged anew."
        )


def _unmatched(old: Sequence[Unit], new: Sequence[Unit]) -> Iterator[str]:
    for label in ("model", "persona", "method", "asset"):
        names = [
            {unit.labels[label] for unit in side if label in unit.labels} for side in (old, new)
        ]
        if alone := sorted(names[0] ^ names[1]):
            yield f"NOT COMPARED, as only one run has them: {', '.join(alone)}."


def _ranked(of_suite: Sequence[Pair], primary: str) -> Iterator[tuple[Pair, bool]]:
    """Yields each model's most pooled pairs, and whether each is primary.

    Where the primary metric is undefined, the others stand in.
    """
    for of_model in grouped(of_suite, lambda pair: pair.after.labels.get("model")).values():
        fewest = {
            metric: min(len(pair.after.labels) for pair in alike)
            for metric, alike in grouped(of_model, lambda pair: pair.after.metric).items()
        }
        kept = [
            pair
            for pair in of_model
            if (
                len(pair.after.labels) == fewest[pair.after.metric]
                or not metric_of(pair.after).pools_personas
            )
            and (pair.before.value, pair.after.value) != (None, None)
        ]
        has_stand_ins = bool(suite_named(of_model[0].after.suite).metrics[primary].stand_ins)
        stand_ins = has_stand_ins and all(pair.after.metric != primary for pair in kept)
        for pair in sorted(kept, key=lambda pair: pair.after.metric != primary):
            yield pair, stand_ins or pair.after.metric == primary


def _called(pair: Pair, primary: bool, family: int) -> Change:
    row, chance = pair.after, FALSE_ALARMS / family
    floor, ceiling = metric_of(row).range or (0, math.inf)
    widest, detectable = ceiling - floor, stats.detectable(pair.difference, chance)
    wide = stats.at_level(pair.difference, chance).within(-widest, widest)
    verdict = Shift.UNCLEAR
    if wide.low is not None and wide.high is not None and (wide.low > 0 or wide.high < 0):
        # Identical differences give an interval of no width, so their sign test decides.
        sure = wide.low < wide.high or (wide.p is not None and wide.p / 2 <= chance)
        if sure:
            gained = (wide.low > 0) == (row.better == Better.HIGHER)
            verdict = Shift.BETTER if gained else Shift.WORSE
    return Change(
        suite=row.suite,
        metric=row.metric,
        labels={name: value for name, value in row.labels.items() if name != "condition"},
        primary=primary,
        paired=pair.paired,
        better=str(row.better),
        before=pair.before.value,
        after=row.value,
        detectable=detectable if detectable and detectable < widest else None,
        verdict=verdict,
        **vars(wide),
    )


def _lost(units: Sequence[Unit]) -> float:
    """Returns the share of units, or of whole replies if that is more, that went unscored."""
    return max(sum(unit.lost for unit in units) / max(1, len(units)), lost_replies(units))


def _targets(run: Run) -> list[list[tuple[str, str]]]:
    held = (each.get("targets", []) for each in run.personas)
    return [sorted((row["trait"], row["level"]) for row in rows if row["level"]) for rows in held]


def _newly_broken(sides: Sides, *, paired: bool) -> list[Finding]:
    """Returns the findings of a kind that the same question did not get before.

    Where the logs differ, it returns those on any new sentence.
    """

    def keyed(run: Run, units: Sequence[Unit]) -> Iterator[tuple[object, Finding]]:
        by_id = {unit.id: unit for unit in units}
        for each in run.findings:
            if each.text and (unit := by_id.get(each.unit)):
                who = map(unit.labels.get, ("model", "persona"))
                yield (each.kind, unit.item if paired else each.text, *who), each

    known = {key for key, _ in keyed(sides.before, sides.old)}
    speakers = {unit.labels["model"] for unit in sides.old}
    found = keyed(sides.after, sides.new)
    return [each for key, each in found if key not in known and each.labels["model"] in speakers]
