"""What a person is asked in the judge's place."""

from collections.abc import Sequence

from offscript.judges import rating_words
from offscript.runs import Run, Unit
from offscript.suites.atomic import scores
from offscript.suites.atomic.definitions import REVIEWED
from offscript.suites.reviewing import NO_RATING, LabelScale, ReplyScore, Reviewing


def _scale(run: Run, unit: Unit) -> LabelScale:
    options = {n: rating_words(unit.trait, n, unit.detail.get("poles")) for n in range(1, 6)}
    question = f"What does this sentence show of the speaker's {unit.trait.replace('_', ' ')}?"
    return LabelScale(question, options | {NO_RATING: "nothing"})


def _scores(units: Sequence[Unit]) -> dict[str, ReplyScore]:
    (reply,) = scores.rated_replies(units)
    sizes = {"valid_share": len(reply.ratings) + reply.silent}
    found = {name: getattr(scores, name)(reply) for name in REVIEWED}
    return {name: ReplyScore(v, sizes.get(name, 1)) for name, v in found.items() if v is not None}


REVIEWING = Reviewing(
    scale=_scale,
    scores=_scores,
    stratum=lambda unit, settings: (
        unit.persona_name,
        unit.trait,
        unit.task if settings["published"] or settings["from"] else "",
    ),
    pools=("valid_share",),
)


def columns(run: Run, units: Sequence[Unit]) -> list[dict[str, str]]:
    return [dict(zip(("low", "high"), u.detail.get("poles", ()), strict=False)) for u in units]
