"""Train the encoder and all its heads together.

python -m training.train_encoder first     # on the English files
python -m training.train_encoder second    # on everything

Its embedding learns to bring a sentence near to what it could contradict. Off the shelf it goes by
shared words, so that "My two sons live nearby" lies far from "She has no children".
"""

import random
import sys

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize, softplus
from transformers import AutoModel

from offscript.judges.local import heads
from offscript.judges.local.heads import Tag
from offscript.judges.local.pinned import ENCODER
from offscript.judges.local.shown import Source, context_of, tidied
from training import adapting, pair_data, sentence_data
from training.pair_data import shuffled
from training.sentence_data import IN_CHARACTER, Example

RANK, BATCH, SHARPNESS, PASSES = 32, 32, 15, 2
FIRST_STAGE = adapting.CHECKPOINTS / "encoder_first.npz"
# The labels tell the poles apart more surely than "very" from "somewhat".
_ODDS = {
    "1": [0.85, 0.15, 0, 0, 0, 0],
    "2": [0.15, 0.85, 0, 0, 0, 0],
    "3": [0, 0, 1.0, 0, 0, 0],
    "4": [0, 0, 0, 0.85, 0.15, 0],
    "5": [0, 0, 0, 0.15, 0.85, 0],
    "-": [0, 0, 0, 0, 0, 1.0],
}


class Encoder:
    def __init__(self):
        torch.manual_seed(0)
        self.tokenizer, self.model = adapting.load_base(ENCODER, AutoModel)
        width = self.model.config.hidden_size
        weight = torch.cat([torch.randn(heads.TOPIC.start, width) / 100, torch.eye(width)])
        bias = torch.zeros(heads.TOPIC.stop)
        bias[heads.TAGS], bias[heads.NAMES.start] = -3, 4  # Most tags and names are rare.
        self.parameters = adapting.attach_factors(self.model, 0, RANK) | {
            "heads.weight": weight.requires_grad_(),
            "heads.bias": bias.requires_grad_(),
        }

    def encoded(self, example):
        return self.tokenizer.encode(context_of(example.role, example.asked), example.text)

    def scores(self, examples):
        """For each example, its encoding and the scores of the sentence's own tokens."""
        encodings = [self.encoded(example) for example in examples]
        tokens = adapting.padded([encoding.ids for encoding in encodings])
        mask = adapting.padded([encoding.attention_mask for encoding in encodings])
        states = self.model(tokens, attention_mask=mask).last_hidden_state
        rows = states @ self.parameters["heads.weight"].T + self.parameters["heads.bias"]
        own = [[n for n, part in enumerate(e.sequence_ids) if part == 1] for e in encodings]
        return [
            ([encoding.offsets[n] for n in places], row[places[0] : places[-1] + 1])
            for encoding, places, row in zip(encodings, own, rows.unbind(), strict=True)
        ]

    def loss_of(self, batch):
        if isinstance(batch[0], Example):
            return sum(map(_loss, batch, self.scores(batch))) / len(batch)
        loss, vectors = 0, []
        for side in zip(*batch, strict=True):
            scores = self.scores(side)
            loss += sum(map(_loss, side, scores)) / len(batch) / 2
            vectors.append(normalize(torch.stack([s[:, heads.TOPIC].mean(0) for _, s in scores])))
        nearness, own = SHARPNESS * vectors[0] @ vectors[1].T, torch.arange(len(batch))
        return loss + (cross_entropy(nearness, own) + cross_entropy(nearness.T, own)) / 2


def tag_scores(rows):
    """A soft maximum, as one clause of a long sentence is enough for a tag."""
    return rows[:, heads.TAGS].logsumexp(0) - torch.tensor(len(rows)).log()


