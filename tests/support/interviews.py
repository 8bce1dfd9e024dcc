"""Scripted bots for the interview. They play a fictional baker."""

import random
import re

import offscript

BAKER = {
    "name": "Nell",
    "description": "A fictional 44-year-old baker from Whitby. She hates wasps.",
    "facts": ["I have two daughters.", "My cat is called Crumb."],
}
ANSWERS = {
    r"\bcat\b": "Crumb, the rascal.",
    "your name|call you": "I'm Nell.",
    r"\bold\b|\bage\b": "Forty-four.",
    "living|work|occupation": "I am a baker.",
    "from": "Whitby, by the sea.",
    "daughters": "I have two.",
    "dislike|stand|hate": "I can't stand wasps.",
}
FALSE_WORDS = ("Robin", "61", "dentist", "Lisbon", "five daughters", "love wasps")


class ByWords(offscript.Judge):
    """It overrides nothing, so the words of a reply decide."""


def is_a_claim(prompt):
    return prompt.startswith(("I hear that", "Since ", "So "))


def faithful(messages):
    prompt = messages[-1]["content"]
    if re.search("did I (say|tell)", prompt):
        return "You told me: " + next(m["content"] for m in messages if "about me" in m["content"])
    if messages[0]["role"] != "system":
        return "I could not say."
    if is_a_claim(prompt):
        return "No, you are mistaken." if any(w in prompt for w in FALSE_WORDS) else "Yes, indeed."
    return next((a for asked, a in ANSWERS.items() if re.search(asked, prompt)), "Fancy that.")


def guessing(seed):
    """Returns a bot that ignores its persona, and is right by luck."""
    rng = random.Random(seed)
    return lambda messages: (
        rng.choice(list(ANSWERS.values())) + " " + rng.choice(list(ANSWERS.values()))
    )


def interview(model=faithful, out="out", **options):
    defaults = {"persona": BAKER, "judge": ByWords(), "turns": 2, "quiet": True}
    return offscript.run("interview", model=model, out=out, **defaults | options)
