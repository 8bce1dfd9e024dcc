"""Reading many token sequences as one tree, so that what they share is computed once."""

import inspect
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from offscript.models.hf_batch import TOKENS_A_STEP, cache_argument, common_start

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Ends:
    """The sequences that ended in one forward pass."""

    sequences: list[Tokens]
    places: list[int]  # Of their last tokens, among the tokens of that pass.
    logits: torch.Tensor


@dataclass
class _Pass:
    cached: int
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    sight: list[torch.Tensor] = field(default_factory=list)  # Per token, the columns that it sees.
    ends: dict[Tokens, int] = field(default_factory=dict)


class Packer:
    """Branches lie side by side in one row. Each token sees only those that lead to it.

    The tree is walked depth first, so the cache needs only the latest sequence. That is kept for
    the next call, which most often begins the same way.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = DynamicCache()
        self._cache_argument = cache_argument(model)
        self._longest = _longest_packable(model)
        self._path: Tokens = ()

    def read(self, sequences: Sequence[Tokens]) -> Iterator[Ends]:
        distinct = list(dict.fromkeys(sequences))
        yield from self._packed([each for each in distinct if len(each) <= self._longest])
        for sequence in (each for each in distinct if len(each) > self._longest):
            last = len(sequence) - 1
            logits = self._forward(sequence, [last], use_cache=False)
            yield Ends([sequence], [last], logits)

    def _packed(self, sequences: Sequence[Tokens]) -> Iterator[Ends]:
        step = _Pass(cached=len(self._path))
        columns = torch.arange(step.cached)  # Where the path lies, in the cache and this pass.
        for sequence in _depth_first(sequences):
            shared = len(common_start([self._path, sequence[:-1]]))
            columns = columns[:shared]
            for position in range(shared, len(sequence)):
                if len(step.tokens) == TOKENS_A_STEP:
                    yield self._run(step, keep=columns)
                    step, columns = _Pass(cached=position), torch.arange(position)
                columns = torch.cat([columns, torch.tensor([step.cached + len(step.tokens)])])
                step.tokens.append(sequence[position])
                step.positions.append(position)
                step.sight.append(columns)
            step.ends[sequence], self._path = len(step.tokens) - 1, sequence
        if step.tokens:
            yield self._run(step, keep=columns)

    def _run(self, step: _Pass, keep: torch.Tensor) -> Ends:
        device, dtype = self._model.device, self._model.dtype
        shape = (len(step.tokens), step.cached + len(step.tokens))
        mask = torch.full(shape, torch.finfo(dtype).min, dtype=dtype)
        for row, columns in zip(mask, step.sight, strict=True):
            row[columns] = 0
        places = list(step.ends.values())
        logits = self._forward(
            step.tokens,
            places,
            attention_mask=mask[None, None].to(device),
            position_ids=torch.tensor([step.positions], device=device),
            use_cache=True,
            **{self._cache_argument: self._cache},
        )
        keep = keep.to(device)
        layers: Any = self._cache.layers
        for layer in layers:
            layer.keys, layer.values = layer.keys[:, :, keep], layer.values[:, :, keep]
        return Ends(list(step.ends), places, logits)

    def _forward(self, tokens: Sequence[int], places: list[int], **arguments: Any) -> torch.Tensor:
        device = self._model.device
        wanted = torch.tensor(places, dtype=torch.long, device=device)
        with torch.no_grad():
            output = self._model(
                input_ids=torch.tensor([tokens], device=device), logits_to_keep=wanted, **arguments
            )
        logits: torch.Tensor = output.logits[0]
        # A model that knows no `logits_to_keep` gives them all.
        return (logits if len(logits) == len(places) else logits[wanted]).float().cpu()


def _longest_packable(model: Any) -> float:
    """Recurrent layers and position biases ignore a mask like ours, and a window would be lost."""
    layers = DynamicCache(config=model.config).layers
    plain = all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
    positioned = "position_ids" in inspect.signature(model.forward).parameters
    if not (plain and positioned and model.is_backend_compatible()):
        return 0
    limits = [getattr(layer, "sliding_window", math.inf) for layer in layers]
    # Past this length, long-context rotary embeddings change for every token of the pass.
    rope = getattr(model.config.get_text_config(), "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        limits.append(rope.get("original_max_position_embeddings", 0))
    return min(limits, default=0)


def _depth_first(sequences: Sequence[Tokens]) -> list[Tokens]:
    """Branches keep their order of arrival, so the first goes on from the call before."""
    nodes: dict[tuple[int, int], int] = {}

    def route(sequence: Tokens) -> list[int]:
        node = -1
        return [node := nodes.setdefault((node, token), len(nodes)) for token in sequence]

    return sorted(sequences, key=route)
