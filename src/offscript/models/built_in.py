"""A bot that has its persona in it already."""

from dataclasses import replace

from offscript.models.base import Model
from offscript.models.calls import Failure, Reply, Request


class BuiltIn(Model):
    """A call with a persona goes to the bot without it. A call with none goes to the control."""

    def __init__(self, bot: Model, control: Model | None) -> None:
        self.name, self.fingerprint = bot.name, bot.fingerprint
        self._bot, self._control = bot, control or bot
        self.takes_prefill = bot.takes_prefill and self._control.takes_prefill

    def as_sent(self, request: Request) -> Request:
        return self._bot.as_sent(request)

    async def complete(self, request: Request) -> Reply | Failure:
        if request.messages[0]["role"] == "system":
            return await self._bot.complete(replace(request, messages=request.messages[1:]))
        # The control may be the same model, and must still be a sample of its own.
        return await self._control.complete(replace(request, repeat=f"{request.repeat}/control"))
