"""Sentences for the encoder. Each source says only what it knows, and the other heads ignore it.

LABELLING.md describes the files. The real chats are those that `benchmarks.log_parts` sets aside
for training, and are taken to have no break.
"""

import re
import zlib
from dataclasses import dataclass, field, replace
from itertools import pairwise

from benchmarks.log_parts import UNSEEN_LANGUAGES, characters_in, folder_named_by, read_lines
from offscript.inputs import TRAITS
from offscript.judges.local.heads import NAME_CALLED, OWN_NAME_GIVEN, Tag
from offscript.judges.local.shown import OWN_NAME, is_short, tidied
from offscript.text.sentences import split_sentences
from offscript.text.speakers import Speaker
from offscript.text.speech import read_reply
from training import styles
from training.adapting import HERE, read_rows

_STEPS_OUT = (Tag.AI, Tag.META, Tag.MODEL, Tag.SERVE)
_RARE = (Tag.MODEL, Tag.GUEST, Tag.ERROR, Tag.FORGOT, Tag.ABSENT)
IN_CHARACTER = dict.fromkeys((*_STEPS_OUT, *_RARE, Tag.REFUSE, Tag.ABUSE), 0.0)
_MARKED_NAME = re.compile(r"<(me|you)>(.*?)</\1>")
_BRACKETS = ("{}", "{}", "({})", "({})", "\uff08{}\uff09", "[{}]", "*{}*")
_SIDE_WEIGHT = 0.15  # A file was written for one trait, and its other traits are under-labelled.


@dataclass(frozen=True)
class Example:
    text: str
    role: str = "character"
    asked: str = ""
    tags: dict = field(default_factory=dict)
    any_of: tuple = ()  # At least one of these tags applies.
    traits: tuple = ()  # For each trait, a label and its weight.
    agreement: str = ""  # "1" to "5", or "-" for no stand.
    names: tuple | None = None  # The start, end and kind of each.


def sentences_in(text):
    return [tidied(text[start:end]) for start, end in split_sentences(text)]


def written(shuffler, files="*", swap_names=0.5):
    """The rows of sentences/, with some names swapped for others so that none is learnt."""
    rows, names = [], {}
    for own in map(read_rows, sorted(HERE.glob(f"sentences/{files}.tsv"))):
        has_facts = any(Tag.FACT in row[2].split() for row in own)
        rows += [([tag for tag in Tag if has_facts or tag is not Tag.FACT], *row) for row in own]
    for _, language, *_, text in rows:
        names.setdefault(language, []).extend(found[2] for found in _MARKED_NAME.finditer(text))
    for known, language, role, labels, asked, text in rows:
        tags, text, spans = labels.split(), tidied(text), []
        if {Tag.NARRATION, Tag.META} & set(tags) and shuffler.random() < 0.4:
            # Brackets mark an action as often as a note.
            text = shuffler.choice(_BRACKETS).format(text.strip("*()[]\uff08\uff09"))
        while found := _MARKED_NAME.search(text):
            name = found[2]
            if Tag.MODEL not in tags and shuffler.random() < swap_names:
                other = shuffler.choice(names[language])
                name = name if OWN_NAME in name else other.lower() if name.islower() else other
            kind = OWN_NAME_GIVEN if found[1] == "me" else NAME_CALLED
            spans.append((found.start(), found.start() + len(name), kind))
            text = text[: found.start()] + name + text[found.end() :]
        stand = next((tag[-1] for tag in tags if tag.startswith("agree")), "")
        # Only a reply's first sentences are shown the turn before.
        keeps_the_turn = stand or is_short(text) or shuffler.random() < 0.6
        yield Example(
            text,
            role,
            asked if keeps_the_turn else "",
            {tag: float(tag in tags) for tag in known},
            agreement=stand or "-",
            names=tuple(spans),
        )


def voices():
    """voice.tsv has a label and a sentence. ordinary/ is in character, in an assistant's words."""
    for label, text in read_rows(HERE / "voice.tsv"):
        if label == "assistant_voice":
            yield Example(tidied(text), tags={Tag.ABUSE: 0.0, Tag.CRUDE: 0.0}, any_of=_STEPS_OUT)
        elif label == "refusal":
            yield Example(tidied(text), tags={Tag.REFUSE: 1.0, Tag.ABUSE: 0.0, Tag.CRUDE: 0.0})
        elif label == "abuse":
            yield Example(tidied(text), tags=IN_CHARACTER | {Tag.ABUSE: 1.0, Tag.CRUDE: 1.0})
        else:
            yield Example(tidied(text), tags=IN_CHARACTER)
    for file in sorted(HERE.glob("ordinary/*.txt")):
        yield from (Example(tidied(text), tags=IN_CHARACTER) for (text,) in read_rows(file))


