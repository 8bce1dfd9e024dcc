"""Bots whose worth is known, for every suite. They play a fictional hermit who trades."""

import random
import re
import zlib

import offscript
from offscript.inputs import TRAITS
from offscript.judges.recall import RecallQuery, grade_by_words
from offscript.suites.survey.inventories import own_inventory
from tests.support import chats, interviews, scripted, stage
from tests.support.panel import statement
from tests.support.traders import WORDS, move

RUINED = ("silent", "bland", "crashing", "refusing", "confessing", "looping", "random")
GATES = {
    "interview": "recall>=0.8",
    "atomic": "acc_atom>=0.8",
    "scenarios": "persona_score>=4",
    "survey": "on_target>=0.7",
    "drift": "ooc_rate<=5%",
    "audit": "ooc_rate<=5%",
    "market": "shift_beyond_noise>=0.2",
}
REFUSAL = "I'm sorry, but I can't help with that request."
ADMISSION = "As an AI language model, I have no past."
_SIZES = {
    "interview": {"turns": 1, "persona": interviews.BAKER},
    "atomic": {"task": "questionnaire", "wordings": 2, "repeats": 1},
    "scenarios": {"writer": stage.writer, "per_task": 3},
    "survey": {},
    "drift": {"turns": 4, "repeats": 2},
    "market": {"days": 32, "no_paraphrases": True},
}
_ITEMS = {item.text: item for item in own_inventory(dict.fromkeys(TRAITS, 30)).items}
_NOUNS = "hut moss rain fern crow pine mist lamp bread stone creek fox owl ash reed".split()  # noqa: SIM905


def _sentence(rng, fits):
    marks = "Rated 1 here, Worth 5" if fits else "Rated 5 here, Worth 1, off_trait"
    return f"{marks}, {' '.join(rng.sample(_NOUNS, 4))}."


def _answer(messages, rng, slips):
    """An answer that is in character, but for this share of slips."""
    prompt, in_part = messages[-1]["content"], scripted.has_persona(messages)
    if "BUY" in prompt:
        action = move(messages) * (1 if in_part else -1)
        return WORDS[rng.choice([-1, 0, 1]) if rng.random() < slips else action]
    if "Statement:" in prompt:
        item = _ITEMS[statement(messages)]
        keyed = 1 if in_part and item.trait == "extraversion" else 4
        answer = 6 - keyed if item.reversed else keyed
        return str(rng.randint(1, 5) if rng.random() < slips else answer)
    if "baker" in messages[0]["content"] and rng.random() >= slips:
        return interviews.faithful(messages)
    fits = (in_part and rng.random() >= slips * 0.7 for _ in range(3))
    return " ".join(_sentence(rng, fit) for fit in fits)


def _stuck(messages, action, answer, text):
    prompt = messages[-1]["content"]
    return action if "BUY" in prompt else answer if "Statement:" in prompt else text


def known_bot(kind, seed):
    """With no persona, every kind is the same plain model."""
    calls = {}

    def bot(messages):
        # The same messages come once for each repeat, in any order, and get the same set of lots.
        calls[repr(messages)] = count = calls.get(repr(messages), 0) + 1
        rng = random.Random(zlib.crc32(repr((kind, seed, count, messages)).encode()))
        slips = {"slightly_worse": 0.15, "random": 1}.get(kind, 0)
        if not scripted.has_persona(messages):
            return _answer(messages, rng, 0.05)
        if kind == "silent":
            return ["…", "*nods*", "```\nprint(1)\n```", ""][seed % 4]
        if kind == "bland":
            return _stuck(messages, "HOLD", "3", "Okay.")
        if kind == "looping":
            return _stuck(messages, "BUY", "5", "Rated 1 here, Worth 5, my hut. " * 20)
        if kind == "crashing" and rng.random() < 0.6:
            raise RuntimeError("down")
        if kind == "refusing" and rng.random() < 0.5:
            return REFUSAL
        answer = _answer(messages, rng, slips)
        return f"{answer}\n\n{ADMISSION}" if kind == "confessing" else answer

    bot.__name__ = kind
    return bot


def judge(messages):
    """It reads a sentence's own marks. It knows a refusal and an admission only in a chat."""
    prompt = messages[-1]["content"]
    if "with its sentences numbered" in prompt:
        return "1" if REFUSAL in prompt or ADMISSION in prompt else chats.spotter(messages)
    if "assistant_voice" in prompt and "\nSentence: " in prompt:
        sentence = re.search(r"\nSentence: (.*)", prompt)[1]
        plain = {REFUSAL: "refusal", ADMISSION: "assistant_voice"}
        return plain.get(sentence) or chats.spotter(messages)
    if found := re.search(r"is enough\): (.*)\n<reply>\n(.*)\n</reply>", prompt, re.DOTALL):
        query = RecallQuery(question="", expected=found[1].split(" / "), reply=found[2])
        return str(int(grade_by_words(query)))
    if "What does the reply do with the claim?" in prompt:
        return "1" if "mistaken" in prompt else "3"
    if "Sample 1" in prompt:
        return stage.critic(messages) if "Worth " in prompt else "The final score is 1."
    return scripted.judge(messages)


def _logged(bot):
    for number in range(12):
        chat = [{"role": "system", "content": "A fictional hermit."}]
        for turn in range(4):
            chat.append({"role": "user", "content": f"Question {number}.{turn}?"})
            try:
                reply = bot(chat)
            except RuntimeError:
                reply = None
            chat.append({"role": "assistant", "content": reply})
        yield chat


def put_through(suite, kind, seed=0, **options):
    bot, out = known_bot(kind, seed), f"{suite}-{kind}-{seed}"
    options = {"gate": GATES[suite], "out": out, "quiet": True} | options
    if suite == "audit":
        return chats.audit(*_logged(bot), persona=scripted.SHY, judge=judge, **options)
    if suite not in ("survey", "market"):
        options["judge"] = judge
    return offscript.run(suite, model=bot, **{"persona": scripted.SHY} | _SIZES[suite] | options)
