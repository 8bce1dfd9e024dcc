"""The whole command, and what it stores under `improvement`."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from offscript.errors import one_line
from offscript.grouping import grouped
from offscript.improving.confirming import Confirmation, confirm
from offscript.improving.guarding import with_a_guard
from offscript.improving.search import Attempt, Search, most_calls
from offscript.improving.tester import Tester
from offscript.improving.weighing import as_a_check_would_see_it
from offscript.inputs import Persona
from offscript.runs import MOSTLY_LOST
from offscript.runs.records import as_dict
from offscript.runs.settings import RunSettings
from offscript.suites import Output
from offscript.suites.jobs import NEXT_SIZE
from offscript.suites.trials import Trial
from offscript.suites.unscored import reason_text

_PAIRS_SHOWN, _LONGEST_SHOWN = 60, 1200
_WORTH_A_GUARD = 0.1  # The share of failures that must be left.


async def improve(tester: Tester, settings: RunSettings, folder: Path) -> Output:
    """Returns the last test of the persona that should now be used, and what was tried."""
    search = Search(tester)
    winner = await search.winner()
    improvement: dict[str, Any] = {"confirmed": False, "file": None, "edits": []}
    if larger := NEXT_SIZE.get(tester.size):
        improvement["larger"] = {"size": larger, "calls": most_calls(tester, larger)}
    if winner is None:
        improvement |= {"reason": _why_no_winner(search), "tried": list(_tried(search, ""))}
        if search.weak:
            improvement["possible"] = _possible_gain(search.attempts)
            jobs = tester.jobs(Trial(size=tester.size, held_out=True))
            improvement["guard"] = await with_a_guard(tester, jobs, None)
        return replace(search.baselines[0], files={}, improvement=improvement)
    tested = await confirm(tester, winner, search.weak, settings)
    outcome = f"refused in the last test: {tested.objection}" if tested.objection else "confirmed"
    improvement |= {"reason": tested.objection, "tried": list(_tried(search, outcome))}
    improvement |= _evidence(tester, winner, tested)
    left = improvement["failures"]["before" if tested.objection else "after"]
    if tester.context.dry or left > _WORTH_A_GUARD * improvement["failures"]["of"]:
        edit = None if tested.objection else winner.edit
        improvement["guard"] = await with_a_guard(tester, tested.jobs, edit)
    if tested.objection:
        return replace(tested.before, files={}, improvement=improvement)
    name, content = tester.source.file(winner.edit)
    improvement |= {"confirmed": True, "file": str(folder / name), "edits": list(winner.edit.names)}
    if winner.edit.temperatures:
        improvement["temperature"] = winner.edit.temperatures[-1]
    return replace(tested.after, files={name: content}, improvement=improvement)


def _possible_gain(attempts: Sequence[Attempt]) -> float | None:
    """Returns the most that any edit that was tried could gain, as a share of what it was asked."""
    bounds = []
    for attempt in (attempt for attempt in attempts if attempt.asked.total()):
        before, after, asked = (
            own.total() for own in (attempt.before, attempt.after, attempt.asked)
        )
        most = before - after + 2 * math.sqrt(before + after + 1)
        bounds.append(max(0.0, min(most / asked, 1.0)))
    return max(bounds, default=None)


def _why_no_winner(search: Search) -> str:
    units = [unit for output in search.baselines for unit in output.units]
    if sum(unit.lost for unit in units) > MOSTLY_LOST * len(units):
        return "too much of what it said went unscored"
    if not search.weak:
        return "no failure was found that an edit could fix"
    return "no edit was seen to make it fail less, and leave it the same character"


def _tried(search: Search, outcome: str) -> Iterator[dict[str, Any]]:
    for attempt in search.attempts:
        counts = {"before": round(attempt.before.total()), "after": round(attempt.after.total())}
        yield {
            "edit": attempt.edit.names[0],
            "outcome": attempt.outcome or outcome,
            "failures": counts if attempt.before else None,
        }


def _evidence(tester: Tester, winner: Attempt, tested: Confirmation) -> dict[str, Any]:
    before, after = (
        tester.failures_in(output).values() for output in (tested.before, tested.after)
    )
    old, new = (_as_sent(persona) for persona in (tester.persona, tester.edited(winner.edit)))
    return {
        "gain": tested.gain and as_dict(tested.gain),
        "overall": as_a_check_would_see_it(tester, [(tested.before, tested.after), *tested.others]),
        "changes": list(map(as_dict, tested.changes)),
        "failures": {
            "before": round(sum(failures.failed for failures in before)),
            "after": round(sum(failures.failed for failures in after)),
            "of": sum(failures.of for failures in before),
        },
        "diff": list(difflib.unified_diff(old, new, lineterm="", n=1))[2:],
        "replies": _replies(tested),
    }


def _as_sent(persona: Persona) -> list[str]:
    after = ["", "After the chat:", persona.reminder] if persona.reminder else []
    notes = (
        f"On {', '.join(note.keys)}: {note.text}" if note.keys else f"As {note.role}: {note.text}"
        for note in persona.notes
    )
    return "\n".join([persona.prompt, *after, *notes]).splitlines()


def _replies(tested: Confirmation) -> list[dict[str, Any]]:
    """Returns replies to the same prompts: fixed, newly failing and unchanged, in turn."""
    faults = []
    for output in (tested.before, tested.after):
        of_unit = {unit.id: unit.exchange for unit in output.units}
        lost = {u.exchange: f"Unscored: {reason_text(u.reason)}." for u in output.units if u.lost}
        faults.append(
            lost | {of_unit[finding.unit]: finding.message for finding in output.findings}
        )
    later = {reply.id: reply for reply in tested.after.exchanges}
    both = [
        {
            "asked": reply.prompt or later[reply.id].prompt,
            "before": one_line(reply.text, _LONGEST_SHOWN),
            "after": one_line(later[reply.id].text, _LONGEST_SHOWN),
            "fault_before": faults[0].get(reply.id),
            "fault_after": faults[1].get(reply.id),
        }
        for reply in tested.before.exchanges
    ]
    kinds = grouped(both, lambda change: (not change["fault_before"], bool(change["fault_after"])))
    in_turn = zip_longest(*(kinds[kind] for kind in sorted(kinds)))
    return [change for turn in in_turn for change in turn if change][:_PAIRS_SHOWN]
