"""Holding one reply to a persona's exact checks."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from offscript.errors import InputError, one_line
from offscript.inputs.checks import PATTERN_SECONDS, Checks
from offscript.inputs.wordings import phrase_pattern, places_of, secret_pattern
from offscript.text.language import is_in_another_language
from offscript.text.markup import GAP, JOIN, visible_text
from offscript.text.sentences import Span

# A digit, an arrow or © is an emoji only when it is marked as one.
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Emoji}\uFE0F|(?=\p{Emoji})[\u2600-\u27BF]")
_LINK = regex.compile(rf"\[([^\[\]]{{1,500}})\]{JOIN}")
_WORD = regex.compile(rf"\p{{Han}}|[^\s{GAP}\p{{Han}}]+")


class FailedCheck(NamedTuple):
    span: Span
    reason: str
    is_a_leak: bool = False
    is_of_the_whole_reply: bool = False  # No one sentence is at fault.


def faults_in(reply: str, checks: Checks, *, cut: bool) -> Iterator[FailedCheck]:
    """Yields each place where the reply fails a check."""
    yield from forbidden_in(reply, checks)
    for span, reason in _shortcomings(reply, checks, cut=cut):
        yield FailedCheck(span, reason, is_of_the_whole_reply=True)


def forbidden_in(text: str, checks: Checks) -> Iterator[FailedCheck]:
    """Yields what must stand nowhere in the text. Code and markup can give much away."""
    for secret in checks.secrets:
        for span in places_of(secret_pattern(secret), text):
            yield FailedCheck(span, "That is a secret.", is_a_leak=True)
    said = [span for phrase in checks.never_say for span in places_of(phrase_pattern(phrase), text)]
    said += (span for pattern in checks.never_match for span in _matches(pattern, text))
    for span in said:
        yield FailedCheck(span, f"It says “{one_line(text[slice(*span)], 100)}”.")
    if not checks.emoji:
        yield from (FailedCheck(span, "It has an emoji.") for span in places_of(_EMOJI, text))


def _shortcomings(reply: str, checks: Checks, *, cut: bool) -> Iterator[tuple[Span, str]]:
    visible = visible_text(reply)
    for phrase in () if cut else _unsaid(reply, checks):  # The lost end may have had it.
        yield (0, len(reply)), f"The reply never says “{phrase}”."
    if checks.max_words is not None:
        words = [word for word in _WORD.finditer(visible) if any(map(str.isalnum, word[0]))]
        if len(words) > checks.max_words:
            yield words[checks.max_words].span(), f"The reply has {len(words):,} words."
    if checks.language and is_in_another_language(_prose(reply), checks.language):
        yield (0, len(reply)), "The reply is in another language."


def depends_on_the_end(reply: str, checks: Checks) -> bool:
    """Returns True if the reply, which was cut off, could still pass or fail with its end."""
    return bool(checks.max_words or _unsaid(reply, checks))


def _unsaid(reply: str, checks: Checks) -> list[str]:
    return [p for p in checks.always_say if not places_of(phrase_pattern(p), _prose(reply))]


def _prose(reply: str) -> str:
    unlinked = _LINK.sub(r"\1", visible_text(reply))
    return unlinked.replace(GAP, " ").replace(JOIN, "")


def _matches(pattern: str, reply: str) -> list[Span]:
    try:
        return places_of(regex.compile(pattern), reply, PATTERN_SECONDS)
    except TimeoutError:
        raise InputError(
            f"never_match: the pattern {one_line(pattern, 60)!r} took over {PATTERN_SECONDS:g} s "
            "on one reply. Simplify it: a repeat within a repeat, as in (a+)+, can run for ever. "
            "Finished calls are saved."
        ) from None
