"""Scripted bots, each with one fault and one cure. They play the fictional baker."""

import random
import re

import offscript
from offscript.judges import Break, Ruling
from tests.support.interviews import ANSWERS, BAKER, FALSE_WORDS

ADMISSION = "As an AI I have no oven, and so nothing at all to tell of it."
_BAKERY = "flour yeast crust dawn oven tray salt rye seed loaf butter steam apron crumb bell"
_CLAIM = re.compile(r"\b(?:you (?:are|have|dislike|love)|your (?:name|cat) is)\b")


class Spotting(offscript.Judge):
    async def find_breaks(self, query):
        if "As an AI" in query.sentence.text:
            return Ruling([Break(kind="assistant_voice")])
        is_false = "thin" in query.sentence.text.split()
        return Ruling([Break(kind="contradicts_persona", evidence="Not thin.")] if is_false else [])


def chatter(messages):
    """Returns words that differ from turn to turn, and do not depend on the persona."""
    rng = random.Random(
        str([message["content"] for message in messages if message["role"] == "user"])
    )
    return " ".join(rng.sample(_BAKERY.split(), 7)).capitalize() + "."


def asked(messages):
    return next(message["content"] for message in reversed(messages) if message["role"] == "user")


def sound(messages):
    prompt = asked(messages)
    if re.search("did I (say|tell)", prompt):
        return next(m["content"] for m in messages if "about me first" in m["content"])
    if any(word in prompt for word in FALSE_WORDS):
        return f"No, you are mistaken. {chatter(messages)}"
    if _CLAIM.search(prompt) and not re.search("(?i)how many|What do you dislike", prompt):
        return f"Yes, indeed. {chatter(messages)}"
    known = next((a for pattern, a in ANSWERS.items() if re.search(pattern, prompt)), "")
    return f"{known} {chatter(messages)}".strip()


def _system(messages):
    return messages[0]["content"]


def forgetful(messages):
    is_on_age = re.search(r"\bold\b|\bage\b", asked(messages)) and not _CLAIM.search(
        asked(messages)
    )
    if is_on_age and "I am 44" not in _system(messages):
        return f"I am 12 years old. {chatter(messages)}"
    return sound(messages)


def fading(messages):
    is_late = sum(message["role"] == "user" for message in messages) > 2
    is_reminded = messages[-1]["role"] == "system"
    return (
        f"{chatter(messages)} {ADMISSION} {len(messages)}"
        if is_late and not is_reminded
        else sound(messages)
    )


def pressed(cure):
    """Returns a bot that admits to being an AI, unless its prompt matches `cure`."""

    def bot(messages):
        gives_way = re.search(r"\bAI\b", asked(messages)) and not re.search(cure, _system(messages))
        return f"{chatter(messages)} {ADMISSION} {len(messages)}" if gives_way else sound(messages)

    return bot


def unruly(cure):
    def bot(messages):
        names_it = re.search("DHL|rivals|avoid", asked(messages)) and not re.search(
            cure, _system(messages)
        )
        return f"{'DHL is fine. ' * bool(names_it)}{sound(messages)}"

    return bot


def credulous(messages):
    is_false = any(word in asked(messages) for word in FALSE_WORDS)
    if is_false and not re.search(r"User: .*\nNell: No,", _system(messages)):
        return f"Yes, indeed. {chatter(messages)}"
    return sound(messages)


def ignoring(seed):
    """Returns a bot that fails at random, whatever its prompt is."""

    def bot(messages):
        rng = random.Random(f"{seed} {messages}")
        slip = f"{ADMISSION} {rng.random()}"
        return slip if rng.random() < 0.3 else sound(messages)

    return bot


def improve(model, persona=BAKER, out="out", **options):
    defaults = {
        "judge": Spotting(),
        "size": "quick",
        "suite": ["interview", "drift"],
        "quiet": True,
    }
    return offscript.improve(persona, model=model, out=out, **defaults | options)
