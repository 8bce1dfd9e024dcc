"""Train the encoder and all its heads together.

python -m training.train_encoder STAGE   # 1 to 4 in turn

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

RANK, BATCH, SHARPNESS = 32, 32, 15
PASSES = {2: 2, 3: 3, 4: 2}  # By stage.
FIRST_LAYER_AT_LAST = 3  # From stage 3 on, it leaves the lower ones as they are, which is quicker.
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


def on_one_matter(pairs, are_claims=True):
    """Both sides of each contradiction. In ours, they are lasting claims."""
    for pair in pairs:
        if pair.label == "C" and pair.source is not Source.CLAIM:
            is_of_the_user = pair.source is Source.USER
            tags = IN_CHARACTER | {Tag.YOU if is_of_the_user else Tag.SELF: 0.9}
            role = "user" if is_of_the_user else "character"
            stated = {} if pair.source is Source.PERSONA else {Tag.SELF: 0.9}
            any_of = ()
            if pair.file in ("memoirs", "story_facts"):  # Many of these are about others.
                stated, tags, any_of = {}, IN_CHARACTER, (Tag.SELF, Tag.FACT)
            if not are_claims:
                stated, tags = {}, IN_CHARACTER
            yield (
                Example(tidied(pair.statement), role, tags=stated, any_of=any_of),
                Example(tidied(pair.reply), asked=pair.asked, tags=tags, any_of=any_of),
            )


def first_stage():
    """One pass over the English files."""
    shuffler = random.Random(0)
    real = [e for examples in sentence_data.real_chats() for e in shuffled(examples)[:300]]
    pairs = shuffled(on_one_matter(pair_data.written_pairs()))[:2400]
    pairs += list(on_one_matter(pair_data.decode_pairs()))[:800]
    yield [*sentence_data.traits(shuffler, 1400), *sentence_data.voices(), *real], pairs


def later_stage(stage):
    """Some passes over all that was written for the heads, with fresh samples of the rest."""
    shuffler, real = random.Random(stage), list(sentence_data.real_chats())
    rest = [sentence_data.voices(), sentence_data.refusals(), sentence_data.small_talk_claims()]
    rest = list(map(list, rest))
    pairs = list(on_one_matter(pair_data.written_pairs()))
    decode = list(on_one_matter(pair_data.decode_pairs(), are_claims=False))
    foreign = [pair for pair in pairs if pair[0].role == "user" or not pair[1].text.isascii()]
    hard = [pair for pair in pair_data.written_pairs() if pair.file in pair_data.HARD_FILES]
    long = list(on_one_matter(pair for pair in hard if pair.reply.isascii())) if stage == 4 else []
    for _ in range(PASSES[stage]):
        examples = [
            *sentence_data.written(shuffler),
            *shuffler.sample(list(sentence_data.traits(shuffler, 3000)), 3400),
            *(example for examples in rest for example in shuffler.sample(examples, 700)),
            *(example for examples in real for example in shuffler.sample(examples, 220)),
        ]
        for file in ("stories", "names") if stage == 4 else ():
            examples += sentence_data.written(shuffler, file)
        some = [*shuffler.sample(pairs, 500), *shuffler.sample(decode, 300)]
        yield (
            examples,
            [
                *shuffled(foreign, shuffler.random())[:1200],
                *some,
                *shuffled(long, shuffler.random())[:1400],
            ],
        )


def main(stage):
    encoder, steps = Encoder(), []
    if stage > 1:
        adapting.restore(encoder.parameters, adapting.checkpoint(ENCODER, stage - 1))
    for name, tensor in encoder.parameters.items():
        is_low = ":" in name and int(name.split(".")[2]) < FIRST_LAYER_AT_LAST
        tensor.requires_grad_(not (is_low and stage >= 3))
    passes = first_stage() if stage == 1 else later_stage(stage)
    for seed, (examples, pairs) in enumerate(passes):
        batches = adapting.in_batches(examples, lambda e: len(encoder.encoded(e)), BATCH, seed)
        batches += adapting.in_batches(pairs, lambda p: len(encoder.encoded(p[1])) / 3, BATCH, seed)
        steps += shuffled(batches, seed)
    adapting.fit(encoder.parameters, steps, encoder.loss_of, 1.0e-3, 4e-3)
    adapting.save(encoder.parameters, adapting.checkpoint(ENCODER, stage))
    if stage == max(PASSES):
        adapting.save(encoder.parameters, ENCODER.changes)


if __name__ == "__main__":
    main(int(sys.argv[1]))
