"""Teach the entailment model what a contradiction in a chat is.

python -m training.train_pairs STAGE   # 1 to 5 in turn, after train_encoder

Off the shelf, it takes two sentences to be about one scene, and so finds contradictions where a
speaker has only moved on.
"""

import contextlib
import sys

import torch
from torch.nn.functional import normalize
from transformers import AutoModelForSequenceClassification

from offscript.judges.local import heads
from offscript.judges.local.pinned import ENCODER, PAIRS
from offscript.judges.local.shown import Source, with_question
from training import adapting, sentence_data, train_encoder
from training.pair_data import HARD_FILES, Pair, decode_pairs, shuffled, written_pairs

FIRST_LAYER, RANK, BATCH = 6, 16, 16
_CLASSES = {"E": [0], "N": [1], "C": [2], "-": [0, 1]}


def first_stage():
    decode = decode_pairs()
    others = [pair for pair in decode if pair.label != "C"]
    return [
        *[pair for pair in decode if pair.label == "C"][:3400],
        *[pair for pair in others if pair.words_in_common()][:2000],
        *[pair for pair in others if not pair.words_in_common()][:800],
        *shuffled(pair for pair in plain_pairs() if pair.label == "-")[:2600],
        *shuffled(pair for pair in plain_pairs() if pair.label == "C")[:1200],
    ]


def plain_pairs():
    """The hard files are for the encoder. They taught this model to flag plain introductions."""
    return (pair for pair in written_pairs() if pair.file not in HARD_FILES)


def hard_negatives(count):
    """What the judge will show it of chats with no break: each line, with the nearest before it."""
    encoder, found = train_encoder.Encoder(), []
    adapting.restore(encoder.parameters, adapting.checkpoint(ENCODER, 1))
    for facts, said in sentence_data.clean_chats():
        texts = [*facts, *(text for text, _ in said)]
        with torch.no_grad():
            scores = encoder.scores([sentence_data.Example(text) for text in texts])
        topics = normalize(torch.stack([rows[:, heads.TOPIC].mean(0) for _, rows in scores]))
        for place, (text, asked) in enumerate(said, start=len(facts)):
            if place and not text.endswith("?"):
                cosine, nearest = (topics[:place] @ topics[place]).max(0)
                source = Source.PERSONA if nearest < len(facts) else Source.SELF
                if 0.3 < cosine < 0.85:
                    found.append(Pair(source, texts[nearest], text, "-", asked))
    return shuffled(found)[:count]


def second_stage():
    decode, written = decode_pairs(), shuffled(plain_pairs(), seed=1)
    of_old_files = {pair.statement for pair in written if pair.label == "-"}
    varied = [pair for pair in written if pair.statement not in of_old_files]
    english = [pair for pair in written if pair.statement in of_old_files]
    # An earlier line may be a short answer too.
    turned = [
        Pair(pair.source, with_question(pair.reply, pair.asked), pair.statement, "C")
        for pair in varied
        if pair.source is Source.SELF and pair.label == "C" and pair.asked
    ]
    others = [pair for pair in decode if pair.label != "C" and pair.words_in_common()]
    return [
        *varied,
        *turned,
        *[pair for pair in varied if pair.source in (Source.USER, Source.CLAIM)][:1000],
        *[pair for pair in english if pair.label == "C"][:800],
        *[pair for pair in english if pair.label == "-"][:1000],
        *[pair for pair in decode if pair.label == "C"][3400:4600],
        *others[2000:2600],
        *hard_negatives(1300),
    ]


def third_stage():
    """Mostly the rest of DECODE, with enough of the others that they are not forgotten."""
    decode, written = decode_pairs(), shuffled(plain_pairs(), seed=2)
    others = [pair for pair in decode if pair.label != "C"]
    varied = [
        pair for pair in written if pair.label in "EN" or pair.asked or not pair.reply.isascii()
    ]
    return [
        *[pair for pair in decode if pair.label == "C"][4600:10_600],
        *[pair for pair in others if pair.words_in_common()],
        *[pair for pair in others if not pair.words_in_common()][800:3000],
        *varied,
        *[pair for pair in written if pair.label == "-"][:1500],
        *[pair for pair in written if pair.label == "C"][:700],
        *hard_negatives(2000),
    ]


def balanced_stage(seed, share):
    """A short one on our own pairs, as so much of DECODE blunts it on personas and on claims."""
    decode, written = decode_pairs(), shuffled(plain_pairs(), seed)

    def some(source, labels, count):
        alike = [pair for pair in written if pair.source is source and pair.label in labels]
        return alike[: round(share * count)]

    return [
        *some(Source.PERSONA, "C", 750),
        *some(Source.PERSONA, "-NE", 650),
        *some(Source.SELF, "C", 450),
        *some(Source.SELF, "-NE", 450),
        *some(Source.USER, "CNE", 200),
        *some(Source.CLAIM, "CNE", 450),
        *decode[-round(share * 400) :],
    ]


def subjects_stage():
    """Lines of a card that have no subject, or another one than the character."""
    return [*balanced_stage(4, 0.3), *2 * list(written_pairs("subjects"))]


STAGES = {
    1: first_stage,
    2: second_stage,
    3: third_stage,
    4: lambda: balanced_stage(3, 1),
    5: subjects_stage,
}


@contextlib.contextmanager
def near_positions_only(model, length):
    """Has DeBERTa score only the distances that a text of this length has, as the judge does."""
    encoder, span = model.base_model.encoder, model.config.position_buckets
    whole = encoder.rel_embeddings.weight
    encoder.rel_embeddings.weight = type(whole)(whole[span - length : span + length], False)
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = length
    yield
    encoder.rel_embeddings.weight = whole


def main(stage):
    torch.manual_seed(0)
    tokenizer, model = adapting.load_base(PAIRS, AutoModelForSequenceClassification)
    factors = adapting.attach_factors(model, FIRST_LAYER, RANK)
    # The label is read at the first token, so the last layer need not go on with the others.
    last = model.base_model.encoder.layer[-1].attention
    last.register_forward_hook(lambda _, inputs, output: (output[0][:, :1], *output[1:]))

    def loss_of(batch):
        tokens = adapting.padded([ids for ids, _ in batch])
        with near_positions_only(model, tokens.shape[1]):
            log_odds = model(tokens, attention_mask=(tokens > 0).long()).logits.log_softmax(1)
        right = [
            row[_CLASSES[label]].logsumexp(0)
            for row, (_, label) in zip(log_odds, batch, strict=True)
        ]
        return -torch.stack(right).mean()

    if stage > 1:
        adapting.restore(factors, adapting.checkpoint(PAIRS, stage - 1))
    pairs = STAGES[stage]()
    examples = [(tokenizer.encode(*pair.texts).ids, pair.label) for pair in pairs]
    print(f"{len(examples):,} pairs, {sum(len(ids) for ids, _ in examples):,} tokens")
    steps = adapting.in_batches(examples, lambda example: len(example[0]), BATCH)
    adapting.fit(factors, steps, loss_of, 3e-4 if stage in (4, 5) else 6e-4)
    adapting.save(factors, adapting.checkpoint(PAIRS, stage))
    if stage == max(STAGES):
        adapting.save(factors, PAIRS.changes)


if __name__ == "__main__":
    main(int(sys.argv[1]))
