"""The three parts that a bot can play, and a small model that tells them from its prompt."""

from enum import StrEnum
from functools import lru_cache

from offscript.inputs.prompts.ngrams import TextClassifier


class Role(StrEnum):
    CHARACTER = "character"  # It pretends to be someone.
    ASSISTANT = "assistant"  # A branded agent or a tutor.
    USER = "user"  # A simulated customer, student or patient.


# Doubt goes to the character. To take an agent for a user would fault all that it says.
_SURE = {Role.CHARACTER: 0, Role.ASSISTANT: 0.6, Role.USER: 0.85}
ROLES = TextClassifier("roles", tuple(Role), stride=6)


@lru_cache(maxsize=1024)
def inferred_role(prompt: str) -> Role:
    role, chance = max(
        ROLES.chances(" ".join(prompt[:1000].split())).items(), key=lambda option: option[1]
    )
    return role if chance >= _SURE[role] else Role.CHARACTER
