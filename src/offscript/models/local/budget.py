"""How much of the device's memory a model's batches may take."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import torch

CPU_CACHE_GB = 4.0
_SHARE_OF_FREE = 0.7  # The rest is for activations, and for a judge that loads later.
_LEAST_STEP = 8


@dataclass(frozen=True)
class Budget:
    cached: int  # Tokens whose keys and values are held.
    step: int = 512  # Prompt tokens in one pass. Ctrl-C is heard between passes.

    @classmethod
    def of(cls, model: Any, gigabytes: float | None) -> Self:
        config = model.config.get_text_config()
        a_token = 2 * sum(map(_cache_width, layer_configs(config))) * model.dtype.itemsize
        if model.device.type != "cuda":
            return cls(int((gigabytes or CPU_CACHE_GB) * 2**30 / a_token))
        # Each GPU holds the keys and values of its own layers, which its weights stand for.
        weights = Counter[torch.device]()
        for weight in model.parameters():
            weights[weight.device] += weight.numel()
        free = _SHARE_OF_FREE * min(
            torch.cuda.mem_get_info(device)[0] * weights.total() / own
            for device, own in weights.items()
            if device.type == "cuda"
        )
        return cls(int((gigabytes * 2**30 if gigabytes else free) / a_token), step=2048)

    def halved(self) -> "Budget | None":
        return Budget(self.cached // 2, self.step // 2) if self.step > _LEAST_STEP else None


def layer_configs(config: Any) -> list[Any]:
    """Returns the settings of each layer. In some models, such as Gemma 4, they differ."""
    if getattr(config, "is_heterogeneous", False):
        return list(config.per_layer_config)
    return [config] * config.num_hidden_layers


def _cache_width(config: Any) -> int:
    heads = getattr(config, "num_attention_heads", None) or 1
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    return int(width * (getattr(config, "num_key_value_heads", None) or heads))
