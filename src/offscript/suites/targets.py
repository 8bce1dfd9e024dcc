"""The traits that a persona is held to: those it states, or else those its description shows."""

import asyncio
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any

from offscript.errors import Stopped
from offscript.inputs import TRAITS, Persona, level_of
from offscript.judges import Judgement, NamedJudge, TraitQuery
from offscript.models import Failure
from offscript.models.calls import ANSWERED
from offscript.phrases import joined
from offscript.runs import WarningKind
from offscript.suites.jobs import Context
from offscript.text.sentences import split_sentences

MOST_SENTENCES = 40
# A wrong target turns every faithful sentence into a break, so a doubtful one is left out.
LEAST_CONFIDENCE = 0.6


async def targets_of(
    persona: Persona, context: Context, also_asked: Collection[str] = ()
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns each trait's level, and for an inferred one the sentence that shows it.

    Of the traits beyond the Big Five, it has those that are `also_asked` about.
    """
    others = {trait: level for trait, level in persona.all_levels.items() if trait not in TRAITS}
    if unasked := [trait for trait in others if trait not in also_asked]:
        context.progress.warn(
            f"{joined(unasked)}, which only your own --inventory or --traits can ask about.",
            WarningKind.LEFT_OUT,
        )
    if persona.traits:
        return persona.levels | {t: level for t, level in others.items() if t in also_asked}, {}
    if context.targets is not None:
        rows = [row for row in context.targets["targets"] if row["level"]]
        shown = {row["trait"]: row["evidence"] for row in rows if row["inferred"]}
        return {row["trait"]: row["level"] for row in rows}, shown
    inferred = await _infer_levels(persona, context.judges[0])
    levels = {trait: level for trait, (level, _) in inferred.items()}
    return levels, {trait: sentence for trait, (_, sentence) in inferred.items()}


def target_rows(
    levels: Mapping[str, str | None], evidence: Mapping[str, str]
) -> list[dict[str, Any]]:
    return [
        {"trait": trait, "level": level, "inferred": trait in evidence}
        | ({"evidence": evidence[trait]} if trait in evidence else {})
        for trait, level in levels.items()
    ]


async def _infer_levels(persona: Persona, judge: NamedJudge) -> dict[str, tuple[str, str]]:
    """Returns each trait that the description clearly shows, with its level and the telling
    sentence.
    """
    text = "\n\n".join([persona.description, *persona.facts])
    sentences = [text[start:end] for start, end in split_sentences(text)][:MOST_SENTENCES]
    queries = [
        TraitQuery(trait=trait, sentence=sentence, of_description=True)
        for trait in TRAITS
        for sentence in sentences
    ]
    verdicts = await asyncio.gather(*map(judge.rate, queries))
    signs: dict[str, list[tuple[float, int, str]]] = {}
    for query, verdict in zip(queries, verdicts, strict=True):
        if isinstance(verdict, Failure) and verdict.reason not in ANSWERED:
            # Going on would test other traits than a run without this failure.
            raise Stopped(
                f"{judge.name} failed while reading traits from the description "
                f"({verdict.message}). Check the judge, or state [traits] in a persona file."
            )
        if (
            isinstance(verdict, Judgement)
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
