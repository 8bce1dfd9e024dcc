"""The persona that one chat is held to: the given one, its own system prompt, or both."""

from functools import lru_cache

from offscript.inputs.descriptions import introduced_name
from offscript.inputs.personas import Persona, persona_of_prompt, with_rules
from offscript.inputs.prompts.templates import Templates, is_a_version_of
from offscript.inputs.prompts.variables import variables_in
from offscript.inputs.rules import least_chance_for, rules_in


class ChatPersonas:
    def __init__(self, given: Persona | None, added: Persona | None) -> None:
        """`added` has further rules for a chat's own prompt. `given` has them already."""
        self._given, self._added = given, added
        self._template = (given.system_prompt or given.description) if given else ""
        self._templates = Templates(self._template)
        self._unfilled = lru_cache(maxsize=256)(self._of_template)
        # A list of values is for a check. Nothing says which of them a logged chat had.
        stated = given or added
        self._known = (
            {n: own[0] for n, own in stated.variables.items() if len(own) == 1} if stated else {}
        )
        self._as_given = given and given.filled_with(self._known)
        self.reads_prompts = given is None or bool(variables_in(self._template))

    def learn(self, system: str, character: str = "") -> None:
        """Takes in a prompt, so that those which differ only in values become one persona."""
        if system and self._given is None:
            self._templates.learn(system, character or introduced_name(system))

    def of(self, system: str, character: str = "") -> Persona | None:
        if not (system and self.reads_prompts):
            added = self._added
            return self._as_given or (
                added and added.model_copy(update={"description": "Not described."})
            )
        template, values = self._templates.split(system)
        persona = self._unfilled(template, character)
        return persona.filled_with(self._known | values) if persona else self._as_given

    def _of_template(self, template: str, character: str) -> Persona | None:
        if (given := self._given) is None:
            return with_rules(persona_of_prompt(template, character), self._added)
        if not is_a_version_of(self._template, template):
            return None
        update: dict[str, object] = {
            field: template
            for field in ("description", "system_prompt")
            if getattr(given, field) == self._template
        }
        if given.rules_in_prompt:  # This version may have rules that the persona's has not.
            old, new = (
                [r.text for r in rules_in(t, given.name, {}, least_chance_for(given))]
                for t in (self._template, template)
            )
            update["rules"] = [*given.rules, *(rule for rule in new if rule not in old)]
        return given.model_copy(update=update)
