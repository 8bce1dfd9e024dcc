"""Generation in padded batches, for models whose attention cannot be given lanes."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from offscript.models.local.abilities import cache_argument
from offscript.models.local.budget import Budget
from offscript.models.local.logits import checked
from offscript.models.local.rows import Row


class PaddedWriter:
    def __init__(self, model: Any, budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._cache_argument = cache_argument(model)
        self._waiting: list[Row] = []

    def add(self, row: Row) -> None:
        self._waiting.append(row)

    def advance(self) -> Iterator[Row | None]:
        """Writes the shortest rows to their ends, as many as the budget holds."""
        self._waiting.sort(key=lambda row: row.planned_length)
        sizes = (count * row.planned_length for count, row in enumerate(self._waiting, start=1))
        rows = self._waiting[: max(1, sum(size <= self._budget.cached for size in sizes))]
        del self._waiting[: len(rows)]
        cache, width = DynamicCache(config=self._model.config), max(len(r.tokens) for r in rows)
        ids = self._tensor([[0] * (width - len(row.tokens)) + row.tokens for row in rows])
        mask = self._tensor([[0] * (width - len(r.tokens)) + [1] * len(r.tokens) for r in rows])
        while True:
            logits = self._read(ids, mask, cache)
            going = [place for place, row in enumerate(rows) if not row.write(logits[place])]
            yield from (row for place, row in enumerate(rows) if place not in going)
            yield None
            if not going:
                return
            if len(going) < len(rows):
                cache.reorder_cache(self._tensor(going))  # type: ignore[arg-type]
            rows = [rows[place] for place in going]
            ids = self._tensor([row.written[-1:] for row in rows])
            mask = torch.cat([mask[going], torch.ones_like(ids)], dim=1)

    def _read(self, ids: torch.Tensor, mask: torch.Tensor, cache: DynamicCache) -> torch.Tensor:
        with torch.no_grad():
            output = self._model(
                input_ids=ids,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
                use_cache=True,
                logits_to_keep=1,
                **{self._cache_argument: cache},
            )
        return checked(output.logits[:, -1])

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._model.device)
