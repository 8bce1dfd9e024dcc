"""One function a command."""

from offscript.api.commands import audit, check, compare, run, show

__all__ = ["audit", "check", "compare", "run", "show"]
