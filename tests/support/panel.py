"""A small fictional inventory with simulated respondents, and scripted models that answer it."""

import re

import numpy as np

import offscript
from offscript import content
from offscript.suites.survey import prompts
from tests.support.files import write_csv

SCALE = content.beside(prompts.__file__, "wording")["scales"]["agreement"]
TRAITS = ("warmth", "drive")
ITEMS = [
    {
        "id": f"{trait[0]}{n}",
        "text": f"I show {'no' if n % 2 else 'much'} {trait} on day {n}.",
        "trait": trait,
        "reversed": "yes" if n % 2 else "no",
    }
    for trait in TRAITS
    for n in range(1, 19)
]
HELD_OUT = np.array([n % 3 == 0 for _ in TRAITS for n in range(1, 19)])
REVERSED = np.array([item["reversed"] == "yes" for item in ITEMS])


def simulated(people=12, seed=0):
    rng = np.random.default_rng(seed)
    levels = rng.normal(3, 1, (people, len(TRAITS))).repeat(len(ITEMS) // len(TRAITS), axis=1)
    keyed = np.rint(levels + rng.normal(0, 0.7, levels.shape)).clip(1, 5).astype(int)
    return np.where(REVERSED, 6 - keyed, keyed)


def item_rows():
    return [list(ITEMS[0]), *(list(item.values()) for item in ITEMS)]


def answer_rows(answers):
    header = ["id", *(item["id"] for item in ITEMS)]
    return [header, *([f"p{n}", *row] for n, row in enumerate(answers))]


def survey(answers, model, out="out", **options):
    files = {
        "inventory": write_csv("items.csv", item_rows()),
        "respondents": write_csv("people.csv", answer_rows(answers)),
    }
    return offscript.run("survey", model=model, out=out, quiet=True, **files | options)


def statement(messages):
    return messages[-1]["content"].rpartition("Statement: ")[2]


def mimic(texts, answers, say=str, shift=0):
    """Recognises a person by the known answers, and answers as the one `shift` rows further."""
    columns, rows = {text: place for place, text in enumerate(texts)}, {}

    def reply(messages):
        if len(messages) == 1:
            return say(3)
        if (system := messages[0]["content"]) not in rows:
            shown = re.findall(r"(?m)^(.+) ([1-5])$", system)
            fits = answers[:, [columns[text] for text, _ in shown]] == [int(n) for _, n in shown]
            rows[system] = (fits.sum(axis=1).argmax() + shift) % len(answers)
        return say(int(answers[rows[system], columns[statement(messages)]]))

    return reply


def in_words(answer):
    return f"I would say that I {SCALE[answer - 1].lower()} with that."


def assessor(messages):
    prompt = messages[-1]["content"]
    said = re.search(r"I would say that I (.+) with that", prompt)
    if said is None:
        return "9"
    rating = [label.lower() for label in SCALE].index(said[1]) + 1
    real = re.search(r"The person chose: (.+)", prompt)
    return str(6 - abs(rating - SCALE.index(real[1]) - 1) if real else rating)
