"""A reply that is being written, token by token."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch

from offscript.models.calls import Sampling
from offscript.models.local.sampling import penalised, sample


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


class Writer(Protocol):
    def add(self, row: BatchRow) -> None: ...

    def advance(self) -> Iterator[BatchRow | None]:
        """Does some work, and yields the rows that end, and None where it can be stopped."""


def write(rows: Sequence[BatchRow], logits: torch.Tensor) -> list[bool]:
    """Adds a token to each of one model's rows, and says which replies are over."""
    if rows and (penalty := rows[0].repetition_penalty) != 1:
        logits = penalised(logits, [row.tokens for row in rows], penalty)
    tokens = sample(logits, [row.sampling for row in rows], [row.rng for row in rows])
    for row, token in zip(rows, tokens, strict=True):
        row.written.append(token)
    return [len(row.written) >= row.limit or row.stops(row.written) for row in rows]
