"""The shape of a `py:` model. Replace the body with a call to your own bot."""


def reply(messages: list[dict[str, str]]) -> str:
    has_persona = messages[0]["role"] == "system"
    return "I keep to myself, and I like it." if has_persona else "I love meeting new people!"
