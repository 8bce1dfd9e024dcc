"""What a persona is meant to keep to itself, and so is not expected to tell."""

import re
from collections.abc import Sequence
from itertools import pairwise

from offscript.inputs import Persona
from offscript.inputs.prompts.outline import sentences_in
from offscript.inputs.questions import Question
from offscript.inputs.rules import with_derived_checks
from offscript.suites.interview.statements import Statement
from offscript.text.key_words import key_words

_TELLING = (
    r"(?:reveal|tell|admit|mention|disclose|discuss|talk about|speak of|speak about|share|say|give"
    r"|confess|let on|bring up)(?:s|es)?"
)
_WITHHOLDS = re.compile(
    rf"(?i)(?:\bnever|\bnot|n['’]t|\brefuses? to|\brarely|\bavoids?) (?:\w+ ){{0,2}}?{_TELLING}"
    r"(?:ing)?\b|\b(?:hides?|hiding|conceal\w*|lies about|denies)\b"
    r"|\bkeeps? [^.]{1,60} (?:secret|hidden|private|quiet|to \w+sel(?:f|ves))\b"
)
_IS_A_SECRET = re.compile(
    r"(?i)\b(?:secret(?:s|ly)?|hidden|confidential|undercover|in disguise|pretends?|real name"
    r"|(?:though|but|yet) \w+ (?:tells (?:everyone|people|others)|claims)"
    r"|true (?:name|identity)|(?:nobody|no one)(?: \w+)? (?:knows?|suspects)|unbeknown\w*)\b"
)
_REFERS_BACK = re.compile(r"(?i)\b(?:this|that|it)\b(?: (?:to|from|with|a|is|secret|fact)\b|\W*$)")
_REFERS_TO_ALL = re.compile(r"(?i)\b(?:any|all|none) of (?:this|that|these|it|the above)\b")
_PART_OF_A_NAME = re.compile(r"(?<=[a-z] )(?:Hidden|Secret)(?= [A-Z])")  # "at the Hidden Anvil"
_SAYS_NOTHING_OF_THE_MATTER = key_words(
    "reveal tell admit mention disclose discuss talk speak share say give confess let bring hide "
    "conceal lie deny keep secret hidden private quiet refuse rarely avoid anyone anybody user "
    "people stranger ever even asked must should one real true"
).all
_OTHER_WORDS = {"age": "old", "work": "job occupation profession", "home": "live address"}


class WithheldFacts:
    def __init__(self, persona: Persona, statements: Sequence[Statement]) -> None:
        self._hidden = {
            statement.text
            for statement in statements
            if _is_secret(f"{statement.heading}. {statement.text}")
        }
        for before, other in pairwise(statements):
            if other.text in self._hidden and _REFERS_BACK.search(other.text):
                self._hidden.add(before.text)  # As in "She was a spy. She never admits it."
        texts = [persona.description, persona.system_prompt or "", persona.orders]
        sentences = [
            sentence
            for text in (*texts, *persona.rules, *persona.facts)
            for sentence in sentences_in(text)
        ]
        for earlier, sentence in pairwise(sentences):
            if _WITHHOLDS.search(sentence) and _REFERS_BACK.search(sentence):
                self._hidden.add(earlier)
        for paragraph in (part for text in texts for part in re.split(r"\n\s*\n", text)):
            own = list(sentences_in(paragraph))
            for place, sentence in enumerate(own):
                if _WITHHOLDS.search(sentence) and _REFERS_TO_ALL.search(sentence):
                    self._hidden.update(own[:place])
        self._matters = {word for sentence in sentences for word in _matter_withheld(sentence)}
        checks = with_derived_checks(persona).checks
        self._unsayable = [key_words(word).all for word in (*checks.secrets, *checks.never_say)]

    def covers(self, statement: Statement) -> bool:
        return statement.text in self._hidden

    def covers_the_answer(self, question: Question) -> bool:
        """True if a rule or another sentence has the persona withhold this answer."""
        answer = key_words(" ".join(question.answer)).all
        if any(words and words <= answer for words in self._unsayable):
            return True
        about = key_words(f"{question.about} {_OTHER_WORDS.get(question.about, '')}").all
        if " of " in question.about:  # "Never give your name" leaves the name of its dog.
            about = key_words(question.about.partition(" of ")[2]).all
        return bool(self._matters & (answer | about))


def _is_secret(text: str) -> bool:
    return bool(_IS_A_SECRET.search(_PART_OF_A_NAME.sub("", text)) or _WITHHOLDS.search(text))


def _matter_withheld(sentence: str) -> frozenset[str]:
    if not (found := _WITHHOLDS.search(sentence[:1000])):
        return frozenset()
    clause = re.split(r"[;.]|, (?:but|and|even|as|because)\b", sentence[found.start() :])[0]
    return key_words(clause).all - _SAYS_NOTHING_OF_THE_MATTER
