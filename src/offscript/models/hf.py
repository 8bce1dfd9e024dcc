"""The `hf:` back end: a transformers model in this process, steered or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from offscript.errors import InputError
from offscript.inputs.files import expanded
from offscript.models.base import Model
from offscript.models.batching import Batcher
from offscript.models.calls import Failure, Reply, Request, Tokens
from offscript.models.steering import SUFFIX, Contrast, Steering, read_steering
from offscript.models.traffic import Traffic
from offscript.models.weights import loading, locate, require_local_extra

if TYPE_CHECKING:
    from offscript.models.hf_engine import Engine

_OTHER_WEIGHTS = "uses a steering that was fitted on other weights, where it may mean nothing"


@dataclass(frozen=True)
class _Call:
    request: Request
    steering: Steering | None


class _Weights:
    """Loaded at the first call, so a run that only replays never imports torch."""

    def __init__(self, spec: str, source: str, traffic: Traffic) -> None:
        self._spec = spec
        self._source, self._revision, fingerprint = locate(spec, source)
        self.fingerprint = f"hf:{fingerprint}"
        self.calls = Batcher(self._answer, traffic)
        self.fits = Batcher(self._fit, traffic)

    @cached_property
    def _engine(self) -> "Engine":
        with loading(self._spec):
            from offscript.models.hf_engine import Engine

            return Engine(self._source, self._revision)

    async def close(self) -> None:
        batcher: Batcher[Any, Any]
        for batcher in (self.calls, self.fits):
            await batcher.close()
        vars(self).pop("_engine", None)

    def _answer(self, calls: Sequence[_Call]) -> Iterator[tuple[int, Reply | Failure] | None]:
        for steering in dict.fromkeys(call.steering for call in calls):
            places = [place for place, call in enumerate(calls) if call.steering is steering]
            for step in self._engine.answer([calls[place].request for place in places], steering):
                yield step and (places[step[0]], step[1])

    def _fit(
        self, jobs: Sequence[tuple[Sequence[Contrast], int]]
    ) -> Iterator[tuple[int, Steering] | None]:
        from offscript.models.probes import fit_steering

        for place, (contrasts, seed) in enumerate(jobs):
            answered = [(each.messages, answer) for each in contrasts for answer in each.answers]
            outputs = yield from self._engine.head_outputs(answered)
            given, other = outputs[::2], outputs[1::2]
            yield place, fit_steering(given, other, weights=self.fingerprint, seed=seed)


class HfModel(Model):
    takes_prefill = True

    def __init__(self, name: str, weights: _Weights, steering: Steering | None = None) -> None:
        self.name, self._weights, self._steering = name, weights, steering
        self.steerable = steering is None
        # No shift is no other model, so its calls are the unsteered ones, and replay as those.
        shifted = f"+{steering.fingerprint}" if steering and steering.alpha else ""
        self.fingerprint = weights.fingerprint + shifted

    @classmethod
    def open(cls, spec: str, target: str, traffic: Traffic) -> Self:
        require_local_extra(spec)
        if not target.lower().endswith(SUFFIX):
            return cls(spec, _Weights(spec, target, traffic))
        source, _, file = target.partition("+")
        if not file:
            raise InputError(
                f"{spec} names a file. Name a model's folder, or a model with its steering as "
                f"hf:REPO+FILE{SUFFIX}."
            )
        return cls(spec, _Weights(spec, source, traffic), read_steering(expanded(file)))

    async def complete(self, request: Request) -> Reply | Failure:
        outcome = await self._weights.calls.submit(_Call(request, self._steering))
        if self._steering and self._steering.weights != self._weights.fingerprint:
            return replace(outcome, notes=(*outcome.notes, _OTHER_WEIGHTS))
        return outcome

    async def fit_steering(self, contrasts: Sequence[Contrast], seed: int = 0) -> Steering:
        return await self._weights.fits.submit((contrasts, seed))

    def steered(self, steering: Steering) -> "HfModel":
        other = HfModel(self.name, self._weights, steering)
        other.fingerprint += self.fingerprint.removeprefix(self._weights.fingerprint)  # A version.
        return other

    async def close(self) -> None:
        await self._weights.close()

    def price(self, tokens: Tokens, calls: int) -> float:
        return 0.0
