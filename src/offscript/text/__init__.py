"""Reading a reply without a model: its sentences, who says each, and its language."""
