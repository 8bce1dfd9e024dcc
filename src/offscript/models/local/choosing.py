"""The probability of each option, from the logits at the tokens that lead to it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

from offscript.models.local.packing import Packer, Tokens
from offscript.models.local.prompts import encode

_TAIL = 200  # Characters. No option changes the tokens of what lies further back.


@dataclass(frozen=True)
class ChoicePrompt:
    prompt: Tokens
    endings: dict[str, Tokens]

    @classmethod
    def of(cls, tokenizer: Any, text: str, labels: Iterable[str]) -> Self:
        """Encodes a prompt with its options.

        Each option is encoded in place, as its first token may take in the space before it.
        """
        whole, tail = encode(tokenizer, text), encode(tokenizer, text[-_TAIL:])
        ended = {label: encode(tokenizer, text[-_TAIL:] + label) for label in labels}
        kept = _shared_length([tail, *(tokens[:-1] for tokens in ended.values())])
        prompt = whole[: len(whole) - len(tail) + kept]
        return cls(tuple(prompt), {label: tuple(tokens[kept:]) for label, tokens in ended.items()})


def _shared_length(rows: Sequence[Sequence[int]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


def odds_of(
    packer: Packer, questions: Sequence[ChoicePrompt]
) -> Iterator[tuple[int, dict[str, float]] | None]:
    """Yields each question's place and its options' probabilities, as soon as they are known."""
    wanted: dict[Tokens, list[tuple[int, str, int]]] = defaultdict(list)
    for place, question in enumerate(questions):
        for label, ending in question.endings.items():
            for depth, token in enumerate(ending):
                wanted[question.prompt + ending[:depth]].append((place, label, token))
    sums = [dict.fromkeys(question.endings, 0.0) for question in questions]
    missing = [sum(map(len, question.endings.values())) for question in questions]
    for ends in packer.read(list(wanted)):
        for sequence, log_odds in zip(ends.sequences, ends.logits.log_softmax(-1), strict=True):
            for place, label, token in wanted[sequence]:
                sums[place][label] += float(log_odds[token])
                missing[place] -= 1
                if not missing[place]:
                    yield place, _exclusive(sums[place], questions[place].endings)
        yield None


def _exclusive(log_odds: dict[str, float], endings: dict[str, Tokens]) -> dict[str, float]:
    """Makes the options' probabilities exclusive.

    Option "1" must not also be credited with the probability of "10".
    """
    odds = {label: math.exp(value) for label, value in log_odds.items()}
    for label, ending in sorted(endings.items(), key=lambda entry: -len(entry[1])):
        for other, longer in endings.items():
            if len(longer) > len(ending) and longer[: len(ending)] == ending:
                odds[label] = max(0.0, odds[label] - odds[other])
    return odds