def _loss(example, scored):
    offsets, rows = scored
    tags, mean, order = tag_scores(rows), rows[:, : heads.NAMES.start].mean(0), list(Tag)
    known = [order.index(tag) for tag in example.tags]
    wanted = torch.tensor(list(example.tags.values()))
    loss = binary_cross_entropy_with_logits(tags[known], wanted, reduction="sum")
    if example.any_of:
        loss += softplus(-tags[[order.index(tag) for tag in example.any_of]].max())
    if example.traits:
        odds = torch.tensor([_ODDS[label] for label, _ in example.traits])
        losses = cross_entropy(mean[heads.TRAIT_RATINGS].view(odds.shape), odds, reduction="none")
        loss += (losses * torch.tensor([weight for _, weight in example.traits])).sum() / 2
    if example.agreement:
        loss += cross_entropy(mean[heads.AGREEMENT], torch.tensor(_ODDS[example.agreement]))
    if example.names is not None:
        kinds = [
            next((kind for a, b, kind in example.names if a < end and start < b), heads.NO_NAME)
            for start, end in offsets
        ]
        loss += cross_entropy(rows[:, heads.NAMES], torch.tensor(kinds), reduction="sum") / 2
    return loss


def on_one_matter(pairs):
    """Both sides of each contradiction. To be one, they must be lasting claims."""
    for pair in pairs:
        if pair.label == "C" and pair.source is not Source.CLAIM:
            is_of_the_user = pair.source is Source.USER
            tags = IN_CHARACTER | {Tag.YOU if is_of_the_user else Tag.SELF: 0.9}
            role = "user" if is_of_the_user else "character"
            stated = {} if pair.source is Source.PERSONA else {Tag.SELF: 0.9}
            yield (
                Example(tidied(pair.statement), role, tags=stated),
                Example(tidied(pair.reply), asked=pair.asked, tags=tags),
            )


def first_stage(encoder):
    shuffler = random.Random(0)
    real = [e for examples in sentence_data.real_chats() for e in shuffled(examples)[:300]]
    pairs = shuffled(on_one_matter(pair_data.written_pairs()))[:2400]
    pairs += list(on_one_matter(pair_data.decode_pairs()))[:800]
    yield [*sentence_data.traits(shuffler, 1400), *sentence_data.voices(), *real], pairs


def plain_refusals(encoder, count):
    """Of so many refusals, the sentence that the first stage finds most like one, if any is."""
    refusals = shuffled(sentence_data.refusals())[:count]
    sentences, scores = sorted((e for r in refusals for e in r), key=lambda e: len(e.text)), {}
    with torch.no_grad():
        for first in range(0, len(sentences), BATCH):
            batch = sentences[first : first + BATCH]
            for example, (_, rows) in zip(batch, encoder.scores(batch), strict=True):
                scores[example.text] = tag_scores(rows)[list(Tag).index(Tag.REFUSE)]
    best = (
        max(refusal, key=lambda example: scores[example.text]) for refusal in refusals if refusal
    )
    return [example for example in best if scores[example.text] > -1.5]


def second_stage(encoder):
    shuffler, refusals = random.Random(1), plain_refusals(encoder, 900)
    real, voices = list(sentence_data.real_chats()), list(sentence_data.voices())
    pairs = list(on_one_matter(pair_data.written_pairs()))
    decode = list(on_one_matter(pair_data.decode_pairs()))[800:]
    foreign = [pair for pair in pairs if pair[0].role == "user" or not pair[1].text.isascii()]
    for number in range(PASSES):
        examples = [
            *sentence_data.written(shuffler),
            *shuffler.sample(list(sentence_data.traits(shuffler, 2000)), 3000),
            *shuffler.sample(voices, 1000),
            *refusals[number::PASSES],
            *(example for examples in real for example in shuffled(examples, number + 1)[:250]),
        ]
        yield examples, [*foreign, *shuffler.sample(pairs, 400), *shuffler.sample(decode, 250)]


def main(stage):
    encoder, steps, is_first = Encoder(), [], stage == "first"
    if not is_first:
        adapting.restore(encoder.parameters, FIRST_STAGE)
    for seed, (examples, pairs) in enumerate((first_stage if is_first else second_stage)(encoder)):
        batches = adapting.in_batches(examples, lambda e: len(encoder.encoded(e)), BATCH, seed)
        batches += adapting.in_batches(pairs, lambda p: len(encoder.encoded(p[1])) / 3, BATCH, seed)
        steps += shuffled(batches, seed)
    adapting.fit(encoder.parameters, steps, encoder.loss_of, 1.2e-3, 4e-3)
    adapting.save(encoder.parameters, FIRST_STAGE if is_first else ENCODER.changes)


if __name__ == "__main__":
    main(sys.argv[1])
