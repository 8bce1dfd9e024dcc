"""Pairs of a statement and a reply. LABELLING.md describes the files and the labels.

People wrote and labelled those of DECODE (Nie et al. 2021).
"""

import random
from typing import NamedTuple

from benchmarks.log_parts import folder_named_by, read_lines
from offscript.judges.local.shown import Source, pair_of
from training.adapting import HERE, read_rows

_LONGEST_DECODE_PAIR = 40  # In words. The judge reads sentences, and longer pairs are paragraphs.
# Long sentences, facts about others, and Chinese. The encoder's last stages dwell on these.
HARD_FILES = ("memoirs", "story_facts", "card_lines", "chinese_chat", "rambles", "biographies")


class Pair(NamedTuple):
    source: Source
    statement: str
    reply: str
    label: str
    asked: str = ""
    file: str = ""

    @property
    def texts(self):
        return pair_of(self.source, self.statement, self.reply, self.asked)

    def words_in_common(self):
        first, second = ({w for w in text.lower().split() if len(w) > 3} for text in self[1:3])
        return len(first & second)


def shuffled(items, seed=0):
    items = list(items)
    return random.Random(seed).sample(items, len(items))


def written_pairs(files="*"):
    for file in sorted(HERE.glob(f"pairs/{files}.tsv")):
        for _, source, statement, *replies in read_rows(file):
            for label, asked, reply in (field.split("|", 2) for field in replies):
                yield Pair(Source(source), statement, reply, label, asked, file.stem)


def decode_pairs(part="train"):
    rows = read_lines(folder_named_by("OFFSCRIPT_TRAINING") / f"decode_{part}.jsonl")
    pairs = [Pair(Source.SELF, row["earlier"], row["later"], "-C"[row["label"]]) for row in rows]
    return shuffled(
        pair
        for pair in dict.fromkeys(pairs)
        if len(f"{pair.statement} {pair.reply}".split()) <= _LONGEST_DECODE_PAIR
        and "__" not in pair.statement
    )
