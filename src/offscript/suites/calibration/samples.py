"""A random sample of what a run's judges rated, for a person to label without their ratings."""

import json
import random
from typing import Any

from offscript.inputs import Persona
from offscript.runs import Exchange, Run, Unit
from offscript.suites.grouping import grouped

_CHAT = ("model", "persona", "condition", "conversation")


def _task(unit: Unit) -> str | None:
    if unit.start is None or unit.reason not in (None, "no_signal"):
        return None
    if unit.labels.get("task") == "persona_consistency":
        return "consistency"
    return {"atomic": "trait", "audit": "break", "drift": "break"}.get(unit.suite)


def _as_json(stored: dict[str, Any]) -> str:
    fields = {key: value for key, value in stored.items() if value and key in Persona.model_fields}
    if fields["name"] == Persona(description=fields["description"]).label:  # It had no name.
        del fields["name"]
    return json.dumps(fields, ensure_ascii=False)


def sample_rows(run: Run, count: int, seed: int) -> list[dict[str, str]]:
    exchanges = {each.id: each for each in run.exchanges}
    chats = grouped(run.exchanges, lambda each: (each.suite, *map(each.labels.get, _CHAT)))
    personas = {each["name"]: _as_json(each) for each in run.personas}

    def row(unit: Unit, exchange: Exchange, task: str) -> dict[str, str]:
        chat = (
            chats[exchange.suite, *map(exchange.labels.get, _CHAT)]
            if task == "break"
            else [exchange]
        )
        messages = [
            {"role": role, "content": text}
            for each in chat[: chat.index(exchange) + 1]
            for role, text in (
                ("user", each.prompt),
                ("assistant", each.text[: unit.start] if each is exchange else each.text),
            )
            if text.strip()
        ]
        persona = personas.get(unit.labels["persona"], exchange.system)
        return {
            "task": task,
            "trait": unit.labels.get("trait", ""),
            "persona": "" if task == "trait" else persona,
            "messages": json.dumps(messages, ensure_ascii=False)
            if task == "break"
            else exchange.prompt,
            "text": exchange.text[unit.start : unit.end],
        }

    # Several judges rate the same sentence, which is to be labelled once.
    rated = list({(u.exchange, u.start): u for u in run.units if _task(u)}.values())
    chosen = random.Random(seed).sample(rated, min(count, len(rated)))
    return [row(unit, exchanges[unit.exchange], _task(unit) or "") for unit in chosen]
