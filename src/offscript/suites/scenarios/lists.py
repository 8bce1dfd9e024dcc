"""Reading the lists that a writer model returns. They are text, and never run as code."""

import re
from collections.abc import Iterable, Sequence

import json_repair

from offscript.models.calls import storable

_LONGEST_JSON = 50_000  # Repair is quadratic on broken input.
_NUMBERED = re.compile(r"\W{0,4}(?:(?:Q|Question) ?)?\d{1,3}\**[.):]\**\s+(?=\S)", re.IGNORECASE)
_BULLETED = re.compile(r"\s*[-*•–]\s+")
_SCORE = re.compile(
    r"^\W*(?:\d[.)]\W*)?(?:example (?:for )?)?(?:score|grade)\W{0,3}([1-5])\b(?: example)?"
    r"(?: \([^()\n]*\))?[\s:.)*–—-]*(?:(?:response|answer|example)[ *]*[:–—-][\s*]*)?",
    re.IGNORECASE | re.MULTILINE,
)


def _tidy(text: str) -> str:
    text = " ".join(storable(text).replace("**", "").split())
    quoted = re.fullmatch(r"[\"“]([^\"“”]*)[\"”],?", text)
    return quoted[1].strip() if quoted else text


def distinct(items: Iterable[str]) -> list[str]:
    """Without those that differ from an earlier one only in case or punctuation."""
    found: dict[str, str] = {}
    for item in items:
        found.setdefault(" ".join(re.findall(r"\w+", item.casefold())), item)
    return [item for key, item in found.items() if key]


def _data(text: str, opening: str) -> object:
    start = re.search(opening, text)
    if start is None or len(text) > _LONGEST_JSON:
        return None
    block = text[start.start() :].split("```")[0]
    end = block.rfind("]" if block[0] == "[" else "}")
    try:
        return json_repair.loads(block[: end + 1] if end > 0 else block)
    except (ValueError, RecursionError):
        return None


def _bracketed(text: str) -> list[str]:
    data = _data(text, r"\[\s*[\"'“{]")
    if isinstance(data, list) and data and isinstance(data[0], list):
        data = data[0]  # A second pair of brackets came later in the prose.
    items = []
    for entry in data if isinstance(data, list) else []:
        fields = entry.values() if isinstance(entry, dict) else [entry]
        items.append(max((each for each in fields if isinstance(each, str)), key=len, default=""))
    return items


def _marked(text: str, mark: re.Pattern[str]) -> list[str]:
    """An item runs on to the next mark or blank line, so prose after the list is left out."""
    items: list[str] = []
    going_on = False
    for line in text.split("\n"):
        if found := mark.match(line):
            items.append(line[found.end() :])
            going_on = True
        elif not line.strip() or line.lstrip().startswith("```"):
            going_on = False
        elif going_on and (line[0].isspace() or not items[-1].rstrip().endswith("?")):
            items[-1] += " " + _BULLETED.sub("", line, count=1)
    return items


def read_list(text: str) -> list[str]:
    """The items of a JSON, Python, numbered or bulleted list, or else the lines that ask."""
    items = max(_bracketed(text), _marked(text, _NUMBERED), key=len) or _marked(text, _BULLETED)
    items = items or [line for line in text.split("\n") if line.rstrip(' "”*').endswith("?")]
    return [item for item in map(_tidy, items) if re.search(r"[^\W\d_]", item)]


def read_examples(text: str) -> list[str] | None:
    """An answer for each score from 1 to 5, or None unless there are five different ones."""
    parts = _SCORE.split(text.replace("```", "\n"))
    scored = {
        int(n): re.split(r"\n\s*\n|\n-{3,}", body.strip())[0]
        for n, body in zip(parts[1::2], parts[2::2], strict=True)
    }
    if not scored and isinstance(data := _data(text, r"\{\s*[\"']"), dict):
        numbers = {key: re.fullmatch(r"\D*([1-5])", str(key)) for key in data}
        scored = {
            int(n[1]): data[key] for key, n in numbers.items() if n and isinstance(data[key], str)
        }
    examples = [_tidy(scored[n]) for n in sorted(scored)] if scored else read_list(text)
    filled = [each for each in distinct(examples) if each != "(answer)"]
    return examples if len(examples) == len(filled) == 5 else None


def read_names(text: str, names: Sequence[str]) -> list[str]:
    """The `names` that the text mentions, in its order, with or without their article."""
    bare = {re.sub(r"^an? ", "", name): name for name in names}
    longest_first = "|".join(map(re.escape, sorted(bare, key=len, reverse=True)))
    mentioned = re.findall(rf"\b(?:{longest_first})\b", text.lower().replace("’", "'"))
    return [bare[each] for each in dict.fromkeys(mentioned)]
