"""Train the head that tells an assistant's voice and refusals, and write it into the package.

Each line of voice.tsv is a label, a tab and a sentence. A language model wrote and labelled them.
Every eighth trait sentence is added, as ordinary speech in character.
"""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from offscript.judges.instruments import TOPICS
from offscript.judges.networks import Encoder
from offscript.judges.readings import VOICE_WEIGHTS, VOICES

HERE = Path(__file__).parent


def rows(file):
    return [line.split("\t") for line in file.read_text(encoding="utf-8").splitlines()]


def main():
    ordinary = [text for file in sorted(HERE.glob("traits/*.tsv")) for _, text in rows(file)][::8]
    labelled = rows(HERE / "voice.tsv") + [("in_character", text) for text in ordinary]
    embeddings = Encoder(*TOPICS).encode([text for _, text in labelled])
    labels = [VOICES.index(label) for label, _ in labelled]
    head = LogisticRegression(C=10, max_iter=1000).fit(embeddings, labels)
    np.save(VOICE_WEIGHTS, np.column_stack([head.coef_, head.intercept_]).astype(np.float32))
    print(f"Wrote {VOICE_WEIGHTS.name} from {len(labelled):,} sentences.")


if __name__ == "__main__":
    main()
