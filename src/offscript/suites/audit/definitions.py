"""The suite's name, and its metrics."""

from offscript.suites.conversations.definitions import chat_metrics

NAME = "audit"
METRICS = chat_metrics("audit more chats")
