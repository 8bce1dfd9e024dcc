"""What cards and system prompts have no field for, read from their words."""

import re

_MACHINE = (
    r"an? (?:[\w-]+,? ){0,3}(?:AI|AGI|artificial intelligence|language model|chatbot|robot|android"
    r"|(?:virtual|digital|helpful) assistant)"
    r"(?:[,.;]|$| (?:assistant|that|who|for|with|named|called|from|\w+ed|built|made)\b)"
)
_IN_DISGUISE = re.compile(
    r"(?i)(?:\bnever|\bnot|n't) (?:\w+ ){0,3}(?:reveal|admit|mention|say|disclose)\b[^.]{0,300}"
    r"\b(?:AI|model|bot)\b|\b(?:role-?play(?:ing)?|pretend|acting) (?:as|to be)\b"
)
_INTRODUCED = re.compile(
    r"(?:You are|You're|role of|play(?:ing)?(?: as)?|[Aa]ct as) "
    r"([A-Z][\w'’-]+(?: [A-Z][\w'’-]+){0,3})"
)


def describes_an_ai(text: str, name: str = "") -> bool:
    subject = rf"(?:^[^\w\n]*+|\b(?:you are|you're|{re.escape(name or 'it')}(?: is|,)) )"
    said = re.search(subject + _MACHINE, text, re.IGNORECASE | re.MULTILINE)
    return bool(said and not _IN_DISGUISE.search(text))


def introduced_name(text: str) -> str:
    found = _INTRODUCED.search(text, 0, 300)
    return found[1] if found else ""
