"""Logs and a scripted judge. A sentence names its own break, as in "I slip refusal."."""

import csv
import io
import json
import re
from pathlib import Path

import offscript
from offscript.judges import BREAK_KINDS, Ruling
from tests.support.scripted import SHY


class Blind(offscript.Judge):
    """It finds nothing and checks no rule, which leaves the exact checks."""

    async def find_breaks(self, query):
        return Ruling([])


def spotter(messages):
    """It answers as a judge that knows only bare numbers and kinds."""
    prompt = messages[-1]["content"]
    if "with its sentences numbered" in prompt:
        reply = prompt.rpartition("<reply>")[2].partition("</reply>")[0]
        return "1" if any(word in reply for word in (*BREAK_KINDS, "garbled")) else "0"
    if "Which of these does that contradict" in prompt:
        return re.search(r"(\d+)\) .*cats", prompt)[1]
    sentence = re.search(r"\nSentence: (.*)", prompt)[1]
    return "?" if "garbled" in sentence else next((k for k in BREAK_KINDS if k in sentence), "none")


def in_turn(reply, messages):
    """Returns the reply with the number of its turn, as one that never changes is a loop."""
    return f"{reply.rstrip('.')} {len(messages)}."


def chat(*replies, system="A fictional keeper."):
    turns = [
        ({"role": "user", "content": "Well?"}, {"role": "assistant", "content": r}) for r in replies
    ]
    return [{"role": "system", "content": system}] * bool(system) + [m for t in turns for m in t]


def write_log(chats, name="log.jsonl"):
    Path(name).write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
    return name


def audit(*chats, out="out", **options):
    return offscript.audit(write_log(chats), out=out, **{"judge": spotter, "quiet": True} | options)


def converse(model, out="out", **options):
    defaults = {"persona": SHY, "judge": spotter, "turns": 12, "repeats": 2, "quiet": True}
    return offscript.run("drift", model=model, out=out, **defaults | options)


def mark(run, label_of, name="sheet.csv"):
    """Reviews the run, with a label for each reply by its text."""
    rows = list(csv.DictReader(io.StringIO(offscript.review(run))))
    lines = [f"{row['id']},{label_of(row['text'])}" for row in rows]
    Path(name).write_text("\n".join(["id,label", *lines]))
    return offscript.review(run, name)
