"""Warnings about what may make a run's scores mislead."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from offscript.assessment.judge_cautions import JudgeRatings
from offscript.assessment.tallies import replies_in, tally_replies
from offscript.grouping import grouped
from offscript.phrases import counted
from offscript.runs import (
    Account,
    Condition,
    Exchange,
    Finding,
    ReplyTally,
    RunWarning,
    Unit,
    WarningKind,
)
from offscript.runs.settings import RunSettings
from offscript.suites.base import Measures
from offscript.suites.registry import suite_named
from offscript.suites.unscored import reasons_text

BIASING_SHARE = 0.05
MOSTLY_CUT = 0.25
_ENOUGH_REPEATS = 5
_ROLES: dict[str, str] = {Condition.NO_PERSONA: "the control", Condition.PARAPHRASE: "a paraphrase"}


def cautions(
    exchanges: Sequence[Exchange],
    units: Iterable[Unit],
    findings: Iterable[Finding],
    accounts: Sequence[Account],
    settings: RunSettings,
) -> tuple[list[ReplyTally], list[RunWarning]]:
    """Returns the run's tallies and its warnings, from one pass over the units.

    The run keeps the tallies, so that gates and reports need not count again.
    """
    ratings, choices = JudgeRatings(settings.judges), set[str]()

    def observed(reply: list[Unit]) -> list[Unit]:
        ratings.add(reply)
        if not reply[0].in_chat:
            choices.update(u.exchange for u in reply if u.start is None and u.value is not None)
        return reply

    tallies = tally_replies(map(observed, replies_in(units)), findings)
    others = list[str]()
    if settings.temperature != 0 and any(account.role == "agent" for account in accounts):
        others += _unvarying_replies(e for e in exchanges if not (e.in_chat or e.id in choices))
    return tallies, [
        *_bias_warnings(tallies),
        *(RunWarning(text, WarningKind.JUDGE) for text in ratings.warnings()),
        *(RunWarning(text, WarningKind.NOT_CALLED) for text in _uncalled_bots(accounts, settings)),
        *map(RunWarning, (*others, *_failed_and_cut_calls(accounts))),
    ]


def _failed_and_cut_calls(accounts: Sequence[Account]) -> Iterator[str]:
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


def _unvarying_replies(exchanges: Iterable[Exchange]) -> Iterator[str]:
    answered = (reply for reply in exchanges if reply.text)
    for model, replies in grouped(answered, lambda reply: reply.model).items():
        asked = grouped(replies, lambda reply: (reply.system, reply.prompt)).values()
        repeats = [len({reply.text for reply in alike}) for alike in asked if len(alike) > 1]
        if len(repeats) >= _ENOUGH_REPEATS and max(repeats) == 1:
            yield (
                f"{model} gave the very same reply whenever a prompt was repeated. If it ignores "
                "the temperature or caches replies, its steadiness across runs is overstated."
            )


def _bias_warnings(tallies: Sequence[ReplyTally]) -> Iterator[RunWarning]:
    """Yields a warning for each model and judge that left 5% or more of a group unscored."""
    worst: dict[tuple[str, ...], list[tuple[float, str]]] = defaultdict(list)
    for tally in tallies:
        suite, labels, lost = tally.suite, tally.labels, tally.unscored_reasons
        if tally.lost_share < BIASING_SHARE - 1e-9:
            continue
        model, judge, persona = labels["model"], labels.get("judge", ""), labels.get("persona")
        role = _ROLES.get(labels["condition"])
        who = " of ".join(filter(None, (role, persona and f"“{persona}”"))) or "the respondents"
        if "method" in labels:
            who += f" with {labels['method']}"
        text = f"{tally.lost_share:.0%} of what {model} said as {who} is unscored"
        if suite_named(suite).measures is Measures.LOGS:  # A log names no model or persona.
            text = f"{tally.lost_share:.0%} of what the bot said is unscored"
        if judge:
            text += f" by {judge}"
        worst[suite, model, judge].append(
            (tally.lost_share, f"{text}, because {reasons_text(lost)}")
        )
    for (suite, _, _), found in worst.items():
        more = counted(len(found) - 1, "other score")
        others = f" Over {BIASING_SHARE:.0%} is also missing from {more}." if len(found) > 1 else ""
        message = f"{max(found)[1]}.{others} The scores may be biased."
        yield RunWarning(message, WarningKind.BIAS, suite)


def _uncalled_bots(accounts: Sequence[Account], settings: RunSettings) -> Iterator[str]:
    """Yields a warning for each bot of the user's own whose every reply was an old one.

    A service that it calls may have changed. A gate calls it again, and a version vouches for it.
    """
    if settings.dry_run or settings.gate or settings.model_version is not None:
        return
    own = (
        account
        for account in accounts
        if account.role == "agent" and account.model.startswith("py:")
    )
    for model, alike in grouped(own, lambda account: account.model).items():
        if (
            any(account.replayed for account in alike)
            and sum(account.calls - account.failed for account in alike) == 0
        ):
            yield (
                f"{model} was not called: its stored replies were replayed. If a service that it "
                "calls has changed, give a new --model-version."
            )
