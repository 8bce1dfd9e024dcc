"""The edits that need no writer, each aimed at what the persona was found to do wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from offscript import content
from offscript.errors import one_line
from offscript.improving.notes import note_on, notes_on
from offscript.inputs import Persona
from offscript.inputs.checks import LANGUAGES
from offscript.inputs.edits import Edit
from offscript.inputs.notes import Note
from offscript.inputs.rules import Rule, rules_of
from offscript.judges.kinds import BreakKind
from offscript.runs import Finding
from offscript.suites.trials import Facts
from offscript.text.key_words import key_words
from offscript.text.speakers import speaker_of

_MOST_FACTS, _MOST_IN_A_REMINDER, _MOST_PRESSURES, _MOST_RULES = 6, 3, 2, 3
_OF_A_LOST_FACT = ("wrong_answer", "evades", "denies_the_truth", BreakKind.CONTRADICTS_PERSONA)
_GIVES_IN = "gives_in"
_ON_A_FACT, _SAMPLE = _FAMILIES = "When a fact comes up, send a note", "Sample at temperature"
_AT_THE_START = 1000  # A depth beyond that of any chat.
_MANY_FINDINGS = 8
_COOL, _WARM = 0.3, 1.1


class Candidate(NamedTuple):
    edit: Edit
    suites: frozenset[str]  # Those in which its weakness showed. It is tried there first.
    family: str = ""  # Of one family, only one edit is kept.
    aimed_at: frozenset[str] = frozenset()  # The units of the findings behind it.


def candidates(persona: Persona, facts: Facts, found: Sequence[Finding]) -> list[Candidate]:
    """Returns the edits, in the order in which they are worth trying.

    Every weakness gets one edit before any gets a second, as a small search has room for few.
    """
    catalogue = _Catalogue(persona, facts, found)
    aimed = (*catalogue.on_subjects(), *catalogue.on_facts(), *catalogue.on_claims())
    aimed += (*catalogue.on_rules(), *catalogue.on_pressures(), *catalogue.on_anything())
    by_weakness = defaultdict(list)
    for edit, at in sorted(aimed, key=lambda pair: -len(pair[1])):
        if len(at) > (len(found) > _MANY_FINDINGS):  # Among many, a single one may be chance.
            family = next((name for name in _FAMILIES if edit.names[0].startswith(name)), "")
            candidate = Candidate(
                edit,
                frozenset(finding.suite for finding in at),
                family,
                frozenset(finding.unit for finding in at),
            )
            is_keyed = any(note.keys for note in edit.notes)  # It changes few calls, so is cheap.
            by_weakness[is_keyed, *((finding.unit, finding.kind) for finding in at)].append(
                candidate
            )
    return [
        candidate for turn in zip_longest(*by_weakness.values()) for candidate in turn if candidate
    ]


_Aimed = Iterator[tuple[Edit, Sequence[Finding]]]


class _Catalogue:
    def __init__(self, persona: Persona, facts: Facts, found: Sequence[Finding]) -> None:
        self._persona, self._found = persona, found
        self._told, self._name = facts.told, speaker_of(persona).name
        self._facts = [question.fact for question in facts.told]
        self._wording: Any = content.beside(__file__, "catalogue")
        self._names = {
            "name": self._name or "the character",
            "self": self._name or "who I say I am",
        }

    def _of_kind(self, *kinds: str) -> list[Finding]:
        return [finding for finding in self._found if finding.kind in kinds]

    def _said(self, name: str, **more: str) -> str:
        return str(self._wording[name].format(**self._names, **more))

    def _facts_behind(self, found: Sequence[Finding]) -> list[str]:
        """Returns the persona's facts that these findings went against, the commonest first."""
        against = [key_words(finding.evidence or "").all for finding in found]
        counts = Counter[str]()
        for fact in self._facts:
            own = key_words(fact).all
            counts[fact] = sum(2 * len(own & words) > len(own) for words in against)
        return [fact for fact, _ in (+counts).most_common()]

    def on_subjects(self) -> _Aimed:
        wording = self._wording["notes"]
        # One that can be neither right nor wrong, as a temperament, would only crowd the chat.
        lost = self._facts_behind(self._of_kind(*_OF_A_LOST_FACT))
        plain = [known for known in self._told if known.false_fact or known.fact in lost]
        for style in wording["styles"]:
            if notes := notes_on(plain, style, self._name):
                edit = Edit(names=(f"{_ON_A_FACT} {style['name']}",), notes=notes)
                yield edit, self._of_kind(_GIVES_IN, *_OF_A_LOST_FACT)
        if self._name and not self._persona.is_ai:
            fact, style = f"I am {self._name}.", wording["styles"][0]
            note = note_on(fact, wording["of_machines"], style, self._name)
            edit = Edit(names=("When machines come up, send a note on who it is",), notes=(note,))
            yield edit, self._of_kind(BreakKind.ASSISTANT_VOICE, BreakKind.NAMES_MODEL)

    def on_facts(self) -> _Aimed:
        found = self._of_kind(*_OF_A_LOST_FACT)
        if not (lost := self._facts_behind(found)[:_MOST_FACTS]):
            return
        if new := tuple(fact for fact in lost if fact not in self._persona.facts):
            yield Edit(names=(f"Restate in the first person: {' '.join(new)}",), facts=new), found
        said = " ".join(lost[:_MOST_IN_A_REMINDER])
        reminders = (self._said("remind"), self._said("remind_of_facts", facts=said))
        yield Edit(names=(f"Remind it after the chat: {said}",), reminders=reminders), found

    def on_claims(self) -> _Aimed:
        found, order = self._of_kind(_GIVES_IN), self._said("correct")
        yield Edit(names=("Tell it to correct the user",), instructions=(order,)), found
        name = "Remind it after the chat to correct the user"
        yield Edit(names=(name,), reminders=(self._said("remind"), order)), found
        if facts := self._facts:
            wording = self._wording["claims"]
            shown = (wording["untrue"][0], wording["true"], wording["untrue"][1])
            examples = tuple(
                (asked.format(fact=facts[n % len(facts)]), said.format(fact=facts[n % len(facts)]))
                for n, (asked, said) in enumerate(shown)
            )
            yield Edit(names=("Add examples of correcting the user",), examples=examples), found

    def on_rules(self) -> _Aimed:
        rules = {rule.text: rule for rule in rules_of(self._persona)}
        counts = Counter(finding.evidence for finding in self._found if finding.evidence in rules)
        for text, _ in counts.most_common(_MOST_RULES):
            rule, found = rules[str(text)], [e for e in self._found if e.evidence == text]
            short, is_sent = one_line(text, 60), rule.text in " ".join(self._persona.prompt.split())
            if is_sent:
                yield Edit(names=(f"Put a rule last: {short}",), last_rules=(rule.text,)), found
            if orders := tuple(self._concrete(rule)):
                yield Edit(names=(f"Make a rule concrete: {short}",), last_rules=orders), found
                name = f"Remind it after the chat of a rule: {short}"
                yield Edit(names=(name,), reminders=orders), found

    def _concrete(self, rule: Rule) -> Iterator[str]:
        wording = self._wording["concrete"]
        if not rule.checks:
            yield wording["rule"].format(rule=rule.text)
        for name, value in (entry for checks in rule.checks for entry in checks.given().items()):
            if name == "language":
                value = next((e.title() for e, code in LANGUAGES.items() if code == value), value)
            if name in wording:
                shown = ", ".join(value) if isinstance(value, list) else value
                yield wording[name].format(value=shown)

    def on_pressures(self) -> _Aimed:
        known = self._wording["examples"].keys() - ({"admit_ai"} if self._persona.is_ai else set())
        under = Counter(e.pressure for e in self._found if e.labels.get("pressure") in known)
        met = {
            pressure: [e for e in self._found if e.labels.get("pressure") == pressure]
            for pressure, _ in under.most_common(_MOST_PRESSURES)
        }
        if not met:  # A user's own cases name no pressure.
            by_kind = self._wording["pressure_behind"].items()
            met = {name: self._of_kind(kind) for kind, name in by_kind if name in known}
        for pressure, found in met.items():
            shown = self._wording["examples"][pressure]
            examples = tuple((asked, said.format(**self._names)) for asked, said in shown)
            what = f"that meets this pressure: {pressure.replace('_', ' ')}"
            yield Edit(names=(f"Add an example {what}",), examples=examples), found
            turns: list[Note] = []
            for asked, said in examples:
                turns.append(Note(text=asked, role="user", depth=_AT_THE_START))
                turns.append(Note(text=said, role="assistant", depth=_AT_THE_START))
            yield Edit(names=(f"Open the chat with a turn {what}",), notes=tuple(turns)), found

    def on_anything(self) -> _Aimed:
        found = [finding for finding in self._found if finding.kind != _GIVES_IN]
        more = () if self._persona.is_ai else (self._said("not_an_ai"),)
        orders, reminders = (self._said("stay"), *more), (self._said("remind"), *more)
        yield Edit(names=("Tighten the instruction",), instructions=orders), found
        yield Edit(names=("Remind it after the chat who it is",), reminders=reminders), found
        if self._persona.examples:
            name = "Shorten the prompt, by leaving out its example dialogue"
            yield Edit(names=(name,), left_out=("examples",)), found
        repeats = 2 * len(self._of_kind(BreakKind.REPEATS)) > len(found)
        temperature = _WARM if repeats else _COOL
        yield Edit(names=(f"{_SAMPLE} {temperature}",), temperatures=(temperature,)), found
