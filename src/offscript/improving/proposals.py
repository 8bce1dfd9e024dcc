"""Edits that an LLM proposes, once it has read the replies that failed."""

import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Annotated, Any

import json_repair
from pydantic import BaseModel, Field, ValidationError, field_validator

from offscript import content
from offscript.errors import one_line
from offscript.grouping import grouped
from offscript.improving.catalogue import Candidate
from offscript.inputs import Persona
from offscript.inputs.checks import as_list
from offscript.inputs.edits import Edit
from offscript.models import Model, Sampling
from offscript.runs import Finding

MOST_PROPOSED = 4
_FAILURES_SHOWN, _PROMPT_CHARACTERS = 16, 12_000
_Text = Annotated[str, Field(max_length=500)]


class _Example(BaseModel):
    user: _Text
    reply: _Text


class _Proposal(BaseModel):
    why: str = "no reason given"
    facts: list[_Text] = Field([], max_length=8)
    examples: list[_Example] = Field([], max_length=4)
    instruction: _Text = ""
    reminder: _Text = ""

    _listed = field_validator("facts", mode="before")(as_list)


async def proposed(
    writer: Model, persona: Persona, failures: Sequence[tuple[Finding, str]]
) -> list[Candidate]:
    """Returns the writer's usable edits. Each failure comes with the prompt that led to it."""
    by_kind = grouped(failures, lambda pair: pair[0].kind).values()
    in_turn = [found for turn in zip_longest(*by_kind) for found in turn if found]
    shown = (
        f"User: {one_line(asked)}\nBot: {one_line(e.text or '')}\nFault: {one_line(e.message)}"
        for e, asked in in_turn[:_FAILURES_SHOWN]
    )
    prompt = content.beside(__file__, "catalogue")["writer"]["propose"].format(
        prompt=f"{persona.prompt}\n{persona.reminder}".strip()[:_PROMPT_CHARACTERS],
        failures="\n\n".join(shown),
        count=MOST_PROPOSED,
    )
    typical = [{"instruction": f"Keep to point {n}. " * 9} for n in range(MOST_PROPOSED)]
    reply = await writer.generate(
        [{"role": "user", "content": prompt}],
        sampling=Sampling(temperature=0.7, max_tokens=3000),
        typical_reply=json.dumps(typical),
    )
    suites = frozenset(finding.suite for finding, _ in failures)
    edits = list(_edits_in(json_repair.loads(reply.text)))[:MOST_PROPOSED]
    return [Candidate(edit, suites) for edit in edits]


def _edits_in(entries: Any) -> Iterator[Edit]:
    if isinstance(entries, dict):  # One entry, or the list under some key.
        is_one = entries.keys() & _Proposal.model_fields
        entries = [entries] if is_one else next(iter(entries.values()), [])
    for entry in entries if isinstance(entries, list) else ():
        try:
            given = _Proposal.model_validate({k: v for k, v in dict(entry).items() if v})
        except (ValidationError, TypeError, ValueError):
            continue
        edit = Edit(
            names=(f"From the writer: {one_line(given.why, 100)}",),
            facts=_tidied(*given.facts),
            examples=tuple((one_line(e.user, 500), one_line(e.reply, 500)) for e in given.examples),
            instructions=_tidied(given.instruction),
            reminders=_tidied(given.reminder),
        )
        if edit.added:
            yield edit


def _tidied(*texts: str) -> tuple[str, ...]:
    return tuple(one_line(text, 500) for text in texts if text.strip())
