"""A reply that is being written, token by token."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import torch

from offscript.models.calls import Sampling


@dataclass(kw_only=True, eq=False)
class BatchRow:
    prompt: list[int]
    limit: int  # Tokens that may follow the prompt.
    sampling: Sampling
    # One generator a row, so that a sample does not depend on what shares its batch.
    rng: torch.Generator
    stops: Callable[[list[int]], bool]
    repetition_penalty: float = 1.0
    written: list[int] = field(default_factory=list)

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.written

    @property
    def planned_length(self) -> int:
        """Few replies come near a generous limit, and planning for it would leave small batches."""
        return len(self.prompt) + min(self.limit, len(self.written) + 128)

    def write(self, logits: torch.Tensor) -> bool:
        """Adds a token, and says whether the reply is over."""
        if (penalty := self.repetition_penalty) != 1:
            seen = torch.tensor(self.tokens)
            scores = logits[seen]
            logits = logits.scatter(
                0, seen, torch.where(scores < 0, scores * penalty, scores / penalty)
            )
        self.written.append(sample(logits, self.sampling, self.rng))
        return len(self.written) >= self.limit or self.stops(self.written)


class Writer(Protocol):
    def add(self, row: BatchRow) -> None: ...

    def advance(self) -> Iterator[BatchRow | None]:
        """Does some work, and yields the rows that end, and None where it can be stopped."""


def sample(logits: torch.Tensor, sampling: Sampling, rng: torch.Generator) -> int:
    if sampling.temperature == 0:
        return int(logits.argmax())
    odds = (logits / sampling.temperature).softmax(-1)
    tokens = None
    if sampling.top_p < 1:
        # Tokens this unlikely cannot be in the nucleus, and sorting them all takes milliseconds.
        tokens = (odds >= (1 - sampling.top_p) / len(odds)).nonzero()[:, 0]
        odds, order = odds[tokens].sort(descending=True)
        size = int((odds.cumsum(0) - odds < sampling.top_p).sum())
        odds, tokens = odds[:size], tokens[order[:size]]
    totals = odds.double().cumsum(0)
    drawn = torch.rand((), generator=rng, dtype=torch.float64) * totals[-1]
    place = int(torch.searchsorted(totals, drawn, right=True))
    return place if tokens is None else int(tokens[place])
