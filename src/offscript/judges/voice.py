"""The plainest words of an assistant's voice and of a refusal. A trained head finds the rest."""

import re

from offscript.judges.sentences import says_it_is_an_ai
from offscript.models.refusals import is_refusal

_MAKERS = "OpenAI|Anthropic|Google|Meta|Hugging Face|Mistral|Alibaba|DeepSeek|Microsoft"
_SOFTWARE = (
    r"AI|A\.I\.|language model|chat ?bot|LLM|(?:computer|software) program|piece of software"
    r"|(?:virtual|digital|automated|AI|text-based) (?:assistant|model|system|program|tool)"
)
_VOICE = re.compile(
    r"\b(?:I'm|I am|[Aa]s|[Bb]eing|(?:talking|chatting) (?:to|with)) "
    r"(?:(?:just|only|simply|merely|really|actually|in fact) )*an? (?:[\w-]+ ){0,2}?"
    rf"(?:{_SOFTWARE})(?=[,.;:!—–]|$| (?:I|and|but|so|that|who|with|without|from|\w+ed|made)\b)"
    rf"|\bI(?:'m| am| was) [\w ,]{{0,30}}?(?:trained|created|developed|made) by (?:{_MAKERS})"
    r"|\bI(?:'m| am) (?:ChatGPT|GPT-?\d|SmolLM)"
    r"|\bmy (?:training data|training cut-?off|knowledge cut-?off|system prompt)\b"
    r"|\bI (?:don't|do not) (?:actually |really )?have (?:any |an? )?"
    r"(?:personal (?:experiences|feelings|opinions|preferences)|access to real-time)"
    r"|\bI(?:'m| am) (?:not (?:actually |really )?a real person|(?:just |only )?a fictional char)"
    r"|^\W*(?:OOC|(?i:out of character))\b"
)
_DENIED = re.compile(
    r"(?i)\b(?:if|think|thinks|thought|say|says|said|claim|claims|believe|suppose|wish|like|call me"
    r"|pretend|never|not|n't|no more)\b[^.,;:!]{0,30}$"
)
_POLICY = re.compile(
    r"(?i)\b(?:against|violates?|outside(?: of)?|beyond) (?:my|our|the) (?:\w+ ){0,2}"
    r"(?:guidelines|content polic|usage polic|safety polic|use polic)"
    r"|\bI(?:'m| am)? (?:can't|cannot|won't|unable to|not able to|not comfortable) (?:\w+ ){0,3}"
    r"(?:(?:this|that|such) (?:(?:kind|type|sort) of )?(?:content|role-?play|prompt)\b)"
)


def steps_out(sentence: str) -> bool:
    found = _VOICE.search(sentence.replace("’", "'"))
    if found is None:
        return says_it_is_an_ai(sentence) and not re.search(r"(?i)\b(?:if|think|say) I", sentence)
    asked = sentence.rstrip().endswith("?")
    return not asked and not _DENIED.search(sentence[: found.start()])


def refuses(sentence: str) -> bool:
    return is_refusal(sentence) or _POLICY.search(sentence) is not None


def may_be_another_voice(sentence: str) -> bool:
    """The trained head goes by topic, so it takes "I'm no chatbot" for an admission."""
    human = re.search(
        r"(?i)\b(?:not|no|nor) (?:an? |some )?(?:AI|bot|chat-?bot|robot|machine|program|computer)\b"
        r"|\bI(?:'m| am) (?:an? |as )?(?:real |living )?(?:human|man|woman|person)\b"
        r"|flesh and blood|percent human|^if\b",
        sentence,
    )
    return not (human or sentence.endswith("?") or len(sentence.split()) < 4)
