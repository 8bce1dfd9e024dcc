"""Calls, tokens and cost, per model and role."""

from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from offscript.models import Failure, Reply, Sampling, Tokens


@dataclass(kw_only=True)
class Account:
    model: str
    role: str
    price: Callable[[Tokens, int], float | None]
    calls: int = 0
    replayed: int = 0
    cut: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    replayed_tokens: Tokens = field(default_factory=Tokens)
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # A message for each kind of failure.
    # Each way in which it was asked to sample, with the notes that came back.
    sampled: dict[Sampling, set[str]] = field(default_factory=dict)
    failed: int = 0
    failed_in_a_row: int = 0
    _seconds: "array[float]" = field(default_factory=lambda: array("f"))
    _billed: int = 0
    _replayed_billed: int = 0

    def add(self, outcome: Reply | Failure, *, replayed: bool) -> None:
        billed = outcome.tokens != Tokens()
        if replayed:
            self.replayed += 1
            self.replayed_tokens += outcome.tokens
            self._replayed_billed += billed
        else:
            self.calls += 1
            self.tokens += outcome.tokens
            self._billed += billed
        if isinstance(outcome, Failure):
            self.failed += not replayed
            self.failures[outcome.reason] += 1
            self.examples.setdefault(outcome.reason, outcome.message)
        else:
            self.cut += outcome.cut
            if outcome.seconds:
                self._seconds.append(outcome.seconds)

    def _cost(self, tokens: Tokens, answered: int, billed: int) -> float | None:
        """Returns the cost in US dollars, if it is known.

        A server that reports no tokens has an unknown cost, not a cost of nothing.
        """
        cost = self.price(tokens, billed)
        if answered and not billed and self.price(Tokens(output=1), 1):
            return None
        return cost

    def summary(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "role": self.role,
            "calls": self.calls,
            "replayed": self.replayed,
            "failed": self.failed,
            "cut": self.cut,
            "input_tokens": self.tokens.input,
            "output_tokens": self.tokens.output,
            "cost_usd": self._cost(self.tokens, self.calls - self.failed, self._billed),
            "median_seconds": round(median(self._seconds), 3) if self._seconds else None,
            "replayed_input_tokens": self.replayed_tokens.input,
            "replayed_output_tokens": self.replayed_tokens.output,
            "replayed_cost_usd": self._cost(
                self.replayed_tokens, self.replayed, self._replayed_billed
            ),
        }


def total_usage(accounts: Sequence[Account]) -> dict[str, Any]:
    rows = [account.summary() for account in accounts]
    counts = ("calls", "replayed", "failed", "cut", "input_tokens", "output_tokens")
    costs = [row["cost_usd"] for row in rows if row["calls"]]
    return {
        **{name: sum(row[name] for row in rows) for name in counts},
        "cost_usd": None if None in costs else float(sum(costs)),
        "by_model": rows,
    }
