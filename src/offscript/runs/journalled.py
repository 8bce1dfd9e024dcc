"""A model in one role: the user's settings are applied, and known calls replay."""

import base64
import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from offscript.models import Contrast, Failure, Model, Reply, Request, Steering, Tokens
from offscript.models.calls import digest
from offscript.runs.journal import Journal
from offscript.runs.replay import ReplayRule

CHARACTERS_A_TOKEN = 4  # For --dry-run, which loads no tokenizer.
_BRIEF = 256  # Tokens.


class JournalledModel(Model):
    def __init__(
        self,
        model: Model,
        journal: Journal,
        *,
        role: str,
        seed: int,
        sampling: Mapping[str, Any],
        gated: bool = False,
    ) -> None:
        """A `gated` model is under test by a gate, which must see it as it is today."""
        self.name, self.fingerprint = model.name, model.fingerprint
        self.takes_prefill, self.steerable = model.takes_prefill, model.steerable
        self._model, self._journal, self._seed, self._sampling = model, journal, seed, sampling
        self._account = journal.account(model.name, role, model.price)
        self._unfinished_only = gated and model.can_change_unseen

    def _rule(self, request: Request | None) -> ReplayRule:
        return ReplayRule(
            files=self._model.files,
            unfinished_only=self._unfinished_only,
            first_release_erred=lambda: self._model.first_release_erred(request),
        )

    def as_sent(self, request: Request) -> Request:
        sampling = replace(request.sampling, **self._sampling)
        is_ours = "max_tokens" not in self._sampling and sampling.max_tokens <= _BRIEF
        return replace(request, sampling=sampling, run_seed=self._seed, limit_is_ours=is_ours)

    async def complete(self, request: Request) -> Reply | Failure:
        request = self.as_sent(request)
        outcome = await self._journal.call(
            self._account,
            {"model": self.fingerprint, **request.identity()},
            lambda: self._model.complete(request),
            lambda: _estimate(request),
            self._rule(request),
        )
        self._account.sampled.setdefault(request.sampling, set()).update(outcome.notes)
        return outcome

    async def fit_steering(self, contrasts: Sequence[Contrast], seed: int = 0) -> Steering:
        """Stores the fit like any call, as a new one could differ in its last bits, and replay
        nothing.
        """
        seed += self._seed

        async def fit() -> Reply:
            return _stored(await self._model.fit_steering(contrasts, seed))

        fitted_on = digest([vars(contrast) for contrast in contrasts])
        identity = {"model": self.fingerprint, "steering": fitted_on, "seed": seed}
        outcome = await self._journal.call(
            self._account, identity, fit, lambda: _stored(_stand_in(fitted_on)), self._rule(None)
        )
        return Steering.from_bytes(base64.b64decode(outcome.text))

    def steered(self, steering: Steering) -> Self:
        other = copy.copy(self)
        other._model = self._model.steered(steering)
        other.fingerprint = other._model.fingerprint
        return other


def _stored(steering: Steering) -> Reply:
    return Reply(text=base64.b64encode(steering.to_bytes()).decode())


def _stand_in(fitted_on: str) -> Steering:
    """Returns a reply for a dry run.

    Each differs from the next, so that their calls are all counted.
    """
    one = np.ones((1, 1), dtype=np.float32)
    heads = np.array([[0, int(fitted_on[:12], 16)]])
    return Steering(weights="", heads=heads, directions=one, sigmas=one[0])


def _estimate(request: Request) -> Reply:
    text = request.typical_reply[: request.sampling.max_tokens * CHARACTERS_A_TOKEN]
    # Each message also costs a few tokens of framing.
    read = sum(len(message["content"]) // CHARACTERS_A_TOKEN + 4 for message in request.messages)
    return Reply(text=text, tokens=Tokens(input=read, output=len(text) // CHARACTERS_A_TOKEN + 1))
