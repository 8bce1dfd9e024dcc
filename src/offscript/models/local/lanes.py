"""A key-value cache with a lane for each sequence, so that each can be at its own point.

A pass takes the new tokens of all lanes as one row, with no padding. Only attention tells them
apart, through the function that is registered here with transformers.
"""

import contextlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from offscript.models.local.logits import checked

_ATTENTION = "offscript_lanes"
_PASS: ContextVar["_Pass"] = ContextVar("pass")


@dataclass(frozen=True, eq=False)
class Stretch:
    """Tokens with their keys and values: by layer, each of shape (heads, tokens, width)."""

    tokens: Sequence[int]
    states: list[torch.Tensor]


class Lanes:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.tokens: list[list[int]] = []  # Those of each lane that have been read.
        self.room = (0, 0)  # Lanes, and tokens in each.
        self.windows: list[int | None] = []  # What each layer asked for in the last pass.
        self._states: list[torch.Tensor] = []  # Made in the first pass, which shows their shapes.

    def resize(self, count: int, length: int) -> None:
        used, longest = len(self.tokens), max(map(len, self.tokens), default=0)
        self.room = (count, length)
        for place, old in enumerate(self._states):
            self._states[place] = new = self._empty_like(old)
            new[:used, :, :longest] = old[:used, :, :longest]

    def _empty_like(self, states: torch.Tensor) -> torch.Tensor:
        # Zeros, as a stray NaN would get through the mask.
        return states.new_zeros(self.room[0], states.shape[1], self.room[1], states.shape[3])

    def stretch(self, lane: int) -> Stretch:
        """Returns a lane's tokens as a place to copy from. It holds until the lanes next change."""
        tokens = self.tokens[lane]
        return Stretch(tokens, [state[lane, :, : len(tokens)] for state in self._states])

    def open(self, start: Stretch | None, length: int) -> None:
        """Opens a new last lane, which begins with so many tokens of `start`."""
        self.tokens.append([])
        if start is not None and length:
            self._fill(len(self.tokens) - 1, start, length)

    def close(self, lane: int) -> None:
        """Closes a lane. The last lane takes its place."""
        if lane < (last := len(self.tokens) - 1):
            self._fill(lane, self.stretch(last), len(self.tokens[last]))
        self.tokens.pop()

    def _fill(self, lane: int, source: Stretch, length: int) -> None:
        self.tokens[lane] = list(source.tokens[:length])
        for states, given in zip(self._states, source.states, strict=True):
            states[lane, :, :length] = given[:, :length]

    def states(self, place: int, like: torch.Tensor) -> torch.Tensor:
        if place == len(self._states):
            self._states.append(self._empty_like(like))
        return self._states[place]

    def read(self, fed: Sequence[Sequence[int]], wanted: Sequence[int]) -> torch.Tensor:
        """Gives each lane one token or more, and returns the next token's logits in
        `wanted` lanes.
        """
        step = _Pass(self, list(map(len, self.tokens)), list(map(len, fed)), self._model.device)
        with self._attending(step), torch.no_grad():
            output = self._model(
                input_ids=torch.tensor([list(chain(*fed))], device=self._model.device),
                position_ids=step.positions[None],
                use_cache=False,
                logits_to_keep=step.lasts[list(wanted)].cpu(),  # These index any device.
            )
        self.windows = step.windows
        for tokens, more in zip(self.tokens, fed, strict=True):
            tokens += more
        return checked(output.logits[0])

    @contextlib.contextmanager
    def _attending(self, step: "_Pass") -> Iterator[None]:
        config, entry = self._model.config, _PASS.set(step)
        usual, config._attn_implementation = config._attn_implementation, _ATTENTION
        try:
            yield
        finally:
            config._attn_implementation = usual
            _PASS.reset(entry)


class _Pass:
    def __init__(self, lanes: Lanes, starts: list[int], counts: list[int], device: Any) -> None:
        self._lanes, self._states_used = lanes, 0
        ends = list(accumulate(counts))
        spans = [range(start, start + n) for start, n in zip(starts, counts, strict=True)]
        self.positions = torch.tensor(list(chain(*spans)), device=device)
        self.lasts = torch.tensor(ends, device=device) - 1
        self._lane_of = torch.tensor([n for n, s in enumerate(spans) for _ in s], device=device)
        # Lanes with one new token, which most have, are attended to together.
        self._together = max((n + 1 for n, count in enumerate(counts) if count == 1), default=0)
        self._longest = max((span.stop for span in spans[: self._together]), default=0)
        self._prompts = [
            (lane, slice(end - len(span), end), span.stop)
            for lane, (span, end) in enumerate(zip(spans, ends, strict=True))
            if len(span) > 1
        ]
        self.windows: list[int | None] = []
        self._masks: dict[tuple[int, int | None], torch.Tensor] = {}

    def _move_to(self, device: torch.device) -> None:
        """A model that is spread over several GPUs has come to the next."""
        indices = self.positions, self.lasts, self._lane_of
        self.positions, self.lasts, self._lane_of = (index.to(device) for index in indices)
        self._masks.clear()

    def _mask(self, lane: int, tokens: Any, length: int, window: int | None) -> torch.Tensor:
        if (lane, window) not in self._masks:
            back = self.positions[tokens, None] - torch.arange(length, device=self.lasts.device)
            self._masks[lane, window] = (back >= 0) & (back < (window or length))
        return self._masks[lane, window]

    def _stored(self, new: torch.Tensor) -> torch.Tensor:
        states = self._lanes.states(self._states_used, new)
        self._states_used += 1
        states[self._lane_of, :, self.positions] = new[0].transpose(0, 1)
        return states

    def attend(
        self,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float | None,
        window: int | None,
    ) -> torch.Tensor:
        self.windows.append(window)
        if query.device != self.lasts.device:
            self._move_to(query.device)
        keys, values = self._stored(key), self._stored(value)
        _, heads, count, width = query.shape
        output = query.new_empty(count, heads, values.shape[-1])
        if lanes := self._together:
            lasts, length = self.lasts[:lanes], self._longest
            # The queries that share a key head go in as one sequence, so no key is repeated.
            output[lasts] = scaled_dot_product_attention(
                query[0].transpose(0, 1)[lasts].reshape(lanes, keys.shape[1], -1, width),
                keys[:lanes, :, :length],
                values[:lanes, :, :length],
                self._mask(-1, lasts, length, window)[:, None, None],
                scale=scale,
            ).reshape(lanes, heads, -1)
        for lane, tokens, length in self._prompts:
            output[tokens] = scaled_dot_product_attention(
                query[:, :, tokens],
                keys[lane, None, :, :length],
                values[lane, None, :, :length],
                self._mask(lane, tokens, length, window),
                scale=scale,
                enable_gqa=True,
            )[0].transpose(0, 1)
        return output[None]


def _attention(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **more: Any
) -> tuple[torch.Tensor, None]:
    scale, window = more.get("scaling"), more.get("sliding_window")
    return _PASS.get().attend(query, key, value, scale, window), None


AttentionInterface.register(_ATTENTION, _attention)
