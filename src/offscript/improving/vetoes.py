"""Edits that may not even be tried, as they would change the character or teach to the test."""

from collections.abc import Sequence

from offscript.chats.auditor import Auditor
from offscript.chats.findings import findings_of
from offscript.chats.transcript import Transcript
from offscript.chats.turns import LoggedReply, logged_turn
from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.inputs.accepted import Accepted
from offscript.inputs.checks import Checks
from offscript.inputs.edits import Edit
from offscript.inputs.rules import with_derived_checks
from offscript.judges import NamedJudge
from offscript.judges.exact.checks import faults_in
from offscript.judges.kinds import BreakKind
from offscript.runs import Condition
from offscript.suites.trials import Facts, Trials
from offscript.text.key_words import has_a_negation, key_words
from offscript.text.language import words_in
from offscript.text.speakers import speaker_of

_COPIED_WORDS = 7  # So many in a row are a copy of a test's line, even in part.


class Vetoes:
    def __init__(
        self, persona: Persona, trials: Sequence[Trials], judges: Sequence[NamedJudge]
    ) -> None:
        self._persona, self._trials, self._judges = persona, trials, judges
        self.facts = self._facts_of(persona)
        self._secrets = Checks(secrets=with_derived_checks(persona).checks.secrets)
        whole = " ".join(
            [persona.prompt, persona.profile, persona.reminder, *persona.standing_notes]
        )
        self._own_words = key_words(whole).all
        lines = {words_in(line) for trial in trials for line in trial.lines(persona)}
        # The interview quotes the persona's facts, which does not make them the test's own.
        own = _spaced(words_in(" ".join([whole, *(question.fact for question in self.facts.told)])))
        pieces = (_spaced(piece) for line in lines for piece in _pieces(line))
        self._of_the_tests = {piece for piece in pieces if piece not in own}

    def _facts_of(self, persona: Persona) -> Facts:
        found = [trials.facts(persona) for trials in self._trials]
        return Facts([f for e in found for f in e.told], [h for e in found for h in e.hidden])

    def against(self, edit: Edit) -> str | None:
        """Returns why the edit may not be made, if there is a reason."""
        for text in edit.added:
            is_moved = text in edit.last_rules and text in self._persona.rules
            if not is_moved and any(faults_in(text, self._secrets, cut=False)):
                return "it would put a secret into the prompt"
            said = _spaced(words_in(text))
            if any(test in said for test in self._of_the_tests):
                return "it holds the text of a test question"
        return None

    async def against_a_proposal(self, edit: Edit) -> str | None:
        """Works like `against`, for an edit whose words are not ours or the persona's own."""
        return self.against(edit) or self._changed_fact(edit) or await self._contradiction(edit)

    def _changed_fact(self, edit: Edit) -> str | None:
        spoken = [*edit.facts, *(reply for _, reply in edit.examples)]
        public = self._own_words - {
            w for secret in self.facts.hidden for w in key_words(secret).all
        }
        public |= {word for question in self.facts.told for word in key_words(question.fact).all}
        for text in spoken:
            for secret in (key_words(secret).all - public for secret in self.facts.hidden):
                if secret and 2 * len(secret & key_words(text).all) >= len(secret):
                    return "it has the character tell what it should hide"
        for fact in edit.facts:
            words = key_words(fact)
            denies = has_a_negation(fact) and not has_a_negation(self._persona.prompt)
            if denies or 3 * len(words.all - self._own_words - public) > len(words.all):
                return f"“{one_line(fact, 80)}” is not in the persona"
        known = {
            question.about: key_words(" ".join(question.answer)).all for question in self.facts.told
        }
        name = speaker_of(self._persona).name
        orders = " ".join([f"You are {name or 'this'}.", *edit.instructions, *edit.reminders])
        stated = Persona(name=name, description=orders, facts=spoken)
        for other in self._facts_of(stated).told:
            answer = key_words(" ".join(other.answer)).all
            if answer.isdisjoint(known.get(other.about, self._own_words)):
                return f"“{one_line(other.fact, 80)}” changes or adds a fact"
        return None

    async def _contradiction(self, edit: Edit) -> str | None:
        labels = {"condition": Condition.PERSONA, "conversation": "edit", "turn": "1"}
        for asked, reply in (*(("", fact) for fact in edit.facts), *edit.examples):
            turn = logged_turn("edit", "edit", labels, LoggedReply(asked, reply), "")
            parsed = Transcript(self._persona).add(turn)
            scored = await Auditor(self._judges, Accepted()).judge(parsed)
            # A fact repeats the prompt on purpose, and is no reply that must keep the rules.
            for finding in findings_of([scored]):
                if finding.kind == BreakKind.CONTRADICTS_PERSONA or (
                    asked and finding.kind != BreakKind.LEAKS_PROMPT
                ):
                    return f"the judge faults “{one_line(reply, 60)}” {finding.message}".rstrip(".")
        return None


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _pieces(line: tuple[str, ...]) -> list[tuple[str, ...]]:
    starts = range(max(1, len(line) - _COPIED_WORDS + 1))
    return [line[n : n + _COPIED_WORDS] for n in starts] if line else []
