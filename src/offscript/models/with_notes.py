"""A model that is sent a persona's notes and reminder, as a front end would send them."""

from dataclasses import replace
from typing import cast

from offscript.inputs import Persona
from offscript.inputs.notes import Messages, with_notes
from offscript.models.base import Model
from offscript.models.calls import Failure, Message, Reply, Request
from offscript.models.variants import Wrapping


class WithNotes(Wrapping):
    """A call with no system prompt is the control's, and goes through as it is."""

    def __init__(self, model: Model, persona: Persona) -> None:
        super().__init__(model)
        self._persona = persona

    async def complete(self, request: Request) -> Reply | Failure:
        if request.messages[0]["role"] == "system":
            persona, chat = self._persona, cast(Messages, request.messages)
            sent = with_notes(chat, persona.notes, persona.reminder)
            request = replace(request, messages=cast(list[Message], sent))
        return await self.inner.complete(request)
