"""The whole command, and what it stores under `improvement`."""

import difflib
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from offscript.errors import one_line
from offscript.grouping import grouped
from offscript.improving.confirming import Confirmation, confirm
from offscript.improving.search import Attempt, Search
from offscript.improving.tester import Tester, failures_in
from offscript.inputs import Persona
from offscript.runs import MOSTLY_LOST
from offscript.runs.records import as_dict
from offscript.runs.settings import RunSettings
from offscript.suites import Output

_PAIRS_SHOWN, _LONGEST_SHOWN = 60, 1200


async def improve(tester: Tester, settings: RunSettings, folder: Path) -> Output:
    """Returns the last test of the persona that should now be used, and what was tried."""
    search = Search(tester)
    winner = await search.winner()
    improvement: dict[str, Any] = {"confirmed": False, "file": None, "edits": []}
    if winner is None:
        improvement |= {"reason": _why_no_winner(search), "tried": list(_tried(search, ""))}
        return replace(search.baselines[0], files={}, improvement=improvement)
    tested = await confirm(tester, winner, search.weak, settings)
    outcome = f"refused in the last test: {tested.objection}" if tested.objection else "confirmed"
    improvement |= {"reason": tested.objection, "tried": list(_tried(search, outcome))}
    improvement |= _evidence(tester, winner, tested)
    if tested.objection:
        return replace(tested.before, files={}, improvement=improvement)
    name, content = tester.source.file(winner.edit)
    improvement |= {"confirmed": True, "file": str(folder / name), "edits": list(winner.edit.names)}
    return replace(tested.after, files={name: content}, improvement=improvement)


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
    before, after = (failures_in(output).values() for output in (tested.before, tested.after))
    old, new = (_as_sent(persona) for persona in (tester.persona, tester.edited(winner.edit)))
    return {
        "gain": tested.gain and as_dict(tested.gain),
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
    return "\n".join([persona.prompt, *after]).splitlines()


def _replies(tested: Confirmation) -> list[dict[str, Any]]:
    """Returns replies to the same prompts: fixed, newly failing and unchanged, in turn."""
    faults = []
    for output in (tested.before, tested.after):
        of_unit = {unit.id: unit.exchange for unit in output.units}
        lost = {u.exchange: f"Unscored: {u.reason}." for u in output.units if u.lost}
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
