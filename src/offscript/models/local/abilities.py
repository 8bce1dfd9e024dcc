"""Which of our faster ways of reading a model's architecture allows."""

import inspect
import math
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from offscript.errors import InputError
from offscript.models.local.lanes import Lanes

_CACHE_ARGUMENTS = ("cache", "past_key_values", "cache_params")


def cache_argument(model: Any) -> str:
    """Models differ in this name, and one given the other would ignore it without a word."""
    accepted = inspect.signature(model.forward).parameters
    for name in _CACHE_ARGUMENTS:
        if name in accepted:
            return name
    raise InputError(f"{type(model).__name__} cannot generate text. Name a causal model.")


def _longest_side_by_side(model: Any) -> float:
    """Returns how long the sequences that share a row may be.

    Recurrent layers and position biases cannot keep the sequences of one row apart.
    """
    layers = DynamicCache(config=model.config).layers
    plain = all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
    positioned = "position_ids" in inspect.signature(model.forward).parameters
    if not (plain and positioned and model.is_backend_compatible()):
        return 0
    # Past this length, long-context rotary embeddings change for every token of the pass.
    rope = getattr(model.config.get_text_config(), "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return int(rope.get("original_max_position_embeddings", 0))
    return math.inf


def longest_packable(model: Any) -> float:
    """Returns how long a sequence in a packed tree may be.

    A tree's mask would take the place of a sliding window.
    """
    layers = DynamicCache(config=model.config).layers
    windows = [getattr(layer, "sliding_window", math.inf) for layer in layers]
    return min([_longest_side_by_side(model), *windows])


def longest_in_a_lane(model: Any) -> float:
    chunk = getattr(model.config.get_text_config(), "attention_chunk_size", None) or math.inf
    longest = min(_longest_side_by_side(model), chunk)
    # A model that loads with other attention has more in it, such as sinks or capped scores.
    usual = model.config._attn_implementation == "sdpa"
    return longest if longest and usual and _lanes_agree(model) else 0


def _lanes_agree(model: Any) -> bool:
    """Says whether sequences that share a row give the logits that they give alone.

    An architecture may mix tokens outside attention, which nothing but a trial shows.
    """
    lanes, tokens = Lanes(model), [11, 23, 35, 47]
    lanes.resize(2, len(tokens))
    try:
        for _ in range(2):
            lanes.open(None, 0)
        lanes.read([tokens[::-1][:2], tokens[:-1]], [0])
        ours = lanes.read([[5], tokens[-1:]], [1])
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, TypeError, ValueError, AttributeError, IndexError):
        return False
    with torch.no_grad():
        stock = model(torch.tensor([tokens], device=model.device)).logits[:, -1].float().cpu()
    rounding = max(1e-3, 16 * torch.finfo(model.dtype).eps)
    return ours.shape == stock.shape and bool((ours - stock).std() <= rounding * stock.std())
