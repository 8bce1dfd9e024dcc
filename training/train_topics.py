"""Teach the retriever to bring a sentence near to what it could contradict, and write the change.

python -m training.train_topics

Off the shelf, it goes by shared words and names. "My two sons live nearby" then lies far from "She
has no children", and every gesture of a character lies near every line of its card.
"""

import random

import torch
from torch.nn.functional import cross_entropy, normalize

from offscript.judges.local import pinned
from offscript.judges.local.networks import load_public, mean_of_tokens
from training import adapting, pairs

RANK, BATCH, RATE, SHARPNESS = 16, 40, 1e-3, 15
FROM_DECODE, BYSTANDERS = 2000, 12


def main():
    torch.manual_seed(0)
    tokenizer, model = load_public(pinned.TOPICS, classifies=False)
    factors, shuffler = adapting.attach_factors(model, 0, RANK), random.Random(0)
    decode = [pair for pair in pairs.decode_pairs() if pair.contradicts][:FROM_DECODE]
    examples = decode + [pair for pair in pairs.written_pairs() if pair.contradicts]
    # Lines of good role-play, which should be near to nothing.
    sentences = [pair for *_, of_chat in pairs.written_chats() for pair in of_chat]
    bystanders = [sentence.speech or sentence.narration for sentence in sentences]
    bystanders = [text for text in bystanders if 3 < len(text.split()) < 20]

    def embedded(texts):
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        return normalize(mean_of_tokens(model, inputs))

    def loss_of(batch):
        statements = embedded([pair.statement for pair in batch])
        said = embedded([pair.sentence for pair in batch])
        others = embedded(shuffler.sample(bystanders, BYSTANDERS))
        scores, own = SHARPNESS * statements @ torch.cat([said, others]).T, torch.arange(len(batch))
        return cross_entropy(scores, own) + cross_entropy(scores[:, : len(batch)].T, own)

    steps = adapting.in_batches(examples, lambda pair: len(pair.statement) // 20, BATCH, 1)
    adapting.fit(factors, steps, loss_of, RATE)
    adapting.save(factors, pinned.TOPICS)


if __name__ == "__main__":
    main()
