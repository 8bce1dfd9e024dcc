"""Reading a system prompt: its structure, its orders and its variables."""
