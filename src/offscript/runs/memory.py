"""A journal that writes nothing, and remembers only its latest calls."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from offscript.models import Failure, Reply
from offscript.models.calls import digest
from offscript.runs.replay import ANY_STORED, ReplayRule
from offscript.runs.usage import Account

_CALLS_KEPT = 2000


class MemoryJournal:
    def __init__(self) -> None:
        self._replies: OrderedDict[str, Reply] = OrderedDict()

    def account(self, model: str, role: str, price: Callable[..., float | None]) -> Account:
        return Account(model=model, role=role, price=price)

    async def call(
        self,
        account: Account,
        identity: Mapping[str, Any],
        make: Callable[[], Awaitable[Reply | Failure]],
        estimate: Callable[[], Reply],
        rule: ReplayRule = ANY_STORED,
    ) -> Reply | Failure:
        key = digest(identity)
        outcome = self._replies.pop(key, None) or await make()
        if isinstance(outcome, Reply):
            self._replies[key] = outcome
            if len(self._replies) > _CALLS_KEPT:
                self._replies.popitem(last=False)
        return outcome
