"""One function a command."""

from offscript.api.commands import check, run, show

__all__ = ["check", "run", "show"]
