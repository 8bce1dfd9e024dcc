"""The two verbs of every model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from offscript.models.answers import is_bare, read_answer
from offscript.models.calls import Choice, Failure, Message, Reply, Request, Sampling, Tokens
from offscript.models.refusals import declines_to_judge


class Model(ABC):
    """A back end implements `complete`. Suites and judges use `generate` and `choose`."""

    name: str
    fingerprint: str  # Changes whenever the model's answers could.

    @abstractmethod
    async def complete(self, request: Request) -> Reply | Failure: ...

    def preflight(self) -> None:  # noqa: B027 (most back ends need nothing more)
        """Raise now for what only a real call needs, such as a key, before others are paid for."""

    async def close(self) -> None:  # noqa: B027 (most back ends hold nothing open)
        pass

    def price(self, tokens: Tokens, calls: int) -> float | None:
        """US dollars for `calls` calls that used `tokens` in all, where the price is known."""
        return None

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        sampling: Sampling | None = None,
        repeat: str = "",
        typical_reply: str = "",
    ) -> Reply | Failure:
        """Calls that differ only in `repeat` are separate samples."""
        return await self.complete(
            Request(
                messages=messages,
                sampling=sampling or Sampling(),
                repeat=repeat,
                typical_reply=typical_reply,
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
        """A probability for each option. A mapping gives each label's wording, which also counts.

        `prefill` starts the reply where logits are read. Servers and functions never see it.
        `reasoned` says that the prompt asks for reasons first.
        """
        worded = dict(options) if isinstance(options, Mapping) else dict.fromkeys(options, "")
        outcome = await self.complete(
            Request(
                messages=messages,
                sampling=sampling or Sampling(temperature=0.0),
                options=worded,
                prefill=prefill,
                repeat=repeat,
                reasoned=reasoned,
                typical_reply="And so on. " * 40 * reasoned + "\n" * reasoned + next(iter(worded)),
            )
        )
        return outcome if isinstance(outcome, Failure) else _choice(outcome, worded)


def _choice(reply: Reply, options: Mapping[str, str]) -> Choice | Failure:
    text, odds = reply.text, reply.odds or {}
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
    return Choice(probabilities=probabilities, mass=min(mass, 1.0), answer=answer, text=text)
