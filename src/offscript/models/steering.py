"""A fitted steering: which attention heads are shifted, along what, and how far."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from offscript.errors import InputError, one_line
from offscript.inputs.files import read_bytes
from offscript.models.calls import Message, digest

SUFFIX = ".safetensors"
_FORMAT = 1
_MAX_BYTES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Contrast:
    messages: list[Message]
    answers: tuple[str, str]  # The one that the person gave, and its opposite.


@dataclass(frozen=True, kw_only=True, eq=False)
class Steering:
    weights: str  # The fingerprint of the model that it was fitted on.
    heads: NDArray[np.int64]  # A row for each head: its layer, and its place in that layer.
    directions: NDArray[np.float32]  # Of length 1.
    sigmas: NDArray[np.float32]
    alpha: float = 1.0

    def at(self, alpha: float) -> Self:
        return replace(self, alpha=alpha)

    @property
    def shifts(self) -> NDArray[np.float32]:
        return np.float32(self.alpha) * self.sigmas[:, None] * self.directions

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.heads.tolist(), self.shifts.tolist()])

    def to_bytes(self) -> bytes:
        from safetensors.numpy import save

        arrays = {"heads": self.heads, "directions": self.directions, "sigmas": self.sigmas}
        about = {"format": _FORMAT, "weights": self.weights, "alpha": self.alpha}
        # One entry, as several are written in a different order each time.
        metadata = {"offscript": json.dumps(about)}
        return bytes(save({k: np.ascontiguousarray(v) for k, v in arrays.items()}, metadata))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        from safetensors.numpy import load

        arrays = load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"]["offscript"])
        if about["format"] > _FORMAT:
            raise InputError("this steering is from a newer offscript. Upgrade offscript.")
        steering = cls(
            weights=str(about["weights"]),
            heads=arrays["heads"].astype(np.int64),
            directions=arrays["directions"].astype(np.float32),
            sigmas=arrays["sigmas"].astype(np.float32),
            alpha=float(about["alpha"]),
        )
        count, _ = steering.directions.shape
        sound = steering.heads.shape == (count, 2) and steering.sigmas.shape == (count,)
        if not (sound and count and np.isfinite(steering.shifts).all()):
            raise ValueError("its arrays do not fit together")
        return steering


def read_steering(path: Path) -> Steering:
    from safetensors import SafetensorError

    try:
        return Steering.from_bytes(read_bytes(path, max_bytes=_MAX_BYTES))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a steering ({one_line(error, 80)}). Name a file that "
            "`run survey --method pas` saved."
        ) from None
