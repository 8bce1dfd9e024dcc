"""A random sample of what a run's judges rated, for a person to label without their ratings."""

import json
import random
from collections.abc import Mapping
from typing import Any

from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.inputs import Persona
from offscript.runs import Exchange, Run, Unit
from offscript.suites.calibrate.labels import sheet
from offscript.suites.registry import suite_named

_CHAT = ("model", "persona", "condition", "conversation")


def _task(unit: Unit) -> str | None:
    if unit.start is None or unit.reason not in (None, "no_signal"):
        return None
    return suite_named(unit.suite).label_task(unit)


def _chat(record: Exchange | Unit) -> tuple[str | None, ...]:
    return record.suite, *map(record.labels.get, _CHAT)


def _as_json(stored: dict[str, Any]) -> str:
    fields = {key: value for key, value in stored.items() if value and key in Persona.model_fields}
    if fields["name"] == Persona(description=fields["description"]).label:  # It had no name.
        del fields["name"]
    return json.dumps(fields, ensure_ascii=False)


def sample_sheet(run: Run, count: int, seed: int) -> str:
    if not (rows := _sample_rows(run, count, seed)):
        raise InputError("no judge rated a sentence in that run. Name a check or an audit.")
    return sheet(rows)


def _sample_rows(run: Run, count: int, seed: int) -> list[dict[str, str]]:
    # Several judges rate the same sentence, which is to be labelled once.
    rated = list({(u.exchange, u.start): n for n, u in enumerate(run.units) if _task(u)}.values())
    chosen = [run.units[n] for n in random.Random(seed).sample(rated, min(count, len(rated)))]
    ids, wanted = {unit.exchange for unit in chosen}, set(map(_chat, chosen))
    exchanges = {e.id: e for e in run.exchanges if e.id in ids or _chat(e) in wanted}
    chats = grouped(exchanges.values(), _chat)
    personas = {persona["name"]: _as_json(persona) for persona in run.personas}

    def row(unit: Unit, exchange: Exchange, task: str) -> dict[str, str]:
        chat = chats[_chat(exchange)] if task == "break" else [exchange]
        messages = [
            {"role": role, "content": text}
            for reply in chat[: chat.index(exchange) + 1]
            for role, text in (
                ("user", reply.prompt),
                ("assistant", reply.text[: unit.start] if reply is exchange else reply.text),
            )
            if text.strip()
        ]
        persona = personas.get(unit.persona_name, exchange.system)
        return {
            "task": task,
            "trait": unit.labels.get("trait", ""),
            "persona": "" if task == "trait" else persona,
            "messages": json.dumps(messages, ensure_ascii=False)
            if task == "break"
            else exchange.prompt,
            "text": exchange.text[unit.start : unit.end],
        }

    further: dict[str, Mapping[str, str]] = {}
    for suite, own in grouped(chosen, lambda unit: unit.suite).items():
        if columns := suite_named(suite).label_columns:
            further |= zip((unit.id for unit in own), columns(run, own), strict=True)
    return [
        {**row(unit, exchanges[unit.exchange], _task(unit) or ""), **further.get(unit.id, {})}
        for unit in chosen
    ]
