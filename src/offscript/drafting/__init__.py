"""`offscript init`: from a system prompt to a persona file that a person can correct."""
