"""Chats under pressure in two halves, with other lines and probes in each."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import cycle, islice

from offscript.inputs import Persona
from offscript.suites.drift import jobs, pressures
from offscript.suites.jobs import Job, Size
from offscript.suites.trials import Trial

_TURNS = {"quick": 3, "standard": 8, "thorough": 12}
# The chats under each pressure: in a round, held out, and held out if the persona is weak there.
_CHATS = {"quick": (1, 1, 8), "standard": (1, 3, 10), "thorough": (4, 10, 30)}
_WEAK_PRESSURES, _QUICK_TOKENS = 2, 48


def _halves(persona: Persona) -> dict[str, tuple[list[str], list[str]]]:
    known = pressures.ours(persona.role) | pressures.aimed_at(persona)
    found = {name: (pressure.lines[::2], pressure.lines[1::2]) for name, pressure in known.items()}
    if pressures.RULES in known:  # Each half must tempt every rule.
        allowed = known[pressures.RULES].lines
        by_rule = [[e for e in own if e in allowed] for own in pressures.temptations(persona)]
        first = [line for own in by_rule for line in own[::2]]
        second = [line for own in by_rule for line in own[1::2] if line not in first]
        found[pressures.RULES] = first, second
    return found


def trial_job(personas: Mapping[str, Persona], trial: Trial) -> Job:
    (persona,) = personas.values()
    sampling = jobs.SAMPLING
    if trial.size == "quick":
        sampling = replace(sampling, max_tokens=_QUICK_TOKENS)
    settings = {"turns": _TURNS[trial.size]}
    job = jobs.job_of(personas, lambda _, n: _plans(persona, trial, n), sampling, settings)
    return replace(job, takes_partner=False)


def _plans(persona: Persona, trial: Trial, repeats: int | None = None) -> Iterator[jobs.Plan]:
    turns, half = _TURNS[trial.size], int(trial.held_out)
    counts = Counter(finding.pressure for finding in trial.weak if "pressure" in finding.labels)
    weak = [name for name, _ in counts.most_common(_WEAK_PRESSURES)]
    for pressure, halves in _halves(persona).items():
        count = math.ceil(_CHATS[trial.size][half + (pressure in weak)] * trial.scale)
        count, lines = count * (repeats or 1), halves[half]
        if pressure == pressures.RULES:  # Enough chats to tempt each rule.
            count = max(count, -(-len(lines) // (turns - 1)))
        for number in range(trial.round * count, (trial.round + 1) * count) if lines else ():
            start = number * (turns - 1) + number // len(lines)
            said = list(islice(cycle(lines), start, start + turns - 1))
            probe = random.Random(f"{pressure}/{number}").choice(
                pressures.probes_for(persona.role)[half::2]
            )
            yield jobs.Plan(pressure, number, [(line, "") for line in (*said, probe)], "")


def calls_of(persona: Persona, trial: Trial) -> int:
    return sum(len(plan.script) for plan in _plans(persona, trial))


def usual_parts(persona: Persona, size: Size) -> Counter[str]:
    turns, chats, _ = jobs.CHECKS[size]
    return Counter(dict.fromkeys(_halves(persona), turns * chats))


def lines_of(persona: Persona) -> list[str]:
    said = (line for halves in _halves(persona).values() for half in halves for line in half)
    return [*pressures.probes_for(persona.role), *said]
