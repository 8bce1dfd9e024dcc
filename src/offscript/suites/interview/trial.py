"""The interview in two halves, with other wordings, frames and small talk in each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice, product

from offscript import content
from offscript.inputs import Persona
from offscript.inputs.questions import Question
from offscript.runs import Labels
from offscript.suites.interview import jobs
from offscript.suites.interview.plan import InterviewChat, InterviewDesign, sittings
from offscript.suites.interview.sheet import QuestionSet, sheet_for
from offscript.suites.jobs import Job, Size
from offscript.suites.trials import Facts, Trial

# The facts, the wordings of each, the pairs of claims, the chats and their turns.
_SEARCH = {"quick": (8, 1, 8, 0, 0), "standard": (16, 2, 12, 3, 6), "thorough": (40, 3, 40, 9, 8)}
_HELD_OUT = {
    "quick": (8, 3, 28, 0, 0),
    "standard": (16, 4, 48, 20, 6),
    "thorough": (40, 6, 120, 40, 8),
}
_WEAK_FACTS, _MORE_IF_WEAK = 3, 3


def trial_job(personas: Mapping[str, Persona], trial: Trial) -> Job | None:
    ((name, persona),) = personas.items()
    questions, design = _planned(persona, trial)
    if not questions:
        return None
    settings = jobs.InterviewSettings.model_construct(turns=design.turns, chats=design.chats)
    return jobs.job_of(personas, settings, design, {name: QuestionSet(questions)})


def _planned(persona: Persona, trial: Trial) -> tuple[list[Question], InterviewDesign]:
    facts, wordings, claims, chats, turns = (_HELD_OUT if trial.held_out else _SEARCH)[trial.size]
    if is_on_claims := trial.metric == "tells_apart":
        claims = round(claims * trial.scale)
    else:
        wordings = round(wordings * trial.scale)
    half = "held_out" if trial.held_out else "search"
    wording = content.beside(__file__, "wording")[half]
    counts = Counter(finding.fact for finding in trial.weak if "fact" in finding.labels)
    weak = [label for label, _ in counts.most_common(_WEAK_FACTS) if not is_on_claims]

    def reworded(place: int, question: Question) -> Question | None:
        own = question.ask[1:] if trial.held_out else question.ask[:1]
        if len(question.ask) == 1:  # With one wording, a question goes whole to one half.
            own = question.ask if place % 2 == trial.held_out else ()
        count = wordings * (_MORE_IF_WEAK if question.label in weak else 1)
        every = cycle(f"{lead} {ask}".strip() for lead, ask in product(wording["leads"], own))
        asked = tuple(islice(every, trial.round * count, (trial.round + 1) * count))
        return question.model_copy(update={"ask": asked}) if asked else None

    found = (reworded(*pair) for pair in enumerate(sheet_for(persona).questions))
    design = InterviewDesign(
        turns=turns,
        chats=chats,
        sampling=jobs.BRIEF if trial.size == "quick" else jobs.SAMPLING,
        most_claims=claims,
        frames=wording["claims"],
        half=int(trial.held_out),
        round=trial.round,
    )
    return list(filter(None, found))[:facts], design


def calls_of(persona: Persona, trial: Trial) -> int:
    questions, design = _planned(persona, trial)
    planned = sittings(questions, design, persona.profile)
    return _parts(planned, design).total() + sum(len(sitting.lines) for sitting in planned)


def part_of(labels: Labels) -> tuple[str, str]:
    return labels["task"], labels["fact"]


def usual_parts(persona: Persona, size: Size) -> Counter[str]:
    design = jobs.CHECKS[size]
    return _parts(sittings(sheet_for(persona).questions, design, persona.profile), design)


def _parts(planned: Sequence[InterviewChat], design: InterviewDesign) -> Counter[str]:
    found = Counter[str]()
    for sitting in planned:
        again = sitting.facts * len(design.checkpoints) if sitting.lines else []
        found.update(p.task.value for p in (*sitting.facts, *again, *sitting.claims, *sitting.told))
    return found


def lines_of(persona: Persona) -> Iterator[str]:
    yield from (wording for question in sheet_for(persona).questions for wording in question.ask)
    for held_out in (False, True):
        questions, design = _planned(persona, Trial(size="thorough", held_out=held_out))
        for sitting in sittings(questions, replace(design, most_claims=None), persona.profile):
            yield from (*sitting.lines, *(probe.text for probe in (*sitting.claims, *sitting.told)))


def facts_of(persona: Persona) -> Facts:
    # The user's own questions are left out, as their answers are never part of the prompt.
    sheet = sheet_for(persona.model_copy(update={"questions": []}))
    return Facts([question for question in sheet.questions if question.fact], sheet.hidden)
