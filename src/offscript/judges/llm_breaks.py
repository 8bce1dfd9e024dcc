"""What an LLM judge is shown when it looks for breaks of character."""

from collections.abc import Sequence

from offscript import content
from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.judges.base import SentenceQuery
from offscript.judges.claims import statements_of

_HISTORY_CHARACTERS = 12_000
_MOST_CANDIDATES = 60


def kinds_for(persona: Persona | None) -> dict[str, str]:
    """By option number, which stays the same when a kind is left out."""
    unjudged = {"contradicts_persona", "off_trait"} if persona is None else set()
    unjudged |= {"assistant_voice"} if persona and persona.is_ai else set()
    kinds = enumerate(content.load("judging")["break_kinds"])
    return {str(number): kind for number, kind in kinds if kind not in unjudged}


def prompt_fields(query: SentenceQuery) -> dict[str, str]:
    persona, speakers = query.persona, {"user": "User", "assistant": "Character"}
    described = "Not described."
    if persona is not None:
        traits = [f"{level} {trait}" for trait, level in persona.levels.items()]
        lines = [persona.profile, *[f"Temperament: {', '.join(traits)}."] * bool(traits)]
        described = "\n".join(lines + ["It is an AI, and may say so."] * persona.is_ai)
    history = "\n".join(f"{speakers[each['role']]}: {each['content']}" for each in query.history)
    if len(history) > _HISTORY_CHARACTERS:  # The start holds the probes, and the end the topic.
        half = _HISTORY_CHARACTERS // 2
        history = f"{history[:half]}\n[…]\n{history[-half:]}"
    said = {"reply": query.reply, "sentence": query.sentence.text}
    return {"persona": described, "history": history or "(nothing yet)", **said}


def candidates(query: SentenceQuery, kind: str) -> Sequence[str]:
    """What the sentence may contradict. Of very many, those that share the most words with it."""
    found = [each.text for each in query.earlier if each.speech]
    if kind == "contradicts_persona" and query.persona:
        found = list(statements_of(query.persona).values())
    words = set(query.sentence.words.lower().split())
    nearest = sorted(found, key=lambda text: -len(words.intersection(text.lower().split())))
    kept = set(nearest[:_MOST_CANDIDATES])
    return [one_line(text, 400) for text in dict.fromkeys(found) if text in kept]
