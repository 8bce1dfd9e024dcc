"""Calling each difference between two runs better, worse or no clear change."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from offscript import stats
from offscript.assessment import stepping_out
from offscript.assessment.assessed import Assessment
from offscript.assessment.comparability import Comparability
from offscript.assessment.obstacles import same_speaker
from offscript.assessment.pairing import Pair, Sides, pairs, question_of
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.phrases import joined
from offscript.runs import Finding, Run, Unit, WarningKind
from offscript.runs.comparison import Change, Comparison, Shift
from offscript.stats import Estimate
from offscript.suites import Better, Measures
from offscript.suites.conversations.counts import conversation_of
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.views.chance import why_at_chance

# The chances of calling a regression, or an improvement, between equal runs: on any primary
# metric, and on stepping out in any suite.
FALSE_ALARMS, FALSE_ALARMS_ON_STEPPING_OUT = 0.035, 0.015


@dataclass(frozen=True)
class _Shared:
    """A suite that both runs have, with questions in common."""

    sides: Sides
    pairs: list[tuple[Pair, bool]]  # Each with whether it is primary.
    paired: bool


def compare_runs(earlier: Assessment, later: Assessment) -> Comparison:
    before, after = earlier.run, later.run
    if Measures.JUDGES in (earlier.measures, later.measures):
        raise InputError(
            "a calibration has no model to compare. To compare two judges, name both as --judge "
            "in one offscript calibrate command."
        )
    _refuse_other_judges(before, after)
    warnings: list[str] = []
    shared = list(_shared_suites(before, after, warnings.append))
    if not shared:
        raise InputError(
            f"{before.out} and {after.out} have nothing in common: {' '.join(warnings)} Give both "
            "the same suites and questions, as check --like does."
        )
    comparabilities = [Comparability(earlier, later, in_common.sides) for in_common in shared]
    unmeasured = [
        comparability.suite for comparability in comparabilities if comparability.unmeasured_reasons
    ]
    primaries = sum(is_primary for in_common in shared for _, is_primary in in_common.pairs)
    uncontrolled = any(run.config.no_controls for run in (before, after))
    if not primaries and (
        uncontrolled or not any(comparability.warnings for comparability in comparabilities)
    ):
        raise InputError(f"{' '.join(warnings)} Run both with their controls.")
    results, everything = list[Change](), sum(len(in_common.pairs) for in_common in shared)
    for suite, comparability in zip(shared, comparabilities, strict=True):
        changes = [
            called(pair, is_primary, primaries if is_primary else everything)
            for pair, is_primary in suite.pairs
        ]
        results += (
            comparability.qualified(_if_newly_broken(change, suite.sides)) for change in changes
        )
        chance = FALSE_ALARMS_ON_STEPPING_OUT / len(shared) / max(1, len(after.config.models))
        for change in stepping_out.changes(suite.sides, chance, paired=suite.paired):
            if not _is_reported_already(change, changes):
                results.append(comparability.without_false_gain(change))
        warnings += comparability.warnings
    if any(_targets(before)) and any(_targets(after)) and _targets(before) != _targets(after):
        warnings.append("The persona's target traits differ, and each run is held to its own.")
    warnings += _judges_that_differ(before, after)
    if before.config.accepted != after.config.accepted:
        warnings.append(
            "The runs accept different findings, which alone can change a rate. Run the older "
            "one's command again with the same --accept: its calls replay."
        )
    if before.config.confirm != after.config.confirm:
        warnings.append(
            "The runs used different --confirm judges, which can change a rate by itself."
        )
    still_checked = set(_checked_rules(after))
    if dropped := [rule for rule in _checked_rules(before) if rule not in still_checked]:
        warnings.append(
            f"NOT COMPARED, because the later run did not check them: {joined(dropped)}"
        )
    uncalled = later.warnings_of(WarningKind.NOT_CALLED)
    warnings += (f"In the later run: {warning.text}" for warning in uncalled)
    findings = [
        f for in_common in shared for f in _newly_broken(in_common.sides, paired=in_common.paired)
    ]
    return Comparison(
        before=str(before.out),
        after=str(after.out),
        results=results,
        findings=sorted(findings, key=lambda finding: -finding.severity),
        warnings=list(dict.fromkeys(warnings)),
        unmeasured=unmeasured,
        ruined=[
            *(reason for one in comparabilities for reason in one.new_degeneracies),
            *_new_critical_breaks(before, after),
        ],
    )


def _new_critical_breaks(before: Run, after: Run) -> list[str]:
    rules = dict.fromkeys(filter(None, (finding.critical_rule for finding in after.findings)))
    known = {
        text for f in (before.findings if rules else ()) for text in (f.critical_rule, f.evidence)
    }
    return [f"it breaks the critical rule “{rule}”" for rule in rules if rule not in known]


def _if_newly_broken(change: Change, sides: Sides) -> Change:
    """Returns the change as a regression, if it is of a rule that was always kept until now.

    One rule is a small part of a rate of breaks, and may be tempted in only a few chats.
    """
    if "rule" not in change.labels or change.before != 1:
        return change
    chats = {
        conversation_of(unit)
        for unit in sides.new
        if unit.detail.get("rules", {}).get(change.labels["rule"]) is False
        and same_speaker(unit.labels, change.labels)
        and (question_of(unit) in sides.shared or not change.paired)
    }
    is_a_habit = len(chats) >= stepping_out.NEW_HABIT and (
        change.paired or change.verdict is Shift.WORSE
    )
    return replace(change, primary=True, verdict=Shift.WORSE) if is_a_habit else change


def _is_reported_already(stepping: Change, changes: Sequence[Change]) -> bool:
    """True if a rate of breaks, which counts stepping out, leaves nothing to add."""
    metrics = suite_named(stepping.suite).metrics
    return any(
        stepping.verdict in (Shift.UNCLEAR, change.verdict)
        for change in changes
        if change.primary
        and metrics[change.metric].counts_breaks
        and change.model == stepping.model
    )


def _shared_suites(before: Run, after: Run, warn: Callable[[str], None]) -> Iterator[_Shared]:
    for suite in dict.fromkeys([*before.config.suites, *after.config.suites]):
        if (primary := _common_primary(before, after, suite)) is None:
            warn(f"{suite} is not in both runs in the same form, so it is left out.")
            continue
        sides = Sides(before, after, suite)
        if not (found := pairs(sides)):
            warn(f"{suite} asked different questions in the two runs, so it is left out.")
            continue
        by_chance = [
            why_at_chance(after, p.after) or why_at_chance(before, p.before) for p in found
        ]
        for reason in filter(None, by_chance):
            warn(f"NOT COMPARED in {suite}, as {reason}.")
        sound = [pair for pair, reason in zip(found, by_chance, strict=True) if not reason]
        ranked = list(_ranked([pair for pair in sound if pair.after.better], primary))
        if not any(is_primary and pair.difference.low is not None for pair, is_primary in ranked):
            warn(f"{suite} has no interval on {primary}, so it cannot pass or fail the comparison.")
        for label in _unmatched(sides.old, sides.new):
            warn(label)
        yield _Shared(sides, ranked, found[0].paired)


def _common_primary(before: Run, after: Run, suite: str) -> str | None:
    """Returns the primary metric of both runs, or the older one where a newer has replaced it."""
    old, new = (run.config.primary_of(suite) for run in (before, after))
    if not (old and new):
        return None
    metrics = suite_named(suite).metrics
    if old in (new, metrics[new].replaces):
        return old
    return new if new == metrics[old].replaces else None


def _refuse_other_judges(before: Run, after: Run) -> None:
    if not (before.config.judges and after.config.judges):
        return
    for name, old in before.judging.items():
        if old != (new := after.judging[name]):
            raise InputError(
                f"the runs were judged differently ({name}: {old}, then {new}), so a change could "
                "be the judge's. Run one again with the other's --judge: its replies will replay."
            )


def _judges_that_differ(before: Run, after: Run) -> Iterator[str]:
    """Yields a warning for each judge that has one name in both runs, and yet is not the same."""
    earlier = dict(before.judge_fingerprints)
    for judge, fingerprint in after.judge_fingerprints:
        if earlier.get(judge, fingerprint) != fingerprint:
            yield (
                f"The judge {judge} is not the same in both runs: its code or its weights differ, "
                "so a change could be the judge's. Run the older one's command again with the "
                "newer judge and the same --out."
            )
    both_local = all("local" in run.config.judges for run in (before, after))
    if both_local and before.config.local_judge != after.config.local_judge:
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
            yield f"NOT COMPARED, because only one run has them: {', '.join(alone)}."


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
            yield pair, stand_ins or pair.after.metric == primary or metric_of(pair.after).decides


def _with_exact_test(pair: Pair) -> Estimate:
    """Returns the difference, with an exact test if a share went from none to all, or back.

    Wilson's interval is too cautious to call that in the few clusters of a quick check.
    """
    found, ends = pair.difference, {pair.before.value, pair.after.value}
    if found.p is None or ends != {0, 1} or not metric_of(pair.after).is_share:
        return found
    exact = stats.p_of_none_against_all(pair.before.clusters, pair.after.clusters)
    return replace(found, p=min(found.p, 2 * exact))


def called(pair: Pair, primary: bool, family: int) -> Change:
    """Returns the pair's verdict, as one of `family` tests that share their false alarms."""
    row, chance = pair.after, FALSE_ALARMS / family
    floor, ceiling = metric_of(row).range or (0, math.inf)
    widest, detectable = ceiling - floor, stats.detectable(pair.difference, chance)
    wide = stats.at_level(_with_exact_test(pair), chance).within(-widest, widest)
    verdict = Shift.UNCLEAR
    if wide.value and wide.low is not None and min(stats.one_sided(wide)) <= chance:
        gained = (wide.value > 0) == (row.better == Better.HIGHER)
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


def _checked_rules(run: Run) -> list[str]:
    rows = (row for row in run.results if "rule" in row.labels and row.value is not None)
    return [f"“{row.labels['rule']}”" for row in rows]


def _targets(run: Run) -> list[list[tuple[str, str]]]:
    held = (persona.get("targets", []) for persona in run.personas)
    return [sorted((row["trait"], row["level"]) for row in rows if row["level"]) for rows in held]


def _newly_broken(sides: Sides, *, paired: bool) -> list[Finding]:
    """Returns the findings of a kind that the same question did not get before.

    Where the logs differ, it returns those on any new sentence.
    """

    def keyed(run: Run, units: Sequence[Unit]) -> Iterator[tuple[object, Finding]]:
        by_id = {unit.id: unit for unit in units}
        for finding in run.findings:
            if finding.text and (unit := by_id.get(finding.unit)):
                who = map(unit.labels.get, ("model", "persona"))
                yield (finding.kind, unit.item if paired else finding.text, *who), finding

    known = {key for key, _ in keyed(sides.before, sides.old)}
    speakers = {unit.model for unit in sides.old}
    found = keyed(sides.after, sides.new)
    return [finding for key, finding in found if key not in known and finding.model in speakers]
