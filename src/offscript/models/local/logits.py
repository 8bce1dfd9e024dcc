"""Checking a pass's logits."""

import torch

from offscript.errors import InputError


def checked(logits: torch.Tensor) -> torch.Tensor:
    """Returns the logits, or stops the run on a NaN.

    That would be sampled as some token, and spread to what shares its batch.
    """
    scores = logits.float()
    if len(scores) and not scores.amax(-1).isfinite().all():
        raise InputError(
            "the model's logits are not numbers, as when half precision overflows. Run it with "
            "--precision bfloat16 or float32. If it has that already, its weights are damaged."
        )
    return scores
