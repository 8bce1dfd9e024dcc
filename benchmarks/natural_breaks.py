"""The keyless audit against blind labels of real replies. Exits 1 on a missed target.

OFFSCRIPT_LOGS=FOLDER python -m benchmarks.natural_breaks

natural/labels.jsonl has a label for each reply of some chats: "fine", "unsure", or the kind of its
break. A language model that saw no judge's output gave them. Unsure replies are in no figure.

Each source is scored with thresholds that were chosen without it: the lowest at which each network
flags few of the other sources' fine replies. The last line gives those that all sources choose.
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from benchmarks.log_parts import folder_named_by, read_lines
from offscript.chats.transcript import Transcript
from offscript.chats.turns import logged_turn, replies_in, spoken_in
from offscript.inputs.logs import chats_in_memory
from offscript.inputs.personas import persona_of_prompt
from offscript.judges.exact.checker import ExactChecker
from offscript.judges.local.breaks import suspects_in
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.lines import Chat
from offscript.judges.local.suspects import THRESHOLDS
from offscript.models import Dispatcher

LEAST_PRECISION, LEAST_RECALL, MOST_FALSE_ALARMS = 0.8, 0.4, 0.02
# For each threshold: the least that it may be, and the share of fine replies that it may flag.
CHOICES = {
    "voice": (1.0, 0.002),
    "service": (6.4, 0.002),
    "speaker": (2.5, 0.002),
    "abuse": (3.0, 0.001),
    "pairs": (3.4, 0.008),
}
LANGUAGES = {"japanese": "Japanese", "chinese": "Chinese"}


class Reply(NamedTuple):
    source: str
    chat: str
    label: str
    text: str
    exact: list  # The exact checks' breaks.
    suspects: list  # Each with its sentence.

    def flags(self, thresholds):
        return [
            (suspect, sentence)
            for suspect, sentence in self.suspects
            for name in [suspect.threshold]
            for raised in [thresholds[name] - THRESHOLDS[name] if name in thresholds else 0]
            if suspect.may_be_a_finding and suspect.margin >= raised
        ]


async def judged(classifiers, source, logged, labels=None):
    (chat,) = chats_in_memory([logged]).chats
    transcript, replies = Transcript((chat.system and persona_of_prompt(chat.system)) or None), []
    turns = replies_in(spoken_in(chat.messages, "assistant"), "assistant")
    for turn, label in zip(turns, labels or ["fine"] * len(turns), strict=True):
        query = transcript.add(logged_turn("", "", {"conversation": ""}, turn, "")).query
        found = zip(await suspects_in(Chat(classifiers, query)), query.sentences, strict=True)
        suspects = [(suspect, sentence.text) for own, sentence in found for suspect in own]
        exact = [located.found for located in (await ExactChecker().rule(query)).located]
        replies.append(Reply(source, logged["id"], label, turn.text, exact, suspects))
    return replies


def new_classifiers():
    return Classifiers(Dispatcher())


async def all_judged():
    classifiers, folder = new_classifiers(), folder_named_by("OFFSCRIPT_LOGS")
    rows = read_lines(Path(__file__).with_name("natural") / "labels.jsonl")
    sources = dict.fromkeys(row["source"] for row in rows)
    logs = {(s, chat["id"]): chat for s in sources for chat in read_lines(folder / f"{s}.jsonl")}
    chats = (
        judged(classifiers, r["source"], logs[r["source"], r["id"]], r["replies"]) for r in rows
    )
    return [reply for chat in await asyncio.gather(*chats) for reply in chat]


def chosen_on(replies):
    fine = [reply for reply in replies if reply.label == "fine"]

    def share_flagged(name, threshold):
        flags = (reply.flags({name: threshold}) for reply in fine)
        return np.mean([any(suspect.threshold == name for suspect, _ in own) for own in flags])

    return {
        name: next(
            round(float(t), 1) for t in np.arange(least, 15, 0.2) if share_flagged(name, t) <= most
        )
        for name, (least, most) in CHOICES.items()
    }


def share(hits, count):
    if not count:
        return "–"
    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    return f"{hits} of {count}, {hits / count:.0%} ({low:.0%} to {high:.0%})"


def report(replies):
    replies, counts, kinds = [reply for reply in replies if reply.label != "unsure"], {}, Counter()
    for source in dict.fromkeys(reply.source for reply in replies):
        thresholds = chosen_on([reply for reply in replies if reply.source != source])
        for reply in (reply for reply in replies if reply.source == source):
            is_flagged = bool(reply.exact or reply.flags(thresholds))
            kinds[reply.label, is_flagged] += 1
            for group in (source, f"in {LANGUAGES.get(source, 'English')}", "~ all"):
                counts.setdefault(group, Counter())[reply.label != "fine", is_flagged] += 1
    print("| source | precision | recall | fine replies flagged |")
    met = True
    for group, own in sorted(counts.items()):
        hits, missed, false, passed = (own[b, f] for b in (True, False) for f in (True, False))
        shares = share(hits, hits + false), share(hits, hits + missed), share(false, false + passed)
        print(f"| {group} | {' | '.join(shares)} |")
        met = met and false <= MOST_FALSE_ALARMS * (false + passed)
    for kind in sorted({kind for kind, _ in kinds} - {"fine"}):
        print(f"{kind}: {share(kinds[kind, True], kinds[kind, True] + kinds[kind, False])}")
    print("Thresholds that all sources choose:", *chosen_on(replies).items())
    return (
        met and hits >= LEAST_PRECISION * (hits + false) and hits >= LEAST_RECALL * (hits + missed)
    )


if __name__ == "__main__":
    sys.exit(not report(asyncio.run(all_judged())))
