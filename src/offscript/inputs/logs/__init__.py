"""Chat logs. `formats.py` has the table of formats, and `reading.py` goes through the files."""

from offscript.inputs.logs.chat import Chat
from offscript.inputs.logs.reading import Logs, read_chats

__all__ = ["Chat", "Logs", "read_chats"]
