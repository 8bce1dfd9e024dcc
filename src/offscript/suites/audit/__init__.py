"""Breaks of character in chats that have already taken place."""

from offscript.suites.audit.jobs import Settings, audit_job, rescore

__all__ = ["Settings", "audit_job", "rescore"]
