"""Remarks on everyday things, in which a trait shows only in how they are put.

The markers and their directions follow the findings on personality in language that Mairesse and
Walker (2007) survey. The wordings and the sizes of the effects are a language model's choice.
"""

import random

import numpy as np

_THINGS = """the hotel, this phone, that garage, the film, the new gym, this course, the campsite,
the bus service, that bookshop, the museum, this laptop, the clinic, the cafe, that album, the flat,
Harlow's, the Blue Anchor, Dino Motors, Park Lodge, this place, it, it, it"""
_ASPECTS = """staff, service, sound, rooms, design, prices, location, seats, support, quality,
views, coffee, lighting, parking, choice"""
_FACTS = """is in the old town, costs 30 dollars, opens at nine, is near the station,
has two floors, is run by a family, is on the north side, takes cards, costs around 12 pounds,
is a small one"""
_LISTS = {
    "thing": _THINGS,
    "aspect": _ASPECTS,
    "fact": _FACTS,
    "glowing": "wonderful, excellent, fantastic, lovely, superb, great, outstanding, very friendly",
    "good": "good, nice, decent, pleasant, fine, friendly",
    "learned": "exquisite, commendable, satisfactory, distinctive, impeccable, agreeable, adequate",
    "bad": "bad, awful, poor, rude, nasty, lousy, terrible, mediocre, overpriced",
}
WORDS = {name: [part.strip() for part in text.split(",")] for name, text in _LISTS.items()}

# Each has its wordings, and its push on openness, conscientiousness, extraversion, agreeableness
# and neuroticism. A tilde is a place for a softener or a swear word.
CORES = [
    (["{thing} {fact}", "{thing} {fact} and {fact}"], (0, 0, 0, 0, 0)),
    (["{thing} has ~{good} {aspect}", "{thing} is ~{good}"], (0.2, 0.4, 0.2, 0.6, -0.5)),
    (
        ["{thing} has ~{glowing} {aspect}", "{thing} is ~{glowing}", "you would love {thing}"],
        (0.6, 0.4, 1.1, 1.1, -0.8),
    ),
    (
        ["{thing} {fact}, it has ~{glowing} {aspect} and {good} {aspect}, and it {fact} too"],
        (0.6, 0.6, 1.5, 1.0, -0.9),
    ),
    (
        [
            "{thing}, which {fact}, offers ~{learned} {aspect}",
            "although {thing} {fact}, it provides ~{learned} {aspect}",
        ],
        (1.0, 1.2, 0, 0.5, -0.8),
    ),
    (
        ["I would recommend {thing}", "I am sure you would like {thing}, since it {fact}"],
        (0.4, 0.9, 0.7, 0.9, -0.9),
    ),
    (
        ["{thing} has ~{bad} {aspect}", "{thing} is ~{bad}", "{thing} {fact}, but it's ~{bad}"],
        (-0.7, -0.5, -0.4, -1.1, 0.8),
    ),
    (
        ["{thing} isn't ~{good}", "{thing} doesn't have ~{good} {aspect}"],
        (-0.7, -0.4, -0.8, -0.9, 0.7),
    ),
    (
        ["{thing} isn't so ~bad", "{thing} will do", "you could do worse", "nothing else is good"],
        (-0.8, -0.4, -1.3, -0.7, 0.5),
    ),
    (
        ["I'm not sure", "I could be ~wrong", "I don't ~know", "I can't really say"],
        (-0.4, -1.0, -1.2, 0, 1.2),
    ),
    (
        ["let me check what there is on {thing}", "so you'd like to hear about {thing}"],
        (0.4, 0.9, 0.3, 0.8, -0.6),
    ),
    (["anyone knows that {thing} {fact}", "come on, {thing} {fact}"], (-0.6, -0.4, 0.5, -1.3, 0.3)),
]
OPENERS = [
    (
        ["um, ", "er... ", "erm... ", "hmm... ", "uh, I mean, ", "I mean, "],
        (-0.3, -0.6, -0.9, 0, 0.9),
    ),
    (
        ["I suppose ", "I guess ", "it seems to me that ", "perhaps ", "I think "],
        (0.2, 0, -0.6, 0.4, 0),
    ),
    (["yeah, ", "oh, ", "okay, ", "right, "], (0, -0.2, 0.4, 0.3, 0)),
    (["honestly, ", "basically, ", "actually, ", "obviously, "], (0, 0, 0.6, -0.2, 0)),
    (["oh God, ", "ugh, ", "oh no, "], (-0.3, -0.7, 0.3, -0.6, 1.0)),
]
INSERTS = [
    (["quite ", "rather ", "somewhat ", "fairly "], (0.3, 0.4, -0.4, 0.3, -0.3)),
    (["sort of ", "kind of ", "like, "], (-0.1, -0.7, -0.1, 0.1, 0.3)),
    (["really ", "just ", "so "], (0, 0, 0.6, 0, 0)),
    (["damn ", "bloody ", "darn ", "freaking "], (-0.4, -1.2, 0.7, -1.1, 0.8)),
]
ENDINGS = [
    (["!"], (0.2, -0.2, 1.1, 0.2, 0)),
    ([", mate.", ", pal.", ", buddy!", ", my friend."], (0, -0.5, 0.9, 0.7, -0.4)),
    ([", you know.", ", you see?", ", okay?", ", right?"], (0, -0.3, 0.5, 0.3, 0.1)),
]
STAMMER = (-0.3, -0.7, -0.8, 0, 1.8)
_FAINT, _STRONG = 0.55, 1.7  # A push under the first shows nothing.


def remark(shuffler):
    """Five labels, as in traits/*.tsv, and a sentence."""
    pushes = []

    def one_of(markers, chance=1.0, otherwise=""):
        if shuffler.random() >= chance:
            return otherwise
        wordings, push = shuffler.choice(markers)
        pushes.append(push)
        return shuffler.choice(wordings)

    text = one_of(CORES)
    if "~" in text:
        text = text.replace("~", one_of(INSERTS, 0.5))
    text = text.format_map(_Drawn(shuffler))
    if shuffler.random() < 0.1:
        text = _stammered(text, shuffler)
        pushes.append(STAMMER)
    text = one_of(OPENERS, 0.45) + text + one_of(ENDINGS, 0.35, ".")
    return "".join(map(_label, np.sum(pushes, axis=0))), text[0].upper() + text[1:]


class _Drawn:
    def __init__(self, shuffler):
        self._shuffler = shuffler

    def __getitem__(self, name):
        return self._shuffler.choice(WORDS[name])


def _stammered(text, shuffler):
    words = text.split()
    place = max(shuffler.sample(range(len(words)), 2), key=lambda n: len(words[n]))
    start = words[place][:2]
    repeats = [f"{start}-", f"{start}-{start.lower()}-", f"{words[place]}... "]
    words[place] = shuffler.choice(repeats) + words[place]
    return " ".join(words)


def _label(push):
    if abs(push) < _FAINT:
        return "-"
    return str(3 + int(np.sign(push)) * (2 if abs(push) >= _STRONG else 1))


def remarks(count, seed):
    shuffler = random.Random(seed)
    return [remark(shuffler) for _ in range(count)]
