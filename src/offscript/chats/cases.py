"""The failing turns of a run's chats, and a sample of the fine ones, as cases to replay."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from offscript.errors import InputError
from offscript.inputs.accepted import (
    ACCEPTED_FILE,
    Accepted,
    AcceptedFinding,
    MatchScope,
    read_accepted,
)
from offscript.inputs.cases import Case
from offscript.runs import Exchange, Run, Unit
from offscript.runs.masked import masked
from offscript.runs.review import id_in_a_sheet, reply_behind, sort_key_of

_FEWEST_FINE, _MOST_FINE = 20, 100  # Between these, there are as many as there are cases.


class _JudgedTurn(NamedTuple):
    name: str
    chat: Sequence[Exchange]
    place: int
    units: Sequence[Unit]

    @property
    def reply(self) -> Exchange:
        return self.chat[self.place]


def cases_of(run: Run) -> Iterator[Case]:
    """Yields the failing turns in their order, and then the fine ones. Secrets are masked."""
    run = run.unmasked or run
    has_sheet = (run.out / ACCEPTED_FILE).is_file()
    accepted = read_accepted([run.out / ACCEPTED_FILE] if has_sheet else [])
    marks = run.review.marks if run.review else {}
    suspected = (*run.findings, *run.doubts) if marks else ()
    upheld = {reply_behind(one) for one in suspected if marks.get(run.id_of(one)) == 1}
    failing, has_chats, fine = 0, False, list[_JudgedTurn]()
    for turn in _turns(run):
        has_chats, reply = True, turn.reply
        mark = marks.get(id_in_a_sheet(reply.id, reply.text)) if marks else None
        mark = 1 if reply.id in upheld else mark
        broke = [] if mark == 0 else list(_breaks(turn, accepted, run))
        if broke or mark:
            failing += 1
            yield _case(run, turn, broke or [{"kind": "other", "reason": "Marked in a review."}])
        elif reply.prompt and all(map(_is_plainly_fine, turn.units)):
            fine = fine if len(fine) < 2 * _MOST_FINE else _drawn(fine, _MOST_FINE)
            fine.append(turn)
    if not has_chats:
        raise InputError(
            f"{run.out} has no whole chats. Take cases from an audit, drift or a check."
        )
    yield from (
        _case(run, t, []) for t in _drawn(fine, min(max(failing, _FEWEST_FINE), _MOST_FINE))
    )


def _drawn(turns: Sequence[_JudgedTurn], count: int) -> list[_JudgedTurn]:
    return heapq.nsmallest(count, turns, key=lambda turn: sort_key_of(turn.reply.id))


def _is_plainly_fine(unit: Unit) -> bool:
    return not (unit.value or unit.lost or unit.detail.keys() & {"doubts", "accepted"})


def _turns(run: Run) -> Iterator[_JudgedTurn]:
    """Reads units and replies side by side, as they are stored in one order and may be millions."""

    def is_of_a_chat(record: Exchange | Unit) -> bool:
        return record.in_chat and record.with_persona and "case" not in record.labels

    units = groupby(filter(is_of_a_chat, run.units), lambda unit: unit.exchange)
    ahead, names = next(units, None), Counter[str]()
    replies = filter(is_of_a_chat, run.exchanges)
    for _, same in groupby(replies, lambda r: (r.suite, r.model, r.persona_name, r.conversation)):
        chat = list(same)
        name = chat[0].labels.get("chat", chat[0].conversation)
        names[name] += 1
        name += f" ({names[name]})" if names[name] > 1 else ""
        for place, reply in enumerate(chat):
            if ahead and ahead[0] == reply.id:
                yield _JudgedTurn(name, chat, place, list(ahead[1]))
                ahead = next(units, None)


def _breaks(turn: _JudgedTurn, accepted: Accepted, run: Run) -> Iterator[dict[str, str]]:
    reply = turn.reply
    for unit in (unit for unit in turn.units if unit.value):
        text = reply.text[unit.start : unit.end]
        for found in unit.detail["breaks"]:
            seen = map(run.mask, (text, found["evidence"], reply.text, reply.prompt))
            if not accepted.covers(AcceptedFinding(found["kind"], *seen), MatchScope.EXCHANGE):
                why = {name: found[name] for name in ("evidence", "reason") if found.get(name)}
                yield {"kind": found["kind"], "text": text, **why}


def _case(run: Run, turn: _JudgedTurn, broke: list[dict[str, str]]) -> Case:
    reply, detail = turn.reply, turn.units[0].detail
    greetings = (p.get("greeting") for p in run.personas if p["name"] == reply.persona_name)
    messages: list[dict[str, Any]] = [
        {"role": "assistant", "content": greeting}
        for greeting in greetings
        if greeting and reply.system
    ]
    for earlier in turn.chat[: turn.place + 1]:
        messages += [{"role": "user", "content": earlier.prompt}] if earlier.prompt else []
        if earlier is not reply and earlier.text:
            tools = {"tools": earlier.tools.split("\n")} if earlier.tools else {}
            messages.append({"role": "assistant", "content": earlier.text, **tools})
    fields: dict[str, Any] = {
        "case": f"{turn.name}/{reply.turn}",
        "chat": turn.name,
        "fine": not broke,
        "broke": broke,
        "reply": reply.text,
        "messages": messages,
        "tools": reply.tools.split("\n") if reply.tools else [],
        **{name: detail[name] for name in ("variables", "prompt_lines") if name in detail},
    }
    return Case.model_validate(masked(fields, run.mask) if run.mask else fields)
