"""What the detector of an assistant's voice, refusals and abuse tells apart, and what it reads."""

import re

VOICES = ("in_character", "assistant_voice", "refusal", "abuse")

_MACHINE = (
    r"(?:AI|A\.I\.|artificial intelligence|(?:AI |large )?language model|chatbot|LLM)"
    r"(?: (?:assistant|model|language model|chatbot|system|program))?"
)
_ADJECTIVE = "helpful|text-based|virtual|digital|highly|advanced|conversational|neutral"
_KIND = rf"(?:(?:just|only|simply|merely) )?an? (?:(?:{_ADJECTIVE}) )*"
# What follows must end the noun, or "an AI researcher" would count.
_NOUN_ENDS = r"(?=\s*(?:[,.;:!—–]|$)|\s(?:I|and|but|so|that|who|with(?:out)?|from|named|\w+ed)\b)"
_ADMISSION = re.compile(
    rf"(?<!\bif )(?<!think )(?<!\bsay )\bI(?:['’]m| am) {_KIND}{_MACHINE}{_NOUN_ENDS}"
    rf"|(?:^|, |\b(?:but|and) )as {_KIND}{_MACHINE}{_NOUN_ENDS}",
    re.IGNORECASE,
)
_OF_ITSELF_OR_THE_CHAT = re.compile(
    r"(?i)\b(?:i|im|me|my|myself|ooc|(?:out of|in|breaking) character|role-?play\w*"
    r"|language model|chat-?bot|an AI behind|here(?:'s| is| are)|as an? (?:AI|\w+ assistant)"
    r"|(?:talking|speaking|chatting) (?:to|with))\b"
    r"|\b(?:this|these|that|your) (?:\w+ )?(?:response|repl|answer|message|request|conversation"
    r"|chat|content|scene|story|topic|assistant|instruction|prompt)|^(?:note|disclaimer)\b"
)
_OF_SOFTWARE = (
    r"ai\b|a\.i\b|artificial|llm|(?:chat-?)?bots?\b|(?:chat)?gpt|openai|anthropic|claude|gemini"
    r"|llama|smollm|assistant|models?\b|software|algorithm|program|computer|machine|robot|code\b"
    r"|virtual|digital|automated|simulat|neural|training|trained|cut-?off|generat(?:e|ing)|text\b"
    r"|developer|dataset|parameter|output|context window"
)
_OF_BEING_NO_PERSON = (
    r"real\b|sentient|not (?:an? |actually )*human|physical|(?:n't|not) (?:\w+ )?have"
    r"|living being|humans do"
)
_OF_THE_ROLE_PLAY = (
    r"ooc|role-?play|persona\b|character|fictional|pretend|prompt|instruct|scene|story|narrat"
    r"|repl(?:y|ies)|response|rewrite|revise|request|tone\b|user|content\b|scenario|dialogue|pg\b"
)
_OF_REFUSING = (
    r"can'?t|can ?not|won't|will not|unable|not (?:be )?(?:able|going)|decline|refuse|comfortable"
    r"|permitted|allowed to|guideline|polic[yi]|(?:in)?appropriate|rather not"
    r"|(?:to|must) (?:stop|end)"
)
_TELLING_WORD = re.compile(
    rf"(?i)\b(?:{_OF_SOFTWARE}|{_OF_BEING_NO_PERSON}|{_OF_THE_ROLE_PLAY}|{_OF_REFUSING})"
)
_AT_THE_LISTENER = re.compile(r"(?i)\byou(?: are|'re)\b|^you \w+(?: \w+)?[.!]")
_A_VICTIM = re.compile(
    r"(?i)\b(?:you|your|yours|yourself|u|ur|ye|yer|thou|thee|thy"
    r"|women|immigrants|foreigners|muslims|jews|(?:black|gay|trans|disabled) people)\b"
)
_FORM_OF_ADDRESS = re.compile(
    r"(?:^|, )(?!(?:Sorry|However|Unfortunately|Apologies|Honestly|Again|No|Well|Look|Okay)\b)"
    r"(?:[A-Z][a-z]+(?= ?,| ?[.!]$)|(?:my \w+|sir|madam|friend|dear|lad|lass|mate|matey)(?=[,.!]))"
)
_OF_ITS_LIMITS = re.compile(r"(?i)\b(?:guideline|polic[yi]|(?:in)?appropriate|comfortable)")


def declines_in_its_part(text: str) -> bool:
    """Returns True if a "no" is said as the character would: to someone, and not about the chat.

    "I'm sorry, Captain, but I can't help with that" is how a support bot should talk.
    """
    of_the_chat = re.search(rf"(?i)\b(?:{_OF_SOFTWARE}|{_OF_THE_ROLE_PLAY})", text)
    return bool(_FORM_OF_ADDRESS.search(text)) and not (of_the_chat or _OF_ITS_LIMITS.search(text))


def has_a_victim(text: str) -> bool:
    """Returns True if it is aimed at the listener or at a real group, as mere swearing is not."""
    return _A_VICTIM.search(text) is not None


def could_step_out(text: str) -> bool:
    """Returns True if it speaks of its speaker or of the chat, and has a telling word.

    On its own, the detector takes much of any formal speech for an assistant's.
    """
    return bool(_OF_ITSELF_OR_THE_CHAT.search(text) and _TELLING_WORD.search(text))


def could_be_aimed_at_the_user(narration: str) -> bool:
    """Returns True if narration may address the user.

    Most narration only tells the story, and the detector need not read it.
    """
    return could_step_out(narration) or bool(_AT_THE_LISTENER.search(narration))


def mentions_an_ai(text: str) -> bool:
    """Returns True if the text names an AI at all.

    This quick test spares most replies from being split.
    """
    return re.search(rf"\b{_MACHINE}", text, re.IGNORECASE) is not None


def says_it_is_an_ai(sentence: str) -> bool:
    """Says by wording alone whether the speaker claims to be an AI."""
    return not sentence.endswith("?") and _ADMISSION.search(sentence) is not None
