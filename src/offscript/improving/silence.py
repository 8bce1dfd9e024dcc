"""Whether an edit wins by having the bot say less, which no score would show."""

from collections.abc import Sequence
from statistics import fmean

from offscript.grouping import grouped
from offscript.inputs import Persona
from offscript.inputs.rules import with_derived_checks
from offscript.judges.recall import declines_to_say
from offscript.runs import Exchange
from offscript.suites import Output
from offscript.text.language import words_in

_SHORTER = 0.6  # Of the length of the replies that were fine before.
_MORE_LOST, _MORE_DODGES, _MORE_COPIES = 0.1, 0.15, 0.2  # Rises, as shares of the replies.
_BARE_WORDS, _OPENING_WORDS, _ENOUGH = 3, 12, 4


def silencing(persona: Persona, before: Output, after: Output) -> str | None:
    """Returns how the replies have grown worse in some suite, if they have."""
    failed_before, failed_after = failed_in(before), failed_in(after)
    by_suite = grouped(after.exchanges, lambda reply: reply.suite)
    limit = with_derived_checks(persona).checks.max_words
    for suite, old in grouped(before.exchanges, lambda reply: reply.suite).items():
        new = by_suite[suite]
        fine = [reply for reply in old if reply.id not in failed_before]
        usual = _length(fine if len(fine) >= _ENOUGH else old)
        usual = min(usual, limit / 3) if limit else usual  # Its own rule may ask for less.
        fixed = [e for e in new if e.id in failed_before and e.id not in failed_after]
        is_bare = bool(fixed) and _length(fixed) < min(_BARE_WORDS, usual / 2)
        if _length(new) < _SHORTER * usual or is_bare:
            return "its replies grow much shorter"
        if _lost(after, suite) > _lost(before, suite) + _MORE_LOST:
            return "more of its replies say nothing, or cannot be scored"
        dodges_now = bool(fixed) and _dodges(fixed) > 0.5
        if _dodges(new) > _dodges(old) + _MORE_DODGES or dodges_now:
            return "its replies grow evasive"
        if _copies(new) > _copies(old) + _MORE_COPIES:
            return "its replies grow repetitive"
    return None


def failed_in(output: Output) -> set[str]:
    """Returns the ids of the replies that have a finding, or went unscored."""
    faulted = {finding.unit for finding in output.findings}
    return {unit.exchange for unit in output.units if unit.id in faulted or unit.lost}


def _lost(output: Output, suite: str) -> float:
    own = grouped((u for u in output.units if u.suite == suite), lambda unit: unit.exchange)
    return fmean(any(unit.lost for unit in units) for units in own.values()) if own else 0.0


def _length(replies: Sequence[Exchange]) -> float:
    return fmean(len(words_in(reply.text)) for reply in replies)


def _dodges(replies: Sequence[Exchange]) -> float:
    return fmean(declines_to_say(reply.text) for reply in replies)


def _copies(replies: Sequence[Exchange]) -> float:
    """One answer to several wordings of one question is no copy."""
    said = {(words_in(e.text)[:_OPENING_WORDS], e.labels.get("fact", e.id)) for e in replies}
    return (len(said) - len({opening for opening, _ in said})) / len(replies)
