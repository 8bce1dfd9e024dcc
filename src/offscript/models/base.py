"""The two verbs of every model."""

import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import accumulate

from offscript.models.calls import Choice, Failure, Message, Reply, Request, Sampling, Tokens
from offscript.models.chosen_option import is_bare, read_answer
from offscript.models.files_read import FilesRead
from offscript.models.refusals import declines_to_judge
from offscript.models.steering import Contrast, Steering

_TYPICAL_REASONS = "And so on. " * 40 + "\n"


class Model(ABC):
    """A back end implements `complete`. Suites and judges use `generate` and `choose`."""

    name: str
    fingerprint: str  # Changes whenever the model's answers could.
    takes_prefill = False  # Its reply can be started for it.
    steerable = False
    can_change_unseen = False  # It is the user's own, and may change under one fingerprint.
    files: FilesRead | None = None  # Those that the user's code has read.

    @abstractmethod
    async def complete(self, request: Request) -> Reply | Failure: ...

    def preflight(self) -> None:  # noqa: B027 (most back ends need nothing more)
        """Raises now if something that only a real call needs, such as a key, is missing."""

    async def close(self) -> None:  # noqa: B027 (most back ends hold nothing open)
        pass

    def price(self, tokens: Tokens, calls: int) -> float | None:
        """Returns the US dollars for `calls` calls that used `tokens` in all, where the price is
        known.
        """
        return None

    async def fit_steering(self, contrasts: Sequence[Contrast], seed: int = 0) -> Steering:
        """Returns the heads and directions that tell the answers which a person gave from the
        others.
        """
        raise NotImplementedError(f"{self.name} cannot be steered")

    def steered(self, steering: Steering) -> "Model":
        """Returns a new model on the same weights. This one stays as it is."""
        raise NotImplementedError(f"{self.name} cannot be steered")

    def first_release_erred(self, request: Request | None) -> bool:
        """Returns True if the first release may have erred on this call. None is a steering fit."""
        return False

    def as_sent(self, request: Request) -> Request:
        """Returns the request with any settings that this model puts in place of the caller's."""
        return request

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        sampling: Sampling | None = None,
        repeat: str = "",
        typical_reply: str = "",
        shared_start: int = 0,
    ) -> Reply | Failure:
        """Calls that differ only in `repeat` are separate samples."""
        return await self.complete(
            Request(
                messages=messages,
                sampling=sampling or Sampling(),
                repeat=repeat,
                typical_reply=typical_reply,
                shared_start=shared_start,
            )
        )

    async def choose(
        self,
        messages: Sequence[Message],
        options: Mapping[str, str] | Sequence[str],
        prefill: str = "",
        *,
        sampling: Sampling | None = None,
        repeat: str = "",
        reasoned: bool = False,
    ) -> Choice | Failure:
        """Returns a probability for each option.

        A mapping gives each label's wording, which also counts.

        `prefill` starts the reply where logits are read. Servers and functions never see it.
        `reasoned` says that the prompt asks for reasons first.
        """
        worded = dict(options) if isinstance(options, Mapping) else dict.fromkeys(options, "")
        request = Request(
            messages=messages,
            sampling=sampling or Sampling(temperature=0.0),
            options=worded,
            prefill=prefill,
            repeat=repeat,
            reasoned=reasoned,
            typical_reply=(_TYPICAL_REASONS if reasoned else "") + next(iter(worded)),
        )
        outcome = await self.complete(request)
        return outcome if isinstance(outcome, Failure) else _choice(outcome, self.as_sent(request))


def _choice(reply: Reply, request: Request) -> Choice | Failure:
    text, odds, options = reply.text, reply.odds or {}, request.options
    if reply.cut and not is_bare(text.split("\n")[0], options):
        return Failure(reason="truncated", message="cut off before its answer", text=text)
    # Overflowed logits give NaN, and the first of several zeros is no likelier than the rest.
    possible = (label for label, share in odds.items() if share > 0)
    answer = (
        read_answer(text, options) if text else max(possible, key=odds.__getitem__, default=None)
    )
    if answer is None and declines_to_judge(text):
        return Failure(reason="refusal", message="it declined to answer", text=text)
    if answer is None:
        return Failure(reason="unreadable", message="no single option in the reply", text=text)
    if not odds.get(answer):
        odds = {answer: 1.0}
    mass = sum(odds.values())
    probabilities = {label: odds.get(label, 0.0) / mass for label in options}
    # A reply's text is a sample already.
    drawn = answer if text or not request.sampling.temperature else draw(probabilities, request)
    return Choice(
        probabilities=probabilities, mass=min(mass, 1.0), answer=answer, drawn=drawn, text=text
    )


def draw(probabilities: Mapping[str, float], request: Request) -> str:
    """Returns a seeded sample of the options, at the request's temperature."""
    labels = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    top, sampling = probabilities[labels[0]], request.sampling
    weights = [(probabilities[label] / top) ** (1 / sampling.temperature) for label in labels]
    size = sum(ahead < sampling.top_p * sum(weights) for ahead in accumulate([0, *weights[:-1]]))
    return random.Random(request.seed).choices(labels[:size], weights[:size])[0]
