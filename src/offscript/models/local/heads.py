"""Reading and shifting attention heads' outputs with hooks, which leave the weights untouched."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from offscript.errors import InputError
from offscript.models.local.packing import Packer, Tokens
from offscript.models.steering import Steering

Hook = Callable[[torch.Tensor], torch.Tensor | None]


def _plus(shift: torch.Tensor, outputs: torch.Tensor) -> torch.Tensor:
    return outputs + shift.to(outputs.device)


class Heads:
    """A layer's heads lie side by side in the input of its output projection.

    With grouped-query attention, that is one slice for each query head.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        try:
            self._projections = [layer.self_attn.o_proj for layer in model.get_decoder().layers]
        except AttributeError:
            raise InputError(
                f"{type(model).__name__} cannot be steered. Name a model with the layout of "
                "Llama, Mistral or Qwen."
            ) from None
        count = model.config.get_text_config().num_attention_heads
        self._shape = (len(self._projections), count, self._projections[0].in_features // count)
        self.outputs: dict[Tokens, NDArray[np.float32]] = {}  # At each sequence's last token.

    def record(self, sequences: Sequence[Tokens], step: int) -> Iterator[None]:
        seen: dict[int, torch.Tensor] = {}
        layers = range(len(self._projections))
        with self._hooked({layer: partial(seen.__setitem__, layer) for layer in layers}):
            unknown = [sequence for sequence in sequences if sequence not in self.outputs]
            for ends in Packer(self._model, step).read(unknown):
                taken = torch.stack([seen[layer][0, ends.places].cpu() for layer in layers], dim=1)
                outputs = taken.float().numpy().reshape(-1, *self._shape)
                self.outputs.update(zip(ends.sequences, outputs, strict=True))
                yield None

    def shifted(self, steering: Steering) -> contextlib.AbstractContextManager[None]:
        inside = (steering.heads >= 0).all() and (steering.heads < self._shape[:2]).all()
        if not inside or steering.directions.shape[1] != self._shape[2]:
            raise InputError(f"the steering does not fit this model. Use {steering.weights}.")
        shifts = np.zeros(self._shape, dtype=np.float32)
        shifts[tuple(steering.heads.T)] = steering.shifts
        flat = torch.from_numpy(shifts).flatten(1).to(self._model.device, self._model.dtype)
        layers = map(int, steering.heads[:, 0])
        return self._hooked({layer: partial(_plus, flat[layer]) for layer in layers})

    @contextlib.contextmanager
    def _hooked(self, hooks: Mapping[int, Hook]) -> Iterator[None]:
        with contextlib.ExitStack() as handles:
            for layer, hook in hooks.items():
                handles.enter_context(
                    self._projections[layer].register_forward_pre_hook(
                        lambda _, inputs, hook=hook: hook(inputs[0])
                    )
                )
            yield
