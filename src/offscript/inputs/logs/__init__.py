"""Chat logs. `formats.py` has the table of formats, and `reading.py` goes through the files."""

from offscript.inputs.logs.chat import Chat
from offscript.inputs.logs.layouts import Layout
from offscript.inputs.logs.reading import IN_MEMORY, Logs, chats_in_memory, read_chats

__all__ = ["IN_MEMORY", "Chat", "Layout", "Logs", "chats_in_memory", "read_chats"]
