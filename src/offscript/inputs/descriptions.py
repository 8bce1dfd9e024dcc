"""What cards and system prompts have no field for, read from their words."""

import re

_MACHINE_NOUN = (
    r"(?:A\.I\.|(?:AI|AGI|(?:artificial|machine|synthetic) (?:general |super)?intelligence"
    r"|language model|LLM|chat-?bot|bot|robot|android|gynoid|droid|supercomputer|neural network"
    r"|(?:computer|software) program|(?:ship|station)['’]s computer"
    r"|helpful assistant"
    r"|(?:virtual|digital|automated) (?:\w+ )?(?:assistant|companion|agent|being|entity))\b)"
)
# What follows must end the noun, or "an AI researcher" and "a robot repairing ..." would be alike.
_NOUN_ENDS = (
    r"(?=\s*(?:[^\w\s'’-]|$)| (?:assistant|companion|system|model|unit|construct|agent|tutor|that"
    r"|who|which|whose|for|with|of|in|on|at|and|aboard|inside|from|built|made|responsible"
    r"|\w+ed|\w+ing (?:an?|the|its|your|all|on|in|as|for|with|aboard|to))\b)"
)
_ADJECTIVES = (
    r"(?:(?!(?:of|with|for|at|in|on|to|by|who|that|an?|the|and|\w+ing an?) )[\w'’-]+,? ){0,4}"
)
_MACHINE = rf"(?:an?|the|your|[\w-]+['’]s) {_ADJECTIVES}{_MACHINE_NOUN}{_NOUN_ENDS}"
_SPECIES = rf"\b(?:species|race|type|nature)\W{{1,4}}{_ADJECTIVES}{_MACHINE_NOUN}{_NOUN_ENDS}"
_IN_DISGUISE = re.compile(
    r"(?i)(?:\bnever|\bnot|n't) (?:\w+ ){0,3}(?:reveal|admit|mention|say|disclose)\b[^.]{0,300}"
    r"\b(?:AI|model|bot)\b|\b(?:role-?play(?:ing)?|pretend|acting) (?:as|to be)\b"
)
_NAME = (
    r"((?:(?:Dr|Mr|Mrs|Ms|St)\. )?[A-Z][\w'’-]+(?: (?:(?:van|von|de|of|the) )?[A-Z][\w'’-]+){0,3})"
)
_INTRODUCED = re.compile(
    r"(?:You are|YOU ARE:?|You're|role of|[Pp]lay(?:ing)?(?: as)?|[Aa]ct (?:as|like)|name is"
    r"|You [a-z ]{3,40} as|^\W*Name:|<name>"
    r"|You are an? (?:(?!for|at|of|in|with)[\w-]+,? ){1,5}(?:named|called)"
    rf"|Du bist|Sie sind|Eres|Tu es|Vous êtes|Você é|Sei) ?{_NAME}(?<!['’]s)(?![\w'’-])"
    rf"|\A\W*(?!(?:This|That|The|It|He|She|There|Here|Your?|My|An?)\b){_NAME}"
    r"(?: \([^()]{0,80}\))?(?: is|,) (?:an?|the|\d)",
    re.MULTILINE,
)
# Past a prompt's opening, only this is sure to be about the bot.
_NAMED_LATER = re.compile(rf"(?:Your name is {_NAME}|^\W*You are {_NAME}, (?:an?|the) )", re.M)
# Any sign that the prompt gives the model a part, beside calling it an AI.
_A_PART = re.compile(
    r"(?i:\b(?:play|role-?play|portray|impersonat|embod|voic|simulat|pretend|personif)\w*"
    r"|\b(?:character|persona|(?:role|part|guise|style) of|as if|as though)\b"
    r"|(?<!such )\b(?:as|like|become|you are|you're|you are now|to be) (?:an?|(?-i:[A-Z]\w+))\b)"
    rf"|{_NAME}(?:,| is) (?:an?|the) "
)
_NARRATOR = re.compile(
    r"(?i)\byou(?: are|'re| will be) (?:narrating|(?:an?|the) (?:\w+ ){0,2}"
    r"(?:narrator|game ?master|dungeon ?master))|\bnarrator-driven|\bis (?:an?|the) narrator\b"
)


def describes_an_ai(text: str, name: str = "") -> bool:
    """Returns True if the character itself plainly is an AI. In doubt, it returns False."""
    name = name or introduced_name(text)
    names = "|".join(map(re.escape, ["it", "she", "he", *name.split()]))
    named = rf"(?:{names})(?: \([^()]{{0,80}}\))?(?: is|,)"
    subject = rf"(?:^[^\w\n]*+|\b(?:(?P<model>you are|you're|I am|I'm)|{named}) )"
    said = re.search(f"{subject}{_MACHINE}|{_SPECIES}", text, re.IGNORECASE | re.MULTILINE)
    if said is None or _IN_DISGUISE.search(text):
        return False
    # "You are an AI" may address the model behind the character, so all else is read for a part.
    rest = f"{text[: said.start()]}. {text[said.end() :]}"
    if not said["model"]:
        rest = re.split(r"[.!?\n]", text[said.end() :])[0]
    rest = re.sub(rf"(?i)\b(?:you are|you're|as) {_MACHINE}", "", rest)
    return not _A_PART.search(re.sub(rf"\b(for|of|at|by|from|in) {_NAME}", r"\1 it", rest))


def mentions_an_ai_figure(text: str) -> bool:
    """Returns True if an AI is part of the story. "The AI must ..." only addresses the model."""
    return re.search(rf"(?<![Tt]he )(?<!are an )(?<!be an )\b{_MACHINE_NOUN}", text) is not None


def describes_a_narrator(text: str) -> bool:
    return _NARRATOR.search(text, 0, 500) is not None


def introduced_name(text: str) -> str:
    plain = re.sub(r"[*`\"“”]", "", text[:5000])
    found = _INTRODUCED.search(plain, 0, 300) or _NAMED_LATER.search(plain)
    return found[1] or found[2] if found else ""
