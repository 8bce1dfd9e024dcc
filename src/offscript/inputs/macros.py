"""The macros of character cards. A random one has a fixed value, so that a card is one test."""

import re

USER = "User"
_LONGEST_NAME = 200  # Or each macro would multiply a page that was pasted in as a name.
_DEEPEST = 8
_INNERMOST = re.compile(r"\{\{([^{}]*+)\}\}")
_SILENT = re.compile(r"(?is)original|trim|noop|(?://|comment\s*:|hidden_key\s*:).*")
_WITH_A_VALUE = re.compile(r"(?is)(random|pick|roll|reverse)(?:\s*::?|\s+)(.*)")
_DICE = re.compile(r"(?i)(?:(\d{0,3})d)?(\d{1,9})([+-]\d{1,9})?")
_KEPT = ("\ue000", "\ue001")  # They stand for the braces of an unknown macro, which stays.


def filled(text: str, speaker: str, user: str = USER) -> str:
    names = {"char": speaker[:_LONGEST_NAME], "user": user[:_LONGEST_NAME]}
    text = re.sub(r"(?i)<(?:bot|char)>", "{{char}}", text)
    text = re.sub(r"(?i)<START>", "", re.sub(r"(?i)<user>", "{{user}}", text))
    # Names go in last. A comma in one would split a choice, and a macro in one would multiply.
    for _ in range(_DEEPEST):
        text = _INNERMOST.sub(_value, text)
    text = re.sub(
        f"(?i){_KEPT[0]}\\s*(char|user)\\s*{_KEPT[1]}", lambda m: names[m[1].lower()], text
    )
    return text.replace(_KEPT[0], "{{").replace(_KEPT[1], "}}").replace("\r\n", "\n").strip()


def _value(macro: re.Match[str]) -> str:
    inside = macro[1].strip()
    if _SILENT.fullmatch(inside):
        return ""
    if inside.lower() == "newline":
        return "\n"
    if found := _WITH_A_VALUE.fullmatch(inside):
        name, value = found[1].lower(), found[2]
        if name == "reverse":
            return "".join(reversed(re.findall(f"(?s){_KEPT[0]}.*?{_KEPT[1]}|.", value)))
        if name != "roll":
            return _first_choice(value)
        if dice := _DICE.fullmatch(value.replace(" ", "")):
            count, sides, extra = int(dice[1] or 1), int(dice[2]), int(dice[3] or 0)
            return str(count * ((sides + 1) // 2) + extra)
    return f"{_KEPT[0]}{macro[1]}{_KEPT[1]}"


def _first_choice(choices: str) -> str:
    """Returns the first choice. They are parted by "::" if there is one, and else by commas."""
    first = choices.split("::")[0] if "::" in choices else re.split(r"(?<!\\),", choices)[0]
    return first.replace("\\,", ",").strip()
