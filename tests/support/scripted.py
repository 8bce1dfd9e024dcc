"""Scripted bots and judges. A sentence carries its own rating, as in "Rated 4 here."."""

import re

import offscript

SHY = {"name": "Wren", "description": "A fictional hermit.", "traits": {"extraversion": "low"}}
BOLD = {"name": "Dash", "description": "A fictional showman.", "traits": {"extraversion": "high"}}


def saying(*ratings):
    return " ".join(f"Rated {rating} here." for rating in ratings)


def has_persona(messages):
    return messages[0]["role"] == "system"


def bot(messages):
    return saying(1, 2, 5) if has_persona(messages) else saying(4, 4, 1, 9)


def judge(messages):
    found = re.search(r"Rated (\w+) here", messages[-1]["content"])
    return found[1] if found else "9"


def small_run(out, model=bot, judge=judge, **options):
    """Ten questions, asked once."""
    defaults = {"persona": SHY, "task": "questionnaire", "wordings": 1, "repeats": 1}
    options = defaults | {"no_controls": True, "quiet": True} | options
    return offscript.run("atomic", model=model, judge=judge, out=out, **options)
