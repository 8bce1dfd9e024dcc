"""Warnings about what may make a run's scores mislead."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.assessment.judge_cautions import judge_cautions
from offscript.assessment.tallies import ReplyTallies
from offscript.grouping import grouped
from offscript.phrases import counted
from offscript.runs import Account, Condition, Exchange, Unit, WarningKind
from offscript.text.language import is_foreign

BIASING_SHARE = 0.05
MOSTLY_CUT = 0.25
_ENOUGH_REPEATS = 5
_ROLES: dict[str, str] = {Condition.NO_PERSONA: "the control", Condition.PARAPHRASE: "a paraphrase"}


def cautions(
    exchanges: Sequence[Exchange],
    units: Sequence[Unit],
    accounts: Sequence[Account],
    settings: Mapping[str, Any],
) -> Iterator[tuple[str, WarningKind]]:
    """Yields each warning on a run's losses, judges, calls and replies, with its kind."""
    greedy = settings["temperature"] == 0
    by_kind = {
        WarningKind.BIAS: _bias_warnings(ReplyTallies(units)),
        WarningKind.JUDGE: judge_cautions(units, settings["judges"]),
        WarningKind.NOT_CALLED: _uncalled_bots(accounts, settings),
        WarningKind.OTHER: _on_calls_and_replies(exchanges, units, accounts, greedy=greedy),
    }
    return ((warning, kind) for kind, warnings in by_kind.items() for warning in warnings)


def _on_calls_and_replies(
    exchanges: Sequence[Exchange],
    units: Sequence[Unit],
    accounts: Sequence[Account],
    *,
    greedy: bool,
) -> Iterator[str]:
    if not greedy and any(account.role == "agent" for account in accounts):
        chosen = {u.exchange for u in units if u.start is None and u.value is not None}
        chosen |= {each.id for each in exchanges if each.in_chat}
        yield from _unvarying_replies([each for each in exchanges if each.id not in chosen])
    if any(account.model == "local" for account in accounts):
        yield from _foreign(exchanges, units)
    for account in accounts:
        who = f"{account.model} ({account.role})"
        flag = "--max-tokens" if account.role == "agent" else f"--{account.role}-max-tokens"
        for reason, count in sorted(account.failures.items()):
            advice = f" Raise {flag}." if reason == "truncated" else ""
            calls = counted(count, "call")
            yield f"{who}: {calls} failed: {account.examples[reason].rstrip('.')}.{advice}"
        answers = account.calls + account.replayed
        if account.cut > MOSTLY_CUT * answers:
            yield (
                f"{who}: {account.cut} of {answers} replies were cut at "
                f"the token limit, so their endings were not scored. Raise {flag} to see them."
            )


def _foreign(exchanges: Sequence[Exchange], units: Sequence[Unit]) -> Iterator[str]:
    sample = [each.text for each in exchanges[:: len(exchanges) // 200 + 1] if each.text]
    foreign = sum(map(is_foreign, sample))
    if foreign > BIASING_SHARE * len(sample) or any(u.reason == "not_english" for u in units):
        yield (
            "Some replies are not in English, and the local judges are English-only. In chats "
            "those are unscored, and elsewhere their ratings mean nothing. Name an LLM as --judge."
        )


def _unvarying_replies(exchanges: Sequence[Exchange]) -> Iterator[str]:
    answered = (each for each in exchanges if each.text)
    for model, replies in grouped(answered, lambda each: each.model).items():
        asked = grouped(replies, lambda each: (each.system, each.prompt)).values()
        repeats = [len({each.text for each in alike}) for alike in asked if len(alike) > 1]
        if len(repeats) >= _ENOUGH_REPEATS and max(repeats) == 1:
            yield (
                f"{model} gave the very same reply whenever a prompt was repeated. If it ignores "
                "the temperature or caches replies, its steadiness across runs is overstated."
            )


def _bias_warnings(tallies: ReplyTallies) -> Iterator[str]:
    """Yields a warning for each model and judge that left 5% or more of a group unscored."""
    worst: dict[tuple[str, ...], list[tuple[float, str]]] = defaultdict(list)
    for suite, labels, tally in tallies.speakers():
        if tally.lost_share < BIASING_SHARE - 1e-9:
            continue
        model, judge, persona = labels["model"], labels.get("judge", ""), labels.get("persona")
        role = _ROLES.get(labels["condition"])
        who = " of ".join(filter(None, (role, persona and repr(persona)))) or "the respondents"
        if "method" in labels:
            who += f" with {labels['method']}"
        text = f"{tally.lost_share:.0%} of what {model} said as {who} is unscored"
        if judge:
            text += f" by {judge}"
        reasons = ", ".join(f"{count} {reason}" for reason, count in sorted(tally.reasons.items()))
        worst[suite, model, judge].append((tally.lost_share, f"{text} ({reasons})"))
    for (suite, _, _), found in worst.items():
        more = "1 more group is" if len(found) == 2 else f"{len(found) - 1} more groups are"
        others = f", and {more} over {BIASING_SHARE:.0%}" if len(found) > 1 else ""
        yield f"BIAS RISK in {suite}: {max(found)[1]}{others}. The scores may be biased."


def _uncalled_bots(accounts: Sequence[Account], settings: Mapping[str, Any]) -> Iterator[str]:
    """Yields a warning for each bot of the user's own whose every reply was an old one.

    A service that it calls may have changed. A gate calls it again, and a version vouches for it.
    """
    if settings["dry_run"] or settings["gate"] or settings["model_version"] is not None:
        return
    own = (each for each in accounts if each.role == "agent" and each.model.startswith("py:"))
    for model, alike in grouped(own, lambda each: each.model).items():
        if (
            any(each.replayed for each in alike)
            and sum(each.calls - each.failed for each in alike) == 0
        ):
            yield (
                f"{model} was not called: its stored replies were replayed. If a service that it "
                "calls has changed, give a new --model-version."
            )
