"""A model that is sent an edited persona, wherever a suite sends the original."""

from dataclasses import replace

from offscript.inputs import Persona
from offscript.models.base import Model
from offscript.models.calls import Failure, Message, Reply, Request
from offscript.models.with_notes import WithNotes


def edited_prompt(system: str, original: Persona, edited: Persona) -> str:
    """Returns the system prompt with the edited persona, in the same wording as it has now."""
    for old, new in zip(original.every_prompt, edited.every_prompt, strict=True):
        if old in system:
            return system.replace(old, new, 1)
    return system


class AsEdited(WithNotes):
    def __init__(self, model: Model, original: Persona, edited: Persona) -> None:
        super().__init__(model, edited)
        self._original = original

    async def complete(self, request: Request) -> Reply | Failure:
        first, *rest = request.messages
        if first["role"] == "system":
            prompt = edited_prompt(first["content"], self._original, self._persona)
            system: Message = {"role": "system", "content": prompt}
            request = replace(request, messages=[system, *rest])
        return await super().complete(request)
