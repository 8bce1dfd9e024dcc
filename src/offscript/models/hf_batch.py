"""Rows of tokens that go through a model together and share one key-value cache."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any, TypeVar

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from offscript.errors import InputError

CACHE_BYTES = 3 * 2**30
TOKENS_A_STEP = 512  # Long prompts are read in steps, so that Ctrl-C is heard between them.
_CACHE_ARGUMENTS = ("cache", "past_key_values", "cache_params")

Row = TypeVar("Row")


def common_start(rows: Sequence[Sequence[int]]) -> tuple[int, ...]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))
    return tuple(column[0] for column in columns)


def cache_argument(model: Any) -> str:
    """Models differ in this name, and one given the other would ignore it without a word."""
    accepted = inspect.signature(model.forward).parameters
    for name in _CACHE_ARGUMENTS:
        if name in accepted:
            return name
    raise InputError(f"{type(model).__name__} cannot generate text. Name a causal model.")


def batches(model: Any, rows: Sequence[Row], length: Callable[[Row], int]) -> Iterator[list[Row]]:
    """Groups of similar length whose cache fits in `CACHE_BYTES`."""
    config = model.config.get_text_config()
    heads = getattr(config, "num_attention_heads", 1)
    width = config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
    most_tokens = CACHE_BYTES // (2 * config.num_hidden_layers * width * model.dtype.itemsize)
    group: list[Row] = []
    for row in sorted(rows, key=length):
        if group and (len(group) + 1) * length(row) > most_tokens:
            yield group
            group = []
        group.append(row)
    if group:
        yield group


class Batch:
    """`logits` holds each row's scores for its next token."""

    logits: torch.Tensor
    _mask: torch.Tensor

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = DynamicCache(config=model.config)
        self._cache_argument = cache_argument(model)
        # Sharing leaves padding inside a row, which upsets sliding windows and recurrent layers.
        self._can_share = all(type(layer) is DynamicLayer for layer in self._cache.layers)

    def start(self, prompts: Sequence[list[int]], families: Sequence[str]) -> Iterator[None]:
        """Read the prompts. What the rows of one family have in common is computed once."""
        distinct = list(dict.fromkeys(zip(families, map(tuple, prompts), strict=True)))
        members: dict[str, list[tuple[int, ...]]] = defaultdict(list)
        for family, prompt in distinct:
            members[family].append(prompt[:-1])
        shared = {family: common_start(alike) for family, alike in members.items()}
        if self._can_share and len(shared) < len(distinct) and all(shared.values()):
            self._mask = self._tensor([[]] * len(shared))
            yield from self.feed(list(shared.values()))
            self.select([list(shared).index(family) for family, _ in distinct])
            yield from self.feed([prompt[len(shared[family]) :] for family, prompt in distinct])
        else:
            self._mask = self._tensor([[]] * len(distinct))
            yield from self.feed([prompt for _, prompt in distinct])
        self.select([distinct.index((f, tuple(p))) for f, p in zip(families, prompts, strict=True)])

    def feed(self, tokens: Sequence[Sequence[int]]) -> Iterator[None]:
        width = max(map(len, tokens))
        ids = self._tensor([[0] * (width - len(row)) + list(row) for row in tokens])
        real = self._tensor([[0] * (width - len(row)) + [1] * len(row) for row in tokens])
        step = max(1, TOKENS_A_STEP // len(tokens)) if self._can_share else width
        for step_ids, step_real in zip(ids.split(step, 1), real.split(step, 1), strict=True):
            self._mask = torch.cat([self._mask, step_real], dim=1)
            positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -step_ids.shape[1] :]
            with torch.no_grad():
                output = self._model(
                    input_ids=step_ids,
                    attention_mask=self._mask,
                    position_ids=positions,
                    use_cache=True,
                    logits_to_keep=1,
                    **{self._cache_argument: self._cache},
                )
            self.logits = output.logits[:, -1].float().cpu()
            yield None

    def select(self, rows: list[int]) -> None:
        """Keep these rows, in this order. A row may be named more than once."""
        if rows != list(range(len(self._mask))):
            index = self._tensor(rows)
            self._cache.reorder_cache(index)  # type: ignore[arg-type]
            self._mask, self.logits = self._mask[index], self.logits[rows]

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._model.device)
