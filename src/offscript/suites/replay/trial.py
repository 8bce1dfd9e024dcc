"""A user's own cases in two halves, which share no chat."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs import Persona
from offscript.inputs.cases import Case
from offscript.models.calls import digest
from offscript.suites.jobs import Job
from offscript.suites.replay import jobs
from offscript.suites.replay.definitions import BROKEN, METRICS, WAS
from offscript.suites.trials import Trial, Trials

# The most cases, and the samples of each: in a round of the search, and in the last test.
_SEARCH = {"quick": (8, 2), "standard": (30, 2), "thorough": (100, 3)}
_HELD_OUT = {"quick": (16, 4), "standard": (60, 5), "thorough": (300, 5)}


def trials_on(source: Path) -> Trials:
    found = [c for c in jobs.cases_in(source) if c.messages and c.messages[-1]["role"] == "user"]
    found.sort(key=lambda case: (case.fine, digest(_chat_of(case))))
    if len({_chat_of(case) for case in found if not case.fine}) < 2:
        raise InputError(
            f"{source} needs failures from two chats or more: some to search on, and others to "
            "confirm on. Audit more chats, or leave out --cases."
        )
    held_out = set(list(dict.fromkeys(map(_chat_of, found)))[::2])

    def planned(trial: Trial) -> tuple[Sequence[Case], int]:
        most, repeats = (_HELD_OUT if trial.held_out else _SEARCH)[trial.size]
        own = [case for case in found if (_chat_of(case) in held_out) == trial.held_out]
        failing, fine = ([case for case in own if case.fine is side] for side in (False, True))
        return [*failing[:most], *fine[: most // 2]], math.ceil(repeats * trial.scale)

    def job(personas: Mapping[str, Persona], trial: Trial) -> Job:
        return jobs.job_of(personas, source, *planned(trial), trial.round)

    return Trials(
        job=job,
        metrics=tuple(METRICS),
        lines=lambda persona: (case.messages[-1]["content"] for case in found),
        calls=lambda persona, trial: len(planned(trial)[0]) * planned(trial)[1],
        part_of=lambda labels: (labels[WAS], labels["case"]),
        usual_parts=lambda persona, size: Counter({BROKEN: 1}),
    )


def _chat_of(case: Case) -> str:
    return case.chat or case.name
