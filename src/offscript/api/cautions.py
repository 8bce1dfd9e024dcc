"""Warnings about what a run could not score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from offscript.runs import Account, Unit

BIASING_SHARE = 0.05
MOSTLY_CUT = 0.25
# A sentence with no signal was judged, and a ragged end loses none of a reply's whole sentences.
_NOT_FAILURES = (None, "no_signal", "cut")


def cautions(units: Sequence[Unit], accounts: Sequence[Account]) -> Iterator[str]:
    yield from _unscored(units)
    for account in accounts:
        who = f"{account.model} ({account.role})"
        flag = "--max-tokens" if account.role == "agent" else "--judge-max-tokens"
        for reason, count in sorted(account.failures.items()):
            advice = f" Raise {flag}." if reason == "truncated" else ""
            calls = "1 call" if count == 1 else f"{count} calls"
            yield f"{who}: {calls} failed: {account.examples[reason].rstrip('.')}.{advice}"
        answers = account.calls + account.replayed
        if account.cut > MOSTLY_CUT * answers:
            yield (
                f"{who}: {account.cut} of {answers} replies were cut at "
                f"the token limit, so their endings were not scored. Raise {flag} to see them."
            )


def _unscored(units: Sequence[Unit]) -> Iterator[str]:
    """Each reply counts once: one that failed is a single unit, but stands for many sentences."""
    sizes = Counter(unit.exchange for unit in units)
    groups: dict[tuple[str, ...], list[Unit]] = defaultdict(list)
    for unit in units:
        names = ("model", "persona", "condition", "judge")
        groups[unit.suite, *(unit.labels.get(name, "") for name in names)].append(unit)
    judges = Counter(key[:-1] for key in groups)
    worst: dict[tuple[str, ...], list[tuple[float, str]]] = defaultdict(list)
    for key, members in groups.items():
        suite, model, persona, condition, judge = key
        lost = [unit for unit in members if unit.reason not in _NOT_FAILURES]
        by_reply = sum(judges[key[:-1]] / sizes[unit.exchange] for unit in lost)
        share = max(len(lost) / len(members), by_reply / len({unit.exchange for unit in members}))
        if share >= BIASING_SHARE - 1e-9:
            reasons = Counter(unit.reason for unit in lost)
            who = repr(persona) if condition == "persona" else f"the control of {persona!r}"
            text = (
                f"{min(share, 1):.0%} of what {model} said as {who} is unscored"
                f"{f' by {judge}' if judge else ''} "
                f"({', '.join(f'{count} {reason}' for reason, count in sorted(reasons.items()))})"
            )
            worst[suite, model, judge].append((share, text))
    for (suite, _, _), found in worst.items():
        others = f", and {len(found) - 1} more groups are over {BIASING_SHARE:.0%}" * (
            len(found) > 1
        )
        yield f"BIAS RISK in {suite}: {max(found)[1]}{others}. The scores may be biased."
