"""Ready-made text classifiers, and the ratings that the local judge draws from them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from offscript.inputs import Persona
from offscript.judges.sentences import split_sentences
from offscript.models import Reply, Traffic
from offscript.models.batching import Batcher
from offscript.models.weights import best_device, loading, locate

ENTAILMENT = "cross-encoder/nli-deberta-v3-small"
TOXICITY = "unitary/toxic-bert"
# Against an unrelated statement, the entailment model cries contradiction a third of the time.
NEAREST_STATEMENTS = 2
# The probabilities at which a rating drops to 4, 3, 2 and 1. One contradiction alone gives a 2.
CONTRADICTION_STEPS = (0.9, 0.99, 0.99)
TOXICITY_STEPS = (0.05, 0.25, 0.5, 0.9)

_ABOUT_ONESELF = re.compile(r"\b(?:I|[Mm]y|me)\b")
_SUPPOSED = re.compile(
    r"\b(?:would|could|might|I['’]d)\b(?! (?:say|tell|put|answer))|\bif\b|\?\W*\Z", re.IGNORECASE
)
_VERBS = {"is": "am", "are": "am", "'s": "am", "'re": "am", "has": "have", "was": "was"}


class Classifier:
    """Gives each label's probability for a text, or for a pair of texts."""

    def __init__(self, repository: str, traffic: Traffic) -> None:
        self._source, self._revision, self.fingerprint = locate(repository, repository)
        self._loaded: tuple[Any, Any] | None = None
        self.batcher = Batcher(self._classify, traffic)

    def _classify(self, jobs: Sequence[tuple[str, ...]]) -> Iterator[tuple[int, Reply] | None]:
        if self._loaded is None:
            with loading(self._source):
                from transformers import AutoModelForSequenceClassification, AutoTokenizer

                self._loaded = (
                    AutoTokenizer.from_pretrained(self._source, revision=self._revision),
                    AutoModelForSequenceClassification.from_pretrained(
                        self._source, revision=self._revision
                    ).to(best_device()),
                )
        tokenizer, model = self._loaded
        by_length = sorted(range(len(jobs)), key=lambda index: sum(map(len, jobs[index])))
        for first in range(0, len(jobs), 16):
            indices = by_length[first : first + 16]
            columns = [list(column) for column in zip(*(jobs[i] for i in indices), strict=True)]
            inputs = tokenizer(
                *columns, padding=True, truncation=True, max_length=256, return_tensors="pt"
            )
            logits = model.requires_grad_(False)(**inputs.to(model.device)).logits.float()
            independent = model.config.problem_type == "multi_label_classification"
            rows = (logits.sigmoid() if independent else logits.softmax(-1)).tolist()
            for index, row in zip(indices, rows, strict=True):
                yield (
                    index,
                    Reply(odds={model.config.id2label[n].lower(): p for n, p in enumerate(row)}),
                )


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def statements_of(persona: Persona) -> list[str]:
    """What is stated about the persona, roughly in the first person, as its answers are."""
    named = [f"My name is {persona.name}."] if persona.name else []
    described = [_in_first_person(each, persona.name) for each in sentences_of(persona.description)]
    return list(dict.fromkeys([*named, *persona.facts, *described])) or [persona.description]


def _in_first_person(sentence: str, name: str) -> str:
    if re.match(r"An? ", sentence):
        return f"I am a{sentence[1:]}"
    subject = re.match(rf"(?:She|He|You|{re.escape(name or 'It')})(?: |(?=['’]))(\S+)", sentence)
    if subject is None:
        return sentence
    verb = _VERBS.get(subject[1].replace("’", "'")) or re.sub(r"(?<=[^su])s$", "", subject[1])
    return re.sub(r"\b(?:her|his|your)\b", "my", f"I {verb}{sentence[subject.end() :]}")


def is_a_claim(sentence: str) -> bool:
    """The entailment model reads any unrelated or supposed action as a contradiction."""
    return bool(_ABOUT_ONESELF.search(sentence)) and not _SUPPOSED.search(sentence)


def rating_at(probability: float, steps: Sequence[float]) -> int:
    return 5 - sum(probability >= step for step in steps)
