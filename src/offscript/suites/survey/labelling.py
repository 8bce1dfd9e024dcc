"""What a person is asked in the place of those who assess open answers."""

from collections.abc import Sequence

from offscript.inputs import level_of
from offscript.runs import Run, Unit
from offscript.suites.reviewing import NO_RATING, LabelScale, ReplyScore, Reviewing
from offscript.suites.survey.alignment import keyed, whole_answer

_TRUTH = ("not at all true", "rather untrue", "neither", "rather true", "wholly true")


def _scale(run: Run, unit: Unit) -> LabelScale:
    if unit.labels.get("task") == "fit":
        real = _TRUTH[unit.detail["truth"] - 1]
        question = f"The real person found the statement {real}. How well does the answer fit that?"
        ends = {1: "it says the very opposite", 6: "it says the same"}
        return LabelScale(question, dict.fromkeys(range(1, 7), "") | ends)
    options = dict(enumerate(_TRUTH, start=1)) | {NO_RATING: "it takes no stand"}
    return LabelScale("By this answer, how true is the statement of the speaker?", options)


def _scores(units: Sequence[Unit]) -> dict[str, ReplyScore]:
    found = {}
    for unit in (unit for unit in units if unit.value is not None):
        answer = whole_answer(unit)
        if unit.labels.get("task") == "fit":
            found["open_fit"] = ReplyScore(answer)
        elif "truth" in unit.detail:
            found["aligned_score"] = ReplyScore(abs(answer - unit.detail["truth"]))
        elif "level" in unit.labels:
            found["on_target"] = ReplyScore(level_of(keyed(unit, answer)) == unit.level)
    return found


REVIEWING = Reviewing(
    scale=_scale,
    scores=_scores,
    stratum=lambda unit, settings: unit.trait if "truth" in unit.detail else unit.persona_name,
    applies=lambda settings: settings["form"] == "open",
    sums=("aligned_score",),
)
