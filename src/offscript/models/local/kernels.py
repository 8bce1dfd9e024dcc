"""Faster matrix products on x86 processors."""

from typing import Any

import torch


class _PackedLinear(torch.nn.Module):
    """Its weights are laid out for oneDNN once, which a stock layer does again at every call."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = layer.in_features, layer.out_features
        self.bias = layer.bias
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), None)

    @property
    def weight(self) -> Any:
        """For the few architectures that go round `forward`."""
        return self._packed.to_dense()

    def forward(self, inputs: torch.Tensor) -> Any:
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self.out_features)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, "none", [], "")


def has_bfloat16() -> bool:
    return bool(torch.cpu._is_avx512_bf16_supported())


def with_packed_weights(model: Any) -> Any:
    """Returns the same model, changed in place, for inference only."""
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    weight = next(model.parameters())
    native = weight.dtype == torch.float32 or (weight.dtype == torch.bfloat16 and has_bfloat16())
    if x86 and native and weight.is_cpu and torch.backends.mkldnn.is_available():
        # By name, as a list of the layers would keep every old weight alive to the end.
        names = [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]
        for name in names:
            model.set_submodule(name, _PackedLinear(model.get_submodule(name)))
    return model.requires_grad_(False)
