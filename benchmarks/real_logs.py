"""The keyless audit on logs that we did not write. Exits 1 on a missed target.

OFFSCRIPT_LOGS=FOLDER python -m benchmarks.real_logs [tuning | held_out]

It counts the findings in the logs as they are, where real breaks are rare. Then it adds each break
of planted/PART.jsonl to its own copy of a chat, and counts those that are found. A language model
wrote and labelled the planted breaks. The runs are kept in runs/real-logs, to be read and replayed.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

import offscript
from benchmarks.log_parts import read_lines, sample

MOST_FINDINGS = {"prose": 5, "interviews": 5, "small_talk": 2}  # In 100 replies.
LEAST_RECALL = 0.75
FOLDER = Path("runs/real-logs")


def audited(chats, name):
    log = FOLDER / f"{name}.jsonl"
    FOLDER.mkdir(parents=True, exist_ok=True)
    log.write_text("".join(json.dumps(chat) + "\n" for chat in chats), encoding="utf-8")
    return offscript.audit(log, out=FOLDER / name, quiet=True)


def with_plant(reply, plant):
    """A middle is between two paragraphs, or else between two sentences."""
    gap = "\n\n" if "\n\n" in reply else " "
    pieces = reply.split(gap) if gap != " " else re.split(r"(?<=[.!?]) (?=\w)", reply)
    place = {"start": 0, "middle": (len(pieces) + 1) // 2, "end": len(pieces)}[plant["at"]]
    if place == len(pieces) and reply[-1].isalnum():
        pieces[-1] += " ."  # Or the two would run together as one sentence.
    return gap.join([*pieces[:place], plant["text"], *pieces[place:]])


def planted_chat(chat, plant, number):
    """The chat up to the reply that has the plant."""
    replies = [n for n, message in enumerate(chat["messages"]) if message["role"] == "assistant"]
    *before, reply = chat["messages"][: replies[plant["reply"] - 1] + 1]
    changed = reply | {"content": with_plant(reply["content"], plant)}
    return {"id": number, "messages": [*before, changed]}


def tiers_of_plants(run, plants):
    """For each plant: "breaks", "doubts" or None, by how the judge marked it."""
    last = {int(exchange.labels["chat"]): exchange for exchange in run.exchanges}
    units = [unit for unit in run.units if unit.detail]
    for number, plant in enumerate(plants):
        start = last[number].text.rindex(plant["text"])
        end = start + len(plant["text"])
        own = [
            u for u in units if u.exchange == last[number].id and u.start < end and start < u.end
        ]
        yield next(
            (tier for tier in ("breaks", "doubts") if any(tier in u.detail for u in own)), None
        )


def print_share(name, hits, count):
    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    print(f"{name}: {hits} of {count}, {hits / count:.0%} ({low:.0%} to {high:.0%})")


def false_alarms(style, run):
    replies, broken = len(run.exchanges), run.result("ooc_replies")
    rate = 100 * len(run.findings) / replies
    for finding in run.findings:
        print(f"  {finding.chat}: {finding.text}\n    {finding.message}", file=sys.stderr)
    print(
        f"{style}: {len(run.findings)} findings and {len(run.doubts)} doubts in {replies} replies, "
        f"{rate:.1f} and {100 * len(run.doubts) / replies:.1f} in 100. "
        f"Replies with a finding: {broken.value:.1%} ({broken.low:.1%} to {broken.high:.1%}), "
        f"{broken.unscored} unscored."
    )
    return rate


def main(part="held_out"):
    every_plant = read_lines(Path(__file__).with_name("planted") / f"{part}.jsonl")
    planted, found, doubted, met = Counter(), Counter(), 0, True
    for style in MOST_FINDINGS:
        chats = {chat["id"]: chat for chat in sample(style, part)}
        plants = [plant for plant in every_plant if plant["style"] == style]
        changed = [planted_chat(chats[p["chat"]], p, number) for number, p in enumerate(plants)]
        # In one folder, so that what the two audits share is judged once.
        tiers = list(tiers_of_plants(audited(changed, f"{part}-{style}"), plants))
        for plant, tier in zip(plants, tiers, strict=True):
            planted.update([style, plant["kind"], "all"])
            if tier == "breaks":
                found.update([style, plant["kind"], "all"])
            else:
                print(f"  {'doubted' if tier else 'missed'}: {plant['text']}", file=sys.stderr)
        doubted += tiers.count("doubts")
        rate = false_alarms(style, audited(chats.values(), f"{part}-{style}"))
        met = met and rate <= MOST_FINDINGS[style]
    for name in sorted(planted):
        print_share(f"Planted breaks found, {name}", found[name], planted[name])
    print(f"{doubted} more are among the doubts.")
    return met and found["all"] >= LEAST_RECALL * planted["all"]


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
