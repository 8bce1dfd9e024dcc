"""Judging a conversation: what audits, drift and the guard share."""
