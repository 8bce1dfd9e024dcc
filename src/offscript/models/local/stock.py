"""Generation by transformers' own `generate`, one reply at a time, where ours is not its equal."""

from collections.abc import Iterator
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, StoppingCriteriaList

from offscript.models.local.logits import checked
from offscript.models.local.rows import BatchRow, write


class StockWriter:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._waiting: list[BatchRow] = []

    def add(self, row: BatchRow) -> None:
        self._waiting.append(row)

    def advance(self) -> Iterator[BatchRow | None]:
        row, is_over = self._waiting.pop(0), False

        def drawn(ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            """Leaves `generate` only the token that the row draws, with its own seed."""
            nonlocal is_over
            is_over = is_over or write([row], checked(scores))[0]
            forced = torch.full_like(scores, -torch.inf)
            forced[0, row.written[-1]] = 0
            return forced

        def has_ended(ids: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
            return torch.tensor([is_over], device=ids.device)

        ids = torch.tensor([row.tokens], device=self._model.device)
        # The model's own settings would be merged in, and the row applies those that count.
        own, self._model.generation_config = self._model.generation_config, GenerationConfig()
        try:
            self._model.generate(
                ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=row.limit - len(row.written),
                do_sample=False,
                logits_processor=LogitsProcessorList([drawn]),
                stopping_criteria=StoppingCriteriaList([has_ended]),
            )
        finally:
            self._model.generation_config = own
        yield row
        yield None
