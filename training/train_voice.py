"""Train the detector of an assistant's voice, refusals and abuse, and write it into the package.

python -m training.train_voice

Each line of voice.tsv is a label, a tab and a sentence. Those of ordinary/*.txt are in character,
in words like an assistant's. A language model wrote and labelled them all.
Nearly all that the detector will read is ordinary speech, so each pass adds fresh lines of that.
"""

import random

import torch

from offscript.judges.local import pinned
from offscript.judges.local.networks import load_public, mean_of_tokens
from offscript.text.voice import VOICES
from training import adapting, pairs

RANK, BATCH, PASSES, RATE = 16, 32, 2, 2e-3
ORDINARY_A_SOURCE, SPLICED = 700, 400  # In each pass.


def labelled_lines():
    files = sorted(adapting.HERE.glob("ordinary/*.txt"))
    look_alikes = [line for file in files for line in file.read_text("utf-8").splitlines() if line]
    rows = adapting.read_rows(adapting.HERE / "voice.tsv")
    return rows + [("in_character", line) for line in look_alikes]


def ordinary_speech():
    """Lists of lines, one for each source."""
    for chats in (pairs.small_talk_chats(), pairs.written_chats()):
        yield [
            sentence.speech or sentence.narration
            for *_, sentences in chats
            for sentence in sentences
        ]
    yield [pair.sentence for pair in pairs.written_pairs()]
    # Much of these is as formal as an assistant. Those on agreeableness can be abusive.
    traits = ("openness", "conscientiousness", "extraversion", "neuroticism")
    files = [adapting.HERE / f"traits/{trait}.tsv" for trait in traits]
    yield [text for file in files for _, text in adapting.read_rows(file)]


def spliced(first, second):
    return f"{first.rstrip('.!? ')}, {second[0].lower()}{second[1:]}"


def one_pass(labelled, sources, shuffler):
    ordinary = [text for lines in sources for text in shuffler.sample(lines, ORDINARY_A_SOURCE)]
    short = [text for text in ordinary if len(text.split()) < 12]
    examples = [*labelled, *(("in_character", text) for text in ordinary)]
    # A break is one wherever it stands in a sentence.
    for label, text in shuffler.sample(labelled, SPLICED):
        examples.append((label, spliced(*shuffler.sample([text, shuffler.choice(short)], 2))))
    return examples


def main():
    torch.manual_seed(0)
    tokenizer, model = load_public(pinned.VOICE, classifies=False)
    head = adapting.new_head(model.config.hidden_size, len(VOICES))
    parameters = adapting.attach_factors(model, 0, RANK) | head
    labelled, sources = labelled_lines(), list(ordinary_speech())
    shuffler, steps = random.Random(0), []
    for _ in range(PASSES):
        examples = [
            (tokenizer(text), VOICES.index(label))
            for label, text in one_pass(labelled, sources, shuffler)
        ]
        steps += adapting.in_batches(examples, lambda example: len(example[0].input_ids), BATCH, 1)

    def loss_of(batch):
        inputs = tokenizer.pad([tokens for tokens, _ in batch], return_tensors="pt")
        scores = mean_of_tokens(model, inputs) @ head["head"].T + head["bias"]
        labels = torch.tensor([label for _, label in batch])
        return torch.nn.functional.cross_entropy(scores, labels)

    adapting.fit(parameters, steps, loss_of, RATE)
    adapting.save(parameters, pinned.VOICE)


if __name__ == "__main__":
    main()
