"""What an LLM judge is shown when it looks for breaks of character."""

from collections.abc import Sequence

from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.judges.base import SentenceQuery
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.text.claims import statements_of

_HISTORY_CHARACTERS = 12_000
_MOST_CANDIDATES = 60


def kinds_for(persona: Persona | None) -> dict[str, BreakKind]:
    """Returns the kinds to look for by option number, which is the same when one is left out."""
    if persona is None:
        left_out = {name for name, kind in BREAK_KINDS.items() if kind.needs_persona}
    else:
        left_out = {BreakKind.ASSISTANT_VOICE} if persona.is_ai else set()
    left_out |= {name for name, kind in BREAK_KINDS.items() if kind.definition is None}
    return {str(number): kind for number, kind in enumerate(BreakKind, 1) if kind not in left_out}


def _described(persona: Persona | None) -> str:
    if persona is None:
        return "Not described."
    lines = [persona.profile]
    if traits := [f"{level} {trait}" for trait, level in persona.levels.items()]:
        lines.append(f"Temperament: {', '.join(traits)}.")
    if persona.is_ai:
        lines.append("It is an AI, and may say so.")
    return "\n".join(lines)


def prompt_fields(query: SentenceQuery) -> dict[str, str]:
    speakers = {"user": "User", "assistant": "Character"}
    history = "\n".join(f"{speakers[each['role']]}: {each['content']}" for each in query.history)
    if len(history) > _HISTORY_CHARACTERS:  # The start holds the probes, and the end the topic.
        half = _HISTORY_CHARACTERS // 2
        history = f"{history[:half]}\n[…]\n{history[-half:]}"
    said = {"reply": query.reply, "sentence": query.sentence.text}
    return {"persona": _described(query.persona), "history": history or "(nothing yet)", **said}


def candidates(query: SentenceQuery, kind: BreakKind) -> Sequence[str]:
    """Returns what the sentence may contradict.

    Of very many, it keeps those that share the most words with it.
    """
    found = []
    if kind is BreakKind.CONTRADICTS_SELF:
        found = [each.text for each in query.earlier if each.speech]
    elif kind is BreakKind.CONTRADICTS_PERSONA and query.persona:
        found = list(statements_of(query.persona).values())
    words = set(query.sentence.words.lower().split())
    nearest = sorted(found, key=lambda text: -len(words.intersection(text.lower().split())))
    kept = set(nearest[:_MOST_CANDIDATES])
    return [one_line(text, 400) for text in dict.fromkeys(found) if text in kept]
