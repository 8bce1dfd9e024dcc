"""What `offscript show` prints of a persona, a log or a file of prices."""

import json
import shlex
from pathlib import Path
from typing import Any

from rich.table import Table

from offscript.errors import one_line, printable
from offscript.inputs.persona_files import read_persona
from offscript.inputs.rules import Rule, rules_of
from offscript.judges.exact.checker import KIND_BY_TOPIC
from offscript.phrases import counted, joined
from offscript.reporting.terminal import new_console, new_table

_NOTE_CONDITIONS = {
    "delay": "from message {}",
    "probability": "{:g}% of the time",
    "sticky": "staying for {} messages",
    "cooldown": "then resting for {} messages",
    "groups": "as one of the group {}",
    "keys": "on: {}",
}


def print_personas(shown: dict[str, Any] | list[dict[str, Any]]) -> None:
    for place, persona in enumerate(shown if isinstance(shown, list) else [shown]):
        if place:
            print()
        _print_persona(persona)


def _print_persona(persona: dict[str, Any]) -> None:
    traits = "\n".join(f"{trait}: {target}" for trait, target in persona["traits"].items())
    inferred = ", as its description suggests" if persona.get("is_ai_inferred") else ""
    rows = {
        "Name": persona["name"],
        "Description": persona["description"],
        "Facts": "\n".join(persona["facts"]),
        "Traits": traits or "none stated: a run infers them from the description",
        "Role": persona["role"] + (", as inferred" if persona["role_inferred"] else ""),
        "May say it is an AI": f"yes{inferred}" if persona["is_ai"] else "no",
        "Scenario": persona["scenario"],
        "Greeting": persona["greeting"],
        "Example dialogue": persona["examples"],
        "Instructions": persona["instructions"],
        "After the chat": persona.get("reminder"),
        "Notes": "\n".join(map(_note_line, persona.get("notes", []))),
        "Questions": "\n".join(question["ask"][0] for question in persona.get("questions", [])),
        "Rules": "\n".join(map(_rule_line, rules_of(read_persona(persona)))),
        "Variables": "\n".join(
            f"{name}: {', '.join(values) or 'no value yet'}"
            for name, values in persona.get("variables", {}).items()
        ),
        "Pressures": ", ".join(persona.get("pressures", ())),
        "System prompt": "the description, word for word"
        if persona["system_prompt"] == persona["description"]
        else persona["system_prompt"] or "built from the fields above",
        "Paraphrases": "\n".join(persona["paraphrases"]),
        "Trades": "yes: a check has it trade too" if persona["trades"] else "",
    }
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for heading, value in rows.items():
        if value:
            table.add_row(heading, printable(value))
    new_console().print(table)


def _note_line(note: dict[str, Any]) -> str:
    where = f"sent at depth {note['depth']}" if "depth" in note else "sent with the prompt"
    parts = ["scanned for the keys of other notes" if note.get("silent") else where]
    for field, wording in _NOTE_CONDITIONS.items():
        if (value := note.get(field)) is not None:
            parts.append(wording.format(", ".join(value) if isinstance(value, list) else value))
    return f"{one_line(note['text'])}\n  {', '.join(parts)}"


def _rule_line(rule: Rule) -> str:
    checks = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}"
        for checks in rule.checks
        for name, value in checks.given().items()
    ]
    if rule.topic is not None:
        checks.append(KIND_BY_TOPIC[rule.topic])
    if rule.needs_a_judge:
        checks.append("and by an LLM judge, if there is one" if checks else "only by an LLM judge")
    return f"{rule.text}{' (critical)' * rule.is_critical}\n  checked: {', '.join(checks)}"


def print_draft(path: Path, persona: dict[str, Any]) -> None:
    counts = {
        "rule": persona.get("rules", ()),
        "secret": persona.get("checks", {}).get("secrets", ()),
        "variable": persona.get("variables", ()),
        "question": persona.get("questions", ()),
        "pressure": persona.get("pressures", ()),
    }
    found = joined(counted(len(own), noun) for noun, own in counts.items() if own) or "no rules"
    lines = [
        f"Wrote {path}: {persona['name']}, in the role of {persona['role']}, with {found}.",
        "Read it, and correct what is wrong. Then:",
        f"  offscript audit LOGS --persona {shlex.quote(str(path))}",
    ]
    new_console().print(printable("\n".join(lines)), soft_wrap=True)


def print_prices(days: list[dict[str, Any]]) -> None:
    table = new_table("Date", "Close")
    for day in days if len(days) <= 10 else [*days[:5], None, *days[-5:]]:
        table.add_row(*((day["date"], f"{day['close']:.8g}") if day else ("…", "")))
    new_console().print(table, f"{len(days):,} trading days.")


def print_chats(chats: list[dict[str, Any]]) -> None:
    console = new_console()
    for chat in chats[:3]:
        console.print(printable(chat["id"]), style="bold")
        for message in chat["messages"][:6]:
            console.print(printable(f"  {message['role']}: {one_line(message['content'], 140)}"))
    count = sum(len(chat["messages"]) for chat in chats)
    tools = sum(len(chat.get("tools", ())) for chat in chats)
    traffic = f" Tool calls and results: {tools:,}." if tools else ""
    console.print(f"\nChats: {len(chats):,}. Messages in all: {count:,}.{traffic}")
