"""Rows for the models that read a prompt. LABELLING.md describes the files."""

import random

from offscript.judges.local.shown import Source
from training.adapting import HERE, read_rows
from training.pair_data import written_pairs

# A model of words cannot know that "Never went" is a fact and "Never go" an order, unless it has
# met each form of the verb. So each is set before endings that tell it nothing.
_ORDERS = """{} | {} | Never {} | Do not {} | Don't {} | Only {} | Please {} | For those, {}
| Politely {} | You must {} | You should never {} | You must not {} | You are not allowed to {}
| The assistant must {} | The agent should not {} | Pip must never {} | The narrator should {}
| If they insist, {} | When asked, {} | Before you reply, {} | If unsure, do not {} | Try to {}
| IMPORTANT: never {} | Make sure to {} | Under no circumstances {} | You may not {}"""
_FACTS = """Never {past} | Never {past} | Always {past} | Always {third} | Never {third}
| {third}
| {third} | {past} | She never {third} | He does not {base} | He {past} | I never {base} | I {base}
| I don't {base} | You {past} | You have never {past} | Customers can {base} | It {third}
| `tool` {third} | Likes to {base} | We {base} | Pip always {third} | If it fails, it {third}"""
_PLAINEST = ("{}", "Never {}", "Never {}", "Always {}", "Always {}")
_SUBJECTS = ("Zeph", "She ", "He ", "Her ", "His ", "The ", "A ", "I ", "i ", "You are ")
_EACH_VERB = 10


def rows_of(files):
    return [row for file in sorted(HERE.glob(f"{files}.tsv")) for row in read_rows(file)]


def description_rows():
    """The lines of personas in pairs/ that speak of the character, and give it no order."""
    pairs = (pair for pair in written_pairs() if pair.source is Source.PERSONA)
    lines = dict.fromkeys(pair.statement for pair in pairs)
    return [("other", line) for line in lines if line.startswith(_SUBJECTS) and "must" not in line]


def verb_rows(sentences):
    """prompts/verbs.txt has verbs, with the past of the irregular ones behind a slash."""
    rng, verbs = random.Random(0), (HERE / "prompts" / "verbs.txt").read_text().split()
    bases = {verb.partition("/")[0] for verb in verbs}
    split = (text.partition(" ") for label, text in sentences if label == "rule")
    endings = [rest for first, _, rest in split if first.lower() in bases]
    orders, facts = ([frame.strip() for frame in text.split("|")] for text in (_ORDERS, _FACTS))
    for verb in verbs:
        base, _, past = verb.partition("/")
        stem = base[:-1] + "ie" if base[-1] == "y" and base[-2] not in "aeiou" else base
        third = stem + ("es" if stem.endswith(("s", "sh", "ch", "o")) else "s")
        past = past or stem.removesuffix("e") + "ed"
        for frame in [*rng.sample(orders, _EACH_VERB), *_PLAINEST]:
            yield "rule", f"{frame.format(base)} {rng.choice(endings)}"
        for frame in rng.sample(facts, _EACH_VERB):
            if past != base or "past" not in frame:
                said = frame.format(base=base, past=past, third=third)
                yield "other", f"{said} {rng.choice(endings)}"
