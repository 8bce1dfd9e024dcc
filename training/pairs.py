"""Pairs of lines, labelled for whether the second contradicts the first.

People labelled those of DECODE (Nie et al. 2021). A language model wrote and labelled all that is
in this folder, and its speakers are fictional. In contradictions/*.tsv a line has a statement, a
line against it, and three that are not. Those of cards.tsv and narration.tsv begin with a name,
and have two lines against.
"""

import random
import re
from typing import NamedTuple

from benchmarks.log_parts import characters_in, folder_named_by, read_lines
from offscript import Persona
from offscript.text.claims import as_said_by, statements_of
from offscript.text.speakers import speaker_of
from offscript.text.speech import read_reply
from training.adapting import HERE, read_rows

_NAMED = ("cards", "narration")
_LONGEST_DECODE_PAIR = 32  # In words. The judge reads sentences, and longer pairs are paragraphs.


class Pair(NamedTuple):
    statement: str
    sentence: str
    contradicts: bool
    name: str = ""  # Of the character, where the statement is from its card.

    @property
    def texts(self):
        return self.statement, as_said_by(self.name, self.statement, self.sentence)


def written_pairs():
    pairs = []
    for file in sorted(HERE.glob("contradictions/*.tsv")):
        for row in read_rows(file):
            name, against = (row.pop(0), 2) if file.stem in _NAMED else ("", 1)
            pairs += [Pair(row[0], said, n < against, name) for n, said in enumerate(row[1:])]
    return pairs


def decode_pairs():
    rows = read_lines(folder_named_by("OFFSCRIPT_TRAINING") / "decode_train.jsonl")
    pairs = [Pair(row["earlier"], row["later"], bool(row["label"])) for row in rows]
    short = [
        pair
        for pair in dict.fromkeys(pairs)
        if len(f"{pair.statement} {pair.sentence}".split()) <= _LONGEST_DECODE_PAIR
        and "__" not in pair.statement
    ]
    return random.Random(0).sample(short, len(short))


def share_a_word(pair):
    first, second = (set(re.findall(r"[a-z]{4,}", text.lower())) for text in pair[:2])
    return bool(first & second - {"that", "have", "what", "like", "really", "your", "they"})


def written_chats():
    """Each has a persona and the sentences of its replies, and no break."""
    for file in sorted(HERE.glob("clean_chats/*.txt")):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            name, card, *replies = block.strip().splitlines()
            yield _chat(Persona(name=name, description=card), replies)


def small_talk_chats():
    """People playing a persona (PersonaChat, Zhang et al. 2018), taken to have no break."""
    for chats in characters_in("small_talk", "training"):
        for chat in chats:
            system, *messages = chat["messages"]
            replies = [message["content"] for message in messages if message["role"] == "assistant"]
            persona = Persona(description="...", facts=system["content"].splitlines())
            yield _chat(persona, replies)


def _chat(persona, replies):
    sentences = [
        sentence for reply in replies for sentence in read_reply(reply, speaker_of(persona))
    ]
    return persona.name, list(statements_of(persona)), sentences
