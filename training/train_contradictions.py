"""Teach the entailment model what a contradiction in a chat is, and write the change.

python -m training.train_contradictions   # after train_topics

Off the shelf, it takes two sentences to be about one scene, and so finds contradictions where a
speaker has only moved on. Its hardest negatives are what the judge will show it: the nearest
earlier line, or line of the persona, in a chat with no break.
"""

import random

import torch

from offscript.judges.local import pinned
from offscript.judges.local.networks import (
    NearestQuery,
    Retriever,
    load_public,
    near_positions_only,
)
from offscript.text.claims import is_a_statement, is_about_oneself
from training import adapting, pairs
from training.pairs import Pair

FIRST_LAYER, RANK, BATCH, RATE = 6, 16, 24, 7e-4
# How many pairs of each source one pass takes. It lasts about 40 minutes on two cores.
DECODE_FOR, DECODE_NEAR, DECODE_FAR = 3400, 1200, 500
FROM_SMALL_TALK, FROM_WRITTEN_CHATS, ABOUT_OTHERS = 1800, 1900, 120


def nearest_lines(chats, count):
    """So many pairs of a sentence and the line nearest to it, mostly those about its speaker."""
    wanted = []
    for name, facts, sentences in chats:
        said = []
        for sentence in sentences:
            text = sentence.speech or (sentence.narration if sentence.about_character else "")
            if is_a_statement(text):
                wanted.append((name, NearestQuery(text, facts, 1)))
                if sentence.speech and said:
                    wanted.append(("", NearestQuery(text, list(said), 1)))
                if sentence.speech:
                    said.append(text)
    retriever = Retriever(pinned.TOPICS)
    shuffler, scored = random.Random(0), {}
    for place, reply in retriever.work(lambda: [search for _, search in wanted]):
        name, search = wanted[place]
        ((nearest, cosine),) = reply.odds.items()
        if cosine < 0.9:
            pair = Pair(search.candidates[int(nearest)], search.text, False, name)
            personal = is_about_oneself(search.text) or bool(name)
            scored[pair] = min(cosine, 0.5) + 0.15 * personal + shuffler.gauss(0, 0.1)
    return sorted(scored, key=scored.get, reverse=True)[:count]


def about_others(written):
    """What a card says of one person is not contradicted by what another says of itself."""
    named = [
        pair
        for pair in written
        if pair.contradicts
        and pair.name
        and pair.statement.startswith(pair.name)
        and is_about_oneself(pair.sentence)
        and pair.name not in pair.sentence
    ]
    shuffler = random.Random(0)
    swapped = [
        pair._replace(name=other.name, contradicts=False)
        for pair, other in zip(named, shuffler.sample(named, len(named)), strict=True)
        if other.name != pair.name
    ]
    return shuffler.sample(swapped, min(ABOUT_OTHERS, len(swapped)))


def training_pairs():
    decode, written = pairs.decode_pairs(), pairs.written_pairs()
    negatives = [pair for pair in decode if not pair.contradicts]
    return [
        *[pair for pair in decode if pair.contradicts][:DECODE_FOR],
        *[pair for pair in negatives if pairs.share_a_word(pair)][:DECODE_NEAR],
        *[pair for pair in negatives if not pairs.share_a_word(pair)][:DECODE_FAR],
        *written,
        *about_others(written),
        *nearest_lines(pairs.small_talk_chats(), FROM_SMALL_TALK),
        *nearest_lines(pairs.written_chats(), FROM_WRITTEN_CHATS),
    ]


def main():
    torch.manual_seed(0)
    tokenizer, model = load_public(pinned.CONTRADICTIONS, classifies=True)
    factors = adapting.attach_factors(model, FIRST_LAYER, RANK)
    examples = [(tokenizer(*pair.texts), pair.contradicts) for pair in training_pairs()]
    print(f"{len(examples):,} pairs, {sum(len(pair.input_ids) for pair, _ in examples):,} tokens")
    against = model.config.label2id["contradiction"]

    def loss_of(batch):
        inputs = tokenizer.pad([tokens for tokens, _ in batch], return_tensors="pt")
        with near_positions_only(model, inputs.input_ids.shape[1]):
            logits = model(**inputs).logits
        log_odds = logits[:, against] - logits[:, torch.arange(3) != against].logsumexp(1)
        labels = torch.tensor([float(label) for _, label in batch])
        return torch.nn.functional.binary_cross_entropy_with_logits(log_odds, labels)

    steps = adapting.in_batches(
        examples, lambda example: len(example[0].input_ids), BATCH, epochs=1
    )
    adapting.fit(factors, steps, loss_of, RATE)
    adapting.save(factors, pinned.CONTRADICTIONS)


if __name__ == "__main__":
    main()
