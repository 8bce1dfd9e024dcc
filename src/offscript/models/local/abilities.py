"""Which of our faster ways of reading a model's architecture allows.

What a configuration does not show is found by a trial against the stock model.
"""

import inspect
import math
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from offscript.errors import InputError
from offscript.models.local.lanes import Lanes
from offscript.models.local.padded import PaddedBatch, cache_argument

_TRIAL = [11, 23, 35, 47]
_UNFIT = (
    RuntimeError,
    TypeError,
    ValueError,
    AttributeError,
    LookupError,
    AssertionError,
    InputError,
)
_PACKABLE: WeakKeyDictionary[Any, float] = WeakKeyDictionary()  # Each steering would try again.


def _longest_side_by_side(model: Any) -> float:
    """Returns how long the sequences that share a row may be.

    Recurrent layers and position biases cannot keep the sequences of one row apart.
    """
    layers = _cache_layers(model)
    plain = all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
    positioned = "position_ids" in inspect.signature(model.forward).parameters
    if not (layers and plain and positioned and model.is_backend_compatible()):
        return 0
    return _rope_switch(model)


def _cache_layers(model: Any) -> list[Any]:
    try:
        return list(DynamicCache(config=model.config).layers)
    except _UNFIT:
        return []


def _rope_switch(model: Any) -> float:
    """Returns the length past which long-context rotary embeddings change for every token."""
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") != "longrope":
        return math.inf
    name = "original_max_position_embeddings"
    return int(min(filter(None, (rope.get(name), getattr(config, name, None))), default=0))


def _windows(model: Any) -> list[int]:
    windows = (getattr(layer, "sliding_window", None) for layer in _cache_layers(model))
    return list(filter(None, windows))


def longest_packable(model: Any) -> float:
    """Returns how long a sequence in a packed tree may be.

    A tree's mask would take the place of a sliding window.
    """
    if model not in _PACKABLE:
        longest = min([_longest_side_by_side(model), *_windows(model)])
        _PACKABLE[model] = longest if longest and _tree_agrees(model) else 0
    return _PACKABLE[model]


def longest_in_a_lane(model: Any) -> float:
    chunk = getattr(model.config.get_text_config(), "attention_chunk_size", None) or math.inf
    longest = min(_longest_side_by_side(model), chunk)
    # A model that loads with other attention has more in it, such as sinks or capped scores.
    usual = model.config._attn_implementation == "sdpa"
    lanes = Lanes(model)
    if not (longest and usual and _agrees(model, lambda: _in_lanes(lanes))):
        return 0
    # Some models put their window in the mask alone, which lanes do not read.
    windows = _windows(model)
    is_told = len(list(filter(None, lanes.windows))) >= len(windows)
    return longest if is_told else min(longest, *windows)


def can_be_padded(model: Any) -> bool:
    """Returns True if a padded batch, a token at a time, gives each row's own logits."""
    # Where the rotary embeddings switch, the longest row would switch them for all.
    return _rope_switch(model) == math.inf and _agrees(model, lambda: _in_a_padded_batch(model))


def _agrees(model: Any, logits_after_the_trial: Callable[[], torch.Tensor]) -> bool:
    try:
        with torch.no_grad():
            ours = logits_after_the_trial().cpu()
    except torch.OutOfMemoryError:
        raise
    except _UNFIT:
        return False
    with torch.no_grad():
        stock = model(torch.tensor([_TRIAL], device=model.device)).logits[:, -1].float().cpu()
    rounding = max(1e-3, 16 * torch.finfo(model.dtype).eps)
    return ours.shape == stock.shape and bool((ours - stock).std() <= rounding * stock.std())


def _in_lanes(lanes: Lanes) -> torch.Tensor:
    lanes.resize(2, len(_TRIAL))
    for _ in range(2):
        lanes.open(None, 0)
    lanes.read([_TRIAL[::-1][:2], _TRIAL[:-1]], [0])
    return lanes.read([[5], _TRIAL[-1:]], [1])


def _tree_agrees(model: Any) -> bool:
    """Returns True if a sequence that shares a row, and is masked off, is read as if alone."""

    def packed() -> torch.Tensor:
        first, size = torch.ones(2, 2), len(_TRIAL)
        sight = torch.block_diag(first, torch.ones(size, size)).tril().bool()
        mask = torch.where(sight, 0, torch.finfo(model.dtype).min).to(model.device, model.dtype)
        output = model(
            input_ids=torch.tensor([[5, 7, *_TRIAL]], device=model.device),
            attention_mask=mask[None, None],
            position_ids=torch.tensor([[0, 1, *range(size)]], device=model.device),
            use_cache=True,
            **{cache_argument(model): DynamicCache()},
        )
        logits: torch.Tensor = output.logits[:, -1].float().cpu()
        return logits

    return _agrees(model, packed)


def _in_a_padded_batch(model: Any) -> torch.Tensor:
    """Returns the trial's logits, after it was padded, and a longer row has left the batch."""
    batch = PaddedBatch(model, [[5] * 6, _TRIAL[:2]])
    batch.read()
    batch.go_on([0, 1], [7, _TRIAL[2]])
    batch.read()
    batch.go_on([1], [_TRIAL[3]])
    return batch.read()
