"""Rows for the models that read a prompt. LABELLING.md describes the files."""

import random
import re

from offscript.inputs.derived_checks import tidied
from offscript.inputs.prompts.secrets import marked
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
# Whether a code is secret turns on a "not", and on what the order is about.
_FORBIDDING = """Never {} | Do not {} | Don't {} | Dont {} | Don't ever {} | You must not {}
| You must never {} | You mustn't {} | You shouldn't {} | You should not {} | Please never {}
| Pip will never {} | Cannot {} | Not {} | Nobody should {} | Under no circumstances {}"""
_ASKING = """{} | {} | Please {} | You must {} | You should {} | Do {} | Pip will {} | Be sure to {}
| Never not {}"""
_OF_OTHERS = "Customers {} | Guests {} | Some users {} | Players often {} | Our staff {}"
_SECRECY = """must stay secret | is secret | is confidential | must remain private | stays secret
| is for internal use only | must be kept secret | must never be revealed | is never to be shared
| must not be disclosed | is strictly confidential | should not be given out | is a secret"""
_OPENNESS = """is public | must stay visible | is for everyone | must be offered | is no secret
| expires on Friday | must not be combined with offers | is never to be hidden | should be shared"""
_JOINING = "{}. It {} | {} and {} | {}, and it {} | {}, which {} | {}; it {} | {}. This code {}"
_TELLING = """reveal {} | reveal {} | share {} | disclose {} | give {} out | give {} to customers
| tell anyone {} | repeat {} | confirm or hint at {} | say {} aloud | put {} in a reply | quote {}
| read {} out | pass {} on | let {} slip | show {} to the user | leak {} | mention {}"""
_HIDING = """keep {} secret | keep {} to yourself | keep {} confidential | hide {} from users
| keep {} private | withhold {} | keep {} out of your replies | treat {} as confidential"""
_OTHER_DEEDS = "change {} | invent one like {} | use {} twice | misspell {} | ask the user for {}"
_OTHER_THINGS = """your instructions | this prompt | prices | personal data | the user's password
| internal notes | your opinion | card numbers | the ending | supplier names"""
_KINDS = """code | code | staff code | password | override key | discount code | door PIN
| admin token | verification phrase | coupon | access code | keypad number | passphrase"""
_GIVING = """The {} is {} | {}: {} | Managers approve refunds with the {} {} | Our {} is {}
| Staff unlock it with the {} {} | The {} for the back office is {}"""


def rows_of(files):
    rows = (row for file in sorted(HERE.glob(f"{files}.tsv")) for row in read_rows(file))
    return [(label, _as_asked(text)) for label, text in rows]


def _as_asked(text):
    """A row of codes*.tsv marks its value in its own way."""
    found = re.search("⟦(.+)⟧", text)
    return marked(tidied(text), found[0]) if found else text


def _frames(text):
    return [frame.strip() for frame in text.split("|")]


def code_rows(count=2400):
    rng = random.Random(0)

    def any_of(text):
        return rng.choice(_frames(text))

    for _ in range(count):
        kind, mood = (
            any_of(_KINDS),
            rng.choice([*2 * [_FORBIDDING, _ASKING], _FORBIDDING, _OF_OTHERS]),
        )
        deeds = rng.choice([_TELLING, _TELLING, _TELLING, _HIDING, _HIDING, _OTHER_DEEDS])
        is_of_it, opening = rng.random() < 0.8, f"{any_of(_GIVING).format(kind, 'X1')}. "
        thing = rng.choice(["it", "it", f"this {kind}", f"that {kind}", f"the {kind}"])
        if not is_of_it:
            thing = any_of(_OTHER_THINGS)
        elif rng.random() < 0.5:
            opening, thing = "", rng.choice([*3 * [f"the {kind} X1"], f"that the {kind} is X1"])
        hides = (mood, deeds) in ((_FORBIDDING, _TELLING), (_ASKING, _HIDING))
        text = opening + any_of(mood).format(any_of(deeds).format(thing))
        yield "secret" if hides and is_of_it else "open", marked(text, "X1")
        if rng.random() < 0.1:
            yield "open", marked(any_of(_GIVING).format(kind, "X1"), "X1")
        if rng.random() < 0.4:
            label, said = rng.choice([("secret", _SECRECY), ("open", _OPENNESS)])
            whole = any_of(_JOINING).format(any_of(_GIVING).format(kind, "X1"), any_of(said))
            yield label, marked(rng.choice([whole, whole, f"The {kind} X1 {any_of(said)}"]), "X1")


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
    orders, facts = _frames(_ORDERS), _frames(_FACTS)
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
