"""Generation in padded batches, for models whose attention cannot be given lanes."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from offscript.errors import InputError
from offscript.models.local.budget import Budget
from offscript.models.local.logits import checked
from offscript.models.local.rows import BatchRow, write

_CACHE_ARGUMENTS = ("cache", "past_key_values", "cache_params")


def cache_argument(model: Any) -> str:
    """Models differ in this name, and one given the other would ignore it without a word."""
    accepted = inspect.signature(model.forward).parameters
    for name in _CACHE_ARGUMENTS:
        if name in accepted:
            return name
    raise InputError(f"{type(model).__name__} cannot generate text. Name a causal model.")


class PaddedBatch:
    """Sequences that are padded on the left, with what the model has cached of them."""

    def __init__(self, model: Any, sequences: Sequence[list[int]]) -> None:
        self._model, width = model, max(map(len, sequences))
        self._cache, self._cache_argument = DynamicCache(config=model.config), cache_argument(model)
        self._ids = self._tensor(
            [[0] * (width - len(sequence)) + sequence for sequence in sequences]
        )
        self._mask = self._tensor([[0] * (width - len(e)) + [1] * len(e) for e in sequences])

    def read(self) -> torch.Tensor:
        """Returns the logits of each sequence's next token."""
        with torch.no_grad():
            output = self._model(
                input_ids=self._ids,
                attention_mask=self._mask,
                position_ids=(self._mask.cumsum(1) - 1).clamp(min=0)[:, -self._ids.shape[1] :],
                use_cache=True,
                logits_to_keep=1,
                **{self._cache_argument: self._cache},
            )
        return checked(output.logits[:, -1])

    def go_on(self, places: list[int], tokens: Sequence[int]) -> None:
        """Keeps the sequences at these places, each with one more token."""
        if len(places) < len(self._ids):
            self._cache.reorder_cache(self._tensor(places))  # type: ignore[arg-type]
        self._ids = self._tensor([[token] for token in tokens])
        self._mask = torch.cat([self._mask[places], torch.ones_like(self._ids)], dim=1)

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._model.device)


class PaddedWriter:
    def __init__(self, model: Any, budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._waiting: list[BatchRow] = []

    def add(self, row: BatchRow) -> None:
        self._waiting.append(row)

    def advance(self) -> Iterator[BatchRow | None]:
        """Writes the shortest rows to their ends, as many as the budget holds."""
        self._waiting.sort(key=lambda row: row.planned_length)
        sizes = (count * row.planned_length for count, row in enumerate(self._waiting, start=1))
        rows = self._waiting[: max(1, sum(size <= self._budget.cached for size in sizes))]
        del self._waiting[: len(rows)]
        batch = PaddedBatch(self._model, [row.tokens for row in rows])
        while True:
            going = [place for place, over in enumerate(write(rows, batch.read())) if not over]
            yield from (row for place, row in enumerate(rows) if place not in going)
            yield None
            if not going:
                return
            rows = [rows[place] for place in going]
            batch.go_on(going, [row.written[-1] for row in rows])
