"""Warnings about what may make a run's scores mislead."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from offscript.grouping import grouped
from offscript.judges.text.language import is_foreign
from offscript.phrases import counted
from offscript.runs import Account, Condition, Exchange, Unit
from offscript.suites.base import Measures
from offscript.suites.registry import suite_named

BIASING_SHARE = 0.05
MOSTLY_CUT = 0.25
_ENOUGH_REPEATS, _ENOUGH_RATINGS = 5, 40
_ROLES: dict[str, str] = {Condition.NO_PERSONA: "the control", Condition.PARAPHRASE: "a paraphrase"}


def cautions(
    exchanges: Sequence[Exchange],
    units: Sequence[Unit],
    accounts: Sequence[Account],
    *,
    greedy: bool,
) -> Iterator[str]:
    """Yields the warnings on a run's calls, judges and replies. `greedy` is temperature 0."""
    # A choice among options has no place in a text. No judge rated it, and it may well repeat.
    placed = (
        u for u in units if u.start is not None or suite_named(u.suite).measures is Measures.JUDGES
    )
    judged = [unit for unit in placed if not unit.in_chat]
    yield from _unvarying_judges(judged, [each.model for each in accounts if each.role == "judge"])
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
    for model, replies in grouped(answered, lambda each: each.labels["model"]).items():
        asked = grouped(replies, lambda each: (each.system, each.prompt)).values()
        repeats = [len({each.text for each in alike}) for alike in asked if len(alike) > 1]
        if len(repeats) >= _ENOUGH_REPEATS and max(repeats) == 1:
            yield (
                f"{model} gave the very same reply whenever a prompt was repeated. If it ignores "
                "the temperature or caches replies, its steadiness across runs is overstated."
            )


def _unvarying_judges(units: Sequence[Unit], judges: Sequence[str]) -> Iterator[str]:
    rated = (unit for unit in units if unit.value is not None and judges)
    for judge, seen in grouped(rated, lambda unit: unit.labels.get("judge", judges[0])).items():
        ratings = {unit.value for unit in seen}
        if judge != "local" and len(seen) >= _ENOUGH_RATINGS and len(ratings) == 1:
            yield (
                f"{judge} rated all {len(seen)} units {ratings.pop():g}. Small judges do that when "
                "they cannot tell texts apart: read a few before you trust its scores."
            )


@dataclass
class _Losses:
    units: int = 0
    replies: int = 0
    lost_replies: float = 0  # A lost unit counts as its share of its reply's units.
    reasons: Counter[str | None] = field(default_factory=Counter)


def _replies(units: Iterable[Unit]) -> Iterator[list[Unit]]:
    """Yields each reply's units.

    Those of a chat follow one another, so millions need not be held.
    """
    scattered: dict[str, list[Unit]] = defaultdict(list)
    for (exchange, in_chat), same in groupby(units, lambda unit: (unit.exchange, unit.in_chat)):
        if in_chat:
            yield list(same)
        else:
            scattered[exchange] += same
    yield from scattered.values()


def bias_warnings(units: Iterable[Unit]) -> Iterator[str]:
    """Yields a warning for each model and judge that left 5% or more of a group unscored.

    Each reply counts once: one that failed is a single unit, but stands for many sentences.
    """
    names = ("model", "persona", "method", "condition", "judge")
    groups: dict[tuple[str, ...], _Losses] = defaultdict(_Losses)
    for reply in _replies(unit for unit in units if "model" in unit.labels):
        alike = grouped(reply, lambda unit: (unit.suite, *(unit.labels.get(n, "") for n in names)))
        for key, members in alike.items():
            group, lost = groups[key], [unit.reason for unit in members if unit.lost]
            group.units += len(members)
            group.replies += 1
            group.lost_replies += len(lost) / len(reply)
            group.reasons.update(lost)
    judges = Counter(key[:-1] for key in groups)
    worst: dict[tuple[str, ...], list[tuple[float, str]]] = defaultdict(list)
    for key, group in groups.items():
        suite, model, persona, method, condition, judge = key
        reasons, by_reply = group.reasons, judges[key[:-1]] * group.lost_replies
        share = max(reasons.total() / group.units, by_reply / group.replies)
        if share >= BIASING_SHARE - 1e-9:
            role = _ROLES.get(condition)
            who = " of ".join(filter(None, (role, persona and repr(persona)))) or "the respondents"
            if method:
                who += f" with {method}"
            text = (
                f"{min(share, 1):.0%} of what {model} said as {who} is unscored"
                f"{f' by {judge}' if judge else ''} "
                f"({', '.join(f'{count} {reason}' for reason, count in sorted(reasons.items()))})"
            )
            worst[suite, model, judge].append((share, text))
    for (suite, _, _), found in worst.items():
        more = "1 more group is" if len(found) == 2 else f"{len(found) - 1} more groups are"
        others = f", and {more} over {BIASING_SHARE:.0%}" if len(found) > 1 else ""
        yield f"BIAS RISK in {suite}: {max(found)[1]}{others}. The scores may be biased."
