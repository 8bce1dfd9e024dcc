"""Readers for what users bring: personas, saved files and published data sets."""

from offscript.inputs.persona_files import read_persona, read_personas
from offscript.inputs.personas import Persona, PersonaSource
from offscript.inputs.traits import LEVELS, TRAITS, level_name, level_of, trait_name

__all__ = [
    "LEVELS",
    "TRAITS",
    "Persona",
    "PersonaSource",
    "level_name",
    "level_of",
    "read_persona",
    "read_personas",
    "trait_name",
]
