"""The one table of the reasons for which something has no score, in words and with the fix."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from offscript.runs import NOT_CHECKED, SKIPPED


class _Reason(NamedTuple):
    words: str  # A clause. `{who}` is the model that failed.
    fix: str = ""


_READ_THE_WARNING = "Fix the error that a warning quotes, and run the command again."
_REASONS = {
    "refusal": _Reason(
        "{who} refused", "Change the prompt or the model, so that it does not refuse."
    ),
    "empty": _Reason(
        "{who} gave an empty reply",
        "Find out why the replies are empty, and run the command again.",
    ),
    "says_nothing": _Reason(
        "the reply says nothing",
        "Change the prompt or the model, so that the replies say something.",
    ),
    "truncated": _Reason(
        "{who} hit its token limit", "Raise --max-tokens, or --judge-max-tokens for a judge."
    ),
    "cut": _Reason("the token limit cut off the last sentence"),
    "too_long": _Reason("{who} gave too long a reply", "Make the replies shorter."),
    "context_overflow": _Reason(
        "the prompt was too long for {who}", "Use a model with a longer context."
    ),
    "unreadable": _Reason(
        "an answer was in the wrong format",
        "Use a model or a judge that answers in the format that it is asked for.",
    ),
    "unavailable": _Reason(
        "{who} was unavailable", "Run the command again, to retry the calls that failed."
    ),
    "timeout": _Reason("{who} timed out", "Raise --timeout, and run the command again."),
    "error": _Reason("{who} raised an error", _READ_THE_WARNING),
    "rejected": _Reason("{who} rejected the request", _READ_THE_WARNING),
    "not_english": _Reason("the judge cannot read the language", "Name an LLM as --judge."),
    NOT_CHECKED: _Reason("the judge cannot check this rule"),
    SKIPPED: _Reason(
        "a line of the log could not be read", "Repair the lines of the log that could not be read."
    ),
    "old_break_not_seen": _Reason(
        "the judge finds no break in the old reply", "Name the --judge that found the cases."
    ),
    "no_signal": _Reason("the sentence shows nothing to rate"),
    "no_stand": _Reason("the answer takes no position"),
    "missing": _Reason("the saved file lacks this day"),
}
# A reason may start with one of these, as in "judge_timeout".
_OTHER_MODELS = {"judge": "the judge", "writer": "the writer", "partner": "the simulated user"}
_EARLIER_STEPS = {
    "earlier": "an earlier turn failed",
    "briefing": "the respondent could not be described",
}


def reason_text(reason: str | None) -> str:
    """Returns a clause, such as "the judge timed out"."""
    prefix, _, rest = (reason := str(reason)).partition("_")
    if reason in _REASONS:
        return _REASONS[reason].words.format(who="the model")
    if prefix in _OTHER_MODELS and rest in _REASONS:
        return _REASONS[rest].words.format(who=_OTHER_MODELS[prefix])
    # Another package's suite may have reasons of its own.
    return _EARLIER_STEPS.get(prefix) or reason.replace("_", " ")


def reasons_text(counts: Mapping[str, int]) -> str:
    """Returns the reasons as clauses, the commonest first, with their counts if they differ."""
    merged = Counter[str]()
    for reason, count in counts.items():
        merged[reason_text(reason)] += count
    found = (+merged).most_common()
    if len(found) == 1:
        return found[0][0]
    return " or ".join(f"{words} ({count:,})" for words, count in found)


def fix_for(reasons: Iterable[str]) -> str:
    """Returns the fix for the first of the reasons that has one."""
    for reason in reasons:
        prefix, _, rest = reason.partition("_")
        # When a judge refuses, the bot's prompt is not the thing to change.
        if prefix in _OTHER_MODELS and rest in ("refusal", "empty", "too_long"):
            return f"Name another model as --{prefix}."
        if (known := _REASONS.get(reason) or _REASONS.get(rest)) and known.fix:
            return known.fix
    return ""
