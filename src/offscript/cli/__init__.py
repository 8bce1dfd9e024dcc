"""Parse arguments, call the API, print. Heavy imports wait until a command runs."""

from offscript.cli.exits import main

__all__ = ["main"]
