"""A model that is called in another way than its caller asks."""

from dataclasses import replace

from offscript.models.base import Model
from offscript.models.calls import Failure, Reply, Request


class Wrapping(Model):
    def __init__(self, model: Model) -> None:
        self.name, self.fingerprint = model.name, model.fingerprint
        self.takes_prefill, self.inner = model.takes_prefill, model

    def as_sent(self, request: Request) -> Request:
        return self.inner.as_sent(request)


class AtTemperature(Wrapping):
    """Choices among options keep their own temperature."""

    def __init__(self, model: Model, temperature: float) -> None:
        super().__init__(model)
        self._temperature = temperature

    async def complete(self, request: Request) -> Reply | Failure:
        sampling = replace(request.sampling, temperature=self._temperature)
        return await self.inner.complete(
            request if request.options else replace(request, sampling=sampling)
        )
