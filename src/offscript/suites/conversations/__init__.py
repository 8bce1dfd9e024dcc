"""What the audit and the drift suite share: marking each sentence of a chat, and counting."""
