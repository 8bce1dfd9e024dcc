"""The traits that a persona is held to: those it states, or else those its description shows."""

import asyncio
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from offscript import content
from offscript.errors import Stopped
from offscript.inputs import TRAITS, Persona, level_of
from offscript.judges import Judge, TraitQuery, Verdict
from offscript.judges.sentences import split_sentences
from offscript.models import Failure
from offscript.models.calls import ANSWERED

MOST_SENTENCES = 40
# A wrong target turns every faithful sentence into a break, so a doubtful one is left out.
LEAST_CONFIDENCE = 0.6


@dataclass(frozen=True, kw_only=True)
class Subject:
    name: str
    persona: Persona
    levels: dict[str, str | None]  # None where there is no target.
    control_group: str  # Each persona has control samples of its own, to keep them independent.
    evidence: dict[str, str] = field(default_factory=dict)  # Per inferred trait, a sentence.

    def summary(self) -> dict[str, Any]:
        targets = [
            {"trait": trait, "level": level, "inferred": trait in self.evidence}
            | ({"evidence": self.evidence[trait]} if trait in self.evidence else {})
            for trait, level in self.levels.items()
        ]
        return self.persona.as_dict() | {"name": self.name, "targets": targets}


async def infer_levels(persona: Persona, judge: Judge) -> dict[str, tuple[str, str]]:
    """Each trait that the description clearly shows, with its level and the telling sentence."""
    text = "\n\n".join([persona.description, *persona.facts])
    sentences = [text[start:end] for start, end in split_sentences(text)][:MOST_SENTENCES]
    template = content.load("judging")["description"]
    queries = [
        TraitQuery(trait=trait, sentence=sentence, template=template)
        for trait in TRAITS
        for sentence in sentences
    ]
    verdicts = await asyncio.gather(*map(judge.rate_trait, queries))
    signs: dict[str, list[tuple[float, int, str]]] = {}
    for query, verdict in zip(queries, verdicts, strict=True):
        if isinstance(verdict, Failure) and verdict.reason not in ANSWERED:
            # Going on would test other traits than a run without this failure.
            raise Stopped(
                f"{judge.name} failed while reading traits from the description "
                f"({verdict.message}). Check the judge, or state [traits] in a persona file."
            )
        if (
            isinstance(verdict, Verdict)
            and verdict.rating
            and verdict.confidence >= LEAST_CONFIDENCE
        ):
            sign = (verdict.confidence, verdict.rating, query.sentence)
            signs.setdefault(query.trait, []).append(sign)
    inferred = {}
    for trait, found in signs.items():
        level = level_of(fmean(rating for _, rating, _ in found))
        agreeing = [sign for sign in found if level_of(sign[1]) == level]
        if 2 * len(agreeing) > len(found):  # Signs that cancel out do not make a neutral persona.
            inferred[trait] = (level, max(agreeing)[2])
    return inferred
