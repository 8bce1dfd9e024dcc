"""The `hf:` back end: a transformers model in this process or on a cluster, steered or not."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from offscript.errors import InputError
from offscript.inputs.files import expanded
from offscript.models.base import Model
from offscript.models.calls import Failure, Reply, Request, Tokens
from offscript.models.dispatcher import Dispatcher
from offscript.models.local.first_release import FirstRelease
from offscript.models.local.weights import require_local_extra
from offscript.models.local.worker import Call, Fit, ModelWorker
from offscript.models.steering import SUFFIX, Contrast, Steering, read_steering

_OTHER_WEIGHTS = "uses a steering that was fitted on other weights, where it may mean nothing"


class HfModel(Model):
    takes_prefill = steerable = True

    def __init__(self, spec: str, source: str, dispatcher: Dispatcher) -> None:
        self._weights, self._dispatcher = ModelWorker(spec, source, dispatcher), dispatcher
        self._runner = dispatcher.runner(self._weights)
        self._steering: Steering | None = None
        self._first_release = FirstRelease(self._weights.read_file)
        self.name, self.fingerprint = spec, self._weights.name

    @classmethod
    def open(cls, spec: str, target: str, dispatcher: Dispatcher) -> Self:
        require_local_extra(spec)
        if not target.lower().endswith(SUFFIX):
            return cls(spec, target, dispatcher)
        source, _, file = target.partition("+")
        if not file:
            raise InputError(
                f"{spec} names a file. Name a model's folder, or a model with its steering as "
                f"hf:REPO+FILE{SUFFIX}."
            )
        return cls(spec, source, dispatcher).steered(read_steering(expanded(file)))

    async def complete(self, request: Request) -> Reply | Failure:
        self._dispatcher.spend()
        outcome = await self._runner.submit(Call(request, self._steering))
        assert not isinstance(outcome, Steering)
        if self._steering and self._steering.weights != self._weights.fingerprint:
            return replace(outcome, notes=(*outcome.notes, _OTHER_WEIGHTS))
        return outcome

    async def fit_steering(self, contrasts: Sequence[Contrast], seed: int = 0) -> Steering:
        self._dispatcher.spend()
        steering = await self._runner.submit(Fit(contrasts, seed))
        assert isinstance(steering, Steering)
        return steering

    def steered(self, steering: Steering) -> Self:
        other = copy.copy(self)
        other._steering, other.steerable = steering, False
        # No shift is no other model, so its calls are the unsteered ones, and replay as those.
        shifted = f"+{steering.fingerprint}" if steering.alpha else ""
        version = self.fingerprint.removeprefix(self._weights.name)
        other.fingerprint = self._weights.name + shifted + version
        return other

    def first_release_erred(self, request: Request | None) -> bool:
        return self._first_release.erred(request)

    async def close(self) -> None:
        await self._runner.close()

    def price(self, tokens: Tokens, calls: int) -> float:
        return 0.0
