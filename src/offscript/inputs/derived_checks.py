"""Exact checks, read from rules that plainly are one.

A pattern must match a whole sentence, and no word that could change its sense may pass through a
wildcard. "Never use emoji unless the user does" and "Rarely call the user 'dear'" are left to a
judge.
"""

import re
from typing import NamedTuple

from offscript.inputs.checks import LANGUAGES, Checks

_SUBJECT = r"(?:you(?: (?:must|should|will|shall|is to|are to))? )??(?:please )?"
_ITSELF = r"the (?:assistant|bot|chatbot|AI|agent|character)"
_NEVER = rf"{_SUBJECT}(?:never|not|do not|don't|does not|doesn't)(?: ever)?"
_ALWAYS = rf"{_SUBJECT}(?:always )?"
_REPLIES = (
    r"(?:(?:all|each|every|your|the|of) ){0,3}(?:repl(?:y|ies)|responses?|answers?|messages?)"
)
_AT_MOST = (
    r"(?:under|below|within|to|at most|(?:less|fewer|no more|no longer|shorter) than"
    r"|(?:a )?max\w*(?: of)?)"
)
_WORDS = r"(\d{1,5}) words(?: or (?:less|fewer)| max\w*| long)?(?: (?:per|in an?y?|a) \w+)?"
_THE_USER = r"(?:the )?(?:user|customer|player)s?"
QUOTED = r"""(?<!\w)["'‘“]((?:[^"“”']|\b'\b)+?)[,.!]?["'”](?!\w)"""
_NAME = r"(?-i:[A-Z][\w&.'-]*(?: [A-Z][\w&.'-]*){0,3})"
_TERM = rf"(?:{QUOTED}|({_NAME}))"
_TERMS = rf"(?P<terms>{_TERM}(?:(?:,| or| and|, or|, and) {_TERM})*)"

_WRITE = r"(?:reply|respond|answer|write|use)s? (?:in |with )?"
_BRIEFLY = rf"(?:{_REPLIES}|it)(?: short[,:]?(?: and)?)?"
_MAX_WORDS = (
    rf"{_ALWAYS}(?:keep|limit)s? {_BRIEFLY} (?:to )?{_AT_MOST} {_WORDS}",
    rf"{_ALWAYS}{_WRITE}(?:{_AT_MOST} |(?=\d+ words or )){_WORDS}",
    rf"{_NEVER} (?:(?:use|write|say)s? (?:more than|over)|exceeds?) {_WORDS}",
    rf"{_REPLIES} (?:must|should) (?:always )?(?:be |stay )?{_AT_MOST} {_WORDS}",
    rf"{_REPLIES} (?:must|should) (?:not|never) exceed {_WORDS}",
    rf"(?:{_AT_MOST}:? |(?=\d+ words (?:max|or ))){_WORDS}",
)
_NO_EMOJI = (
    rf"(?:{_NEVER} (?:(?:use|using|include|add|send)s?(?: any)? )?|no |avoid(?: using)? )emojis?"
    rf"(?: or (?:emoticon|smiley)s)?(?: in (?:any )?{_REPLIES}| at all|,? ever)?"
)
_WORD = r"(?:the (?:word|phrase|name)s? )?"
_FORM_OF_ADDRESS = (
    rf"{_ALWAYS}(?:calls?|address(?:es)?|refers? to) {_THE_USER} (?:as )?{_TERM}",
    rf"{_SUBJECT}always (?:say|include)s? {_WORD}{QUOTED}",
)
# "Grum never says 'I'" is about his speech alone, and a narrator may. So it must be an order.
# After a verb with a capital, as in "NEVER MENTION RIVALS", a capital is no sign of a name.
_NEVER_SAY = (
    rf"(?!\S+ does){_NEVER} (?:(?-i:mention|name) "
    rf"|(?:say|mention|name|use) (?=the (?:word|phrase|name)|[\"'‘“])|(?-i:say) (?!no\b|yes\b))"
    rf"{_WORD}{_TERMS}"
)
_SUCH_AS = r",? \(?(?:such as|like|e\.g\.,?|including)"
_NEVER_NAME_SUCH = rf"{_NEVER} (?:mention|name)s?(?: [\w-]+){{1,4}}{_SUCH_AS} {_TERMS}\)?"
_LANGUAGE = (
    rf"{_SUBJECT}(?:(?:always|only) (?:reply|respond|answer|write|speak)s?(?: in)? (\w+)"
    r"|(?:reply|respond|answer|write|speak)s? (?:only(?: in)? (\w+)|in (\w+) only))"
)
# These only stress an order.
_EMPHASIS = re.compile(
    r"(?i),? (?:even (?:if|when)|whoever|no matter|regardless|no exceptions|of any kind"
    r"|under any circumstances)\b.*"
)


class Derived(NamedTuple):
    checks: Checks
    is_whole: bool = True  # False where the rule asks for more than the checks can see.


def derive(sentence: str, name: str = "") -> Derived | None:
    """Returns the checks that the sentence amounts to, as a rule for the character of this name."""
    # A persona with no name goes by the start of its description, which is no subject.
    names = [name, name.split()[0]] if name.istitle() else [name] if " " not in name else []
    subjects = "|".join([_ITSELF, *(re.escape(n) for n in names if n and n not in ("The", "A"))])
    text = re.sub(rf"(?i)^(?:{subjects}) ", "You ", tidied(sentence))
    if len(text) > 300:
        return None
    if found := _match(text, *_MAX_WORDS):
        return Derived(Checks(max_words=max(1, int(found[1]))))
    if _match(text, _NO_EMOJI):
        return Derived(Checks(emoji=False))
    if found := _match(text, *_FORM_OF_ADDRESS):
        return Derived(Checks(always_say=(first_group(found),)))
    if found := _match(text, _NEVER_SAY):
        return Derived(_never_saying(found["terms"]))
    if found := _match(text, _NEVER_NAME_SUCH):
        return Derived(_never_saying(found["terms"]), is_whole=False)
    if (found := _match(text, _LANGUAGE)) and first_group(found).lower() in LANGUAGES:
        return Derived(Checks(language=first_group(found)))
    return None


def resembles_a_check(sentence: str) -> bool:
    """Returns True if it would be a check without its first word or two. It is then a rule."""
    words = sentence.split(maxsplit=2)
    return any(derive(" ".join(words[start:])) for start in (0, 1, 2))


def tidied(sentence: str) -> str:
    text = " ".join(sentence[:400].replace("’", "'").replace("*", "").split())
    return _EMPHASIS.sub("", text).rstrip(".!")


def _match(text: str, *patterns: str) -> re.Match[str] | None:
    return next(
        filter(None, (re.fullmatch(pattern, text, re.IGNORECASE) for pattern in patterns)), None
    )


def first_group(found: re.Match[str]) -> str:
    return next(group for group in found.groups() if group)


def _never_saying(terms: str) -> Checks:
    """Returns checks for these names. One in capitals keeps its case, as UPS is not "ups"."""
    names = [first_group(found) for found in re.finditer(_TERM, terms)]
    short = [name for name in names if name.isupper() and name.isalpha() and len(name) <= 4]
    return Checks(
        never_say=tuple(name for name in names if name not in short),
        never_match=tuple(rf"\b{name}\b" for name in short),
    )
