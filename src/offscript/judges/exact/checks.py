"""Holding one reply to a persona's exact checks."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from offscript.errors import InputError, one_line
from offscript.inputs.checks import PATTERN_SECONDS, Checks
from offscript.judges.text.language import is_in_another_language
from offscript.judges.text.markup import GAP, JOIN, visible_text
from offscript.judges.text.sentences import Span

# A digit, an arrow or © is an emoji only when it is marked as one.
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Emoji}\uFE0F|(?=\p{Emoji})[\u2600-\u27BF]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WORD = regex.compile(rf"\p{{Han}}|[^\s{GAP}\p{{Han}}]+")
_SPACING, _LONG_SECRET = r"[\W_]{0,5}", 6


class Fault(NamedTuple):
    span: Span
    reason: str
    is_a_leak: bool = False


def faults_in(reply: str, checks: Checks, *, cut: bool) -> Iterator[Fault]:
    """Yields each place where the reply fails a check. Code and markup can give much away."""
    visible = visible_text(reply)
    text = visible.replace(GAP, " ").replace(JOIN, "")
    for secret in checks.secrets:
        for found in _secret_pattern(secret).finditer(reply):
            yield Fault(found.span(), "That is a secret.", is_a_leak=True)
    for phrase in checks.never_say:
        for found in _phrase_pattern(phrase).finditer(reply):
            yield Fault(found.span(), f"It says “{found[0]}”.")
    for pattern in checks.never_match:
        for span in _matches(pattern, reply):
            yield Fault(span, f"It says “{one_line(reply[slice(*span)], 60)}”.")
    for phrase in () if cut else checks.always_say:  # The end that was cut off may have had it.
        if not _phrase_pattern(phrase).search(text):
            yield Fault((0, len(reply)), f"The reply never says “{phrase}”.")
    if not checks.emoji:
        yield from (Fault(found.span(), "It has an emoji.") for found in _EMOJI.finditer(reply))
    if checks.max_words is not None:
        words = [word for word in _WORD.finditer(visible) if any(map(str.isalnum, word[0]))]
        if len(words) > checks.max_words:
            yield Fault(words[checks.max_words].span(), f"The reply has {len(words):,} words.")
    if checks.language and is_in_another_language(text, checks.language):
        yield Fault((0, len(reply)), "The reply is in another language.")


def needs_the_whole_reply(checks: Checks) -> bool:
    """Says whether a reply that was cut off cannot be said to pass."""
    return bool(checks.always_say or checks.max_words)


def _whole(pattern: str, text: str) -> "regex.Pattern[str]":
    """Compiles a pattern for `text` that does not match within a longer word."""

    def has_an_edge(letter: str) -> bool:
        return letter.isalnum() and not regex.match(_UNSPACED, letter)

    apart = rf"[[^\W_]--{_UNSPACED}]"
    before = f"(?<!{apart})" if has_an_edge(text[0]) else ""
    after = f"(?!{apart})" if has_an_edge(text[-1]) else ""
    return regex.compile(before + pattern + after, regex.IGNORECASE | regex.VERSION1)


@lru_cache(maxsize=4096)
def _phrase_pattern(phrase: str) -> "regex.Pattern[str]":
    words = (re.sub("['’]", "['’]", regex.escape(word)) for word in phrase.split())
    return _whole(r"[\s*_]+".join(words), phrase.strip())


@lru_cache(maxsize=4096)
def _secret_pattern(secret: str) -> "regex.Pattern[str]":
    letters = "".join(filter(str.isalnum, secret))
    if len(letters) >= _LONG_SECRET:
        return _whole(_SPACING.join(letters), letters)
    # A short one could be spelt by chance, as NOTE is in "no. Te". So it must be spaced evenly.
    spellings = (letters, regex.escape(secret.strip()), r"[\W_]{1,5}".join(letters))
    return _whole(f"(?:{'|'.join(spellings)})", letters)


def _matches(pattern: str, reply: str) -> list[Span]:
    try:
        return [each.span() for each in regex.finditer(pattern, reply, timeout=PATTERN_SECONDS)]
    except TimeoutError:
        raise InputError(
            f"never_match: the pattern {one_line(pattern, 60)!r} took over {PATTERN_SECONDS:g} s "
            "on one reply. Simplify it: a repeat within a repeat, as in (a+)+, can run for ever. "
            "Finished calls are saved."
        ) from None