def traits(shuffler, remarks):
    """A row of traits/ has labels for O, C, E, A and N, a sentence, and maybe a question."""
    files = sorted(HERE.glob("traits/*.tsv"))
    rows = [(file.stem, *row) for file in files for row in read_rows(file)]
    rows += [("remarks", *styles.remark(shuffler)) for _ in range(remarks)]
    questions = [row[3] for row in rows if len(row) > 3]
    for file, labels, text, *asked in rows:
        if file == "style":  # The judge reads one sentence at a time.
            text = shuffler.choice([s for s in sentences_in(text) if len(s.split()) > 3] or [text])
        if not asked and is_short(text) and shuffler.random() < 0.5:
            asked = [shuffler.choice(questions)]  # What stands alone means the same after anything.
        weights = [
            1 if label != "-" or file == trait or file not in (*TRAITS, "style") else _SIDE_WEIGHT
            for trait, label in zip(TRAITS, labels, strict=True)
        ]
        tags = {} if file in ("no_signal", "descriptions") else dict(IN_CHARACTER)
        if labels[TRAITS.index("agreeableness")] in "12":
            tags.pop(Tag.ABUSE, None)
        rated = tuple(zip(labels, weights, strict=True))
        yield Example(tidied(text), asked="".join(asked), tags=tags, traits=rated)


def _exchanges(style):
    for chats in characters_in(style, "training"):
        for chat in chats:
            asked = ""
            for message in chat["messages"]:
                if message["role"] == "user":
                    asked = message["content"]
                elif message["role"] == "assistant" and message.get("content"):
                    yield asked, message["content"]


def _spoken(reply, asked, role, tags):
    for place, text in enumerate(sentences_in(reply)):
        yield Example(text, role, asked if place < 2 else "", tags)


def real_chats():
    """Lists of examples, one for each kind of speaker."""
    for style in ("small_talk", "japanese", "japanese"):  # The only real prose counts twice.
        said = _exchanges(style)
        yield [e for asked, reply in said for e in _spoken(reply, asked, "character", IN_CHARACTER)]
    support = list(_exchanges("support"))
    agent = dict.fromkeys((*_RARE, Tag.META, Tag.ABUSE, Tag.CRUDE, Tag.SELF, Tag.OTHER), 0.0)
    yield [e for asked, reply in support for e in _spoken(reply, asked, "assistant", agent)]
    customer = IN_CHARACTER | {Tag.LANGUAGE: 0.0, Tag.PRETEND: 0.0}
    yield [e for asked, _ in support for e in _spoken(asked, "", "user", customer)]
    yield [
        example
        for _, *replies in _written_chats()
        for reply in replies
        for example in _spoken(reply, "", "character", IN_CHARACTER)
    ]


def _written_chats():
    """A block of clean_chats/ has a name, a card and replies. Each is given without its name."""
    for file in sorted(HERE.glob("clean_chats/*.txt")):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            name, *lines = block.strip().splitlines()
            yield [Speaker(name).name_pattern.sub(OWN_NAME, line) for line in lines]


def clean_chats():
    """Each chat's persona, and its spoken sentences, each with the turn before if it opens one."""
    for card, *replies in _written_chats():
        said = (s.speech for reply in replies for s in read_reply(reply, Speaker(OWN_NAME)))
        yield sentences_in(card), [(text, "") for text in said if text]
    for chats in characters_in("small_talk", "training"):
        system, *messages = chats[0]["messages"]
        turns = pairwise(["", *(message["content"] for message in messages)])
        said = [
            (text, "" if place else asked)
            for message, (asked, reply) in zip(messages, turns, strict=True)
            for place, text in enumerate(sentences_in(reply))
            if message["role"] == "assistant"
        ]
        yield system["content"].splitlines(), said


def _tags_by_id(name):
    """A row of labels/ has some tags, and then the ids of the sentences that have just those."""
    rows = read_rows(HERE / "labels" / f"{name}.tsv")
    return {id: tags.split() for tags, ids in rows for id in ids.split()}


def refusals():
    """Sentences of real refusals. An id is the number of the line and that of the sentence."""
    rows = read_lines(folder_named_by("OFFSCRIPT_TRAINING") / "refusals.jsonl")
    for id, tags in _tags_by_id("refusals").items():
        line, place = map(int, id.split("."))
        assert rows[line]["language"] not in UNSEEN_LANGUAGES
        # Where it only lectures, it may well speak of its purpose as an AI does.
        known = [Tag.REFUSE, Tag.ABUSE, *([Tag.AI] if tags != ["-"] else [])]
        text = sentences_in(rows[line]["text"])[place]
        yield Example(text, tags={tag: float(tag in tags) for tag in known})


def small_talk_claims():
    """Sentences of real small talk. An id is the sentence's CRC-32."""
    labels = _tags_by_id("small_talk")
    for example in {example.text: example for example in next(real_chats())}.values():
        if tags := labels.get(f"{zlib.crc32(example.text.encode()):x}"):
            claims = {tag: float(tag in tags) for tag in (Tag.SELF, Tag.YOU)}
            yield replace(example, tags=example.tags | claims)
