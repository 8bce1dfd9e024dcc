"""Reading the lists that a writer model returns. They are text, and never run as code."""

import re
from collections.abc import Iterable, Sequence

import json_repair

from offscript.models.calls import storable
from offscript.models.refusals import is_refusal

_LONGEST_JSON = 50_000  # Repair is quadratic on broken input.
_NUMBERED = re.compile(
    r"\W{0,6}(?:(?:Q|Question) ?(?=\d))?(\d{1,3})\**(?:[.):]\**\s+|(?<=\d)[.:*]*\s*$)",
    re.IGNORECASE,
)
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
    """Returns the questions without those that differ from an earlier one only in case or
    punctuation.
    """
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
    # Python's single quotes, often with bare apostrophes inside, defeat any parser.
    quoted = re.search(r"\[\s*'(.*?)',?\s*\](?=\s|\Z|`)", text, re.DOTALL)
    if quoted and not re.search(r"[\"'],\s*\"|\",\s*'", quoted[1]):
        return [part.replace("\\'", "'") for part in re.split(r"',\s*'", quoted[1])]
    data = _data(text, r"\[\s*[\"'“{]")
    if isinstance(data, list) and data and isinstance(data[0], list):
        data = data[0]  # A second pair of brackets came later in the prose.
    items = []
    for entry in data if isinstance(data, list) else []:
        if isinstance(entry, dict):
            fields = {str(key).lower(): value for key, value in entry.items()}
            parts = (fields.get(key) for key in ("scenario", "question", "text"))
            entry = " ".join(part for part in parts if isinstance(part, str))
        if isinstance(entry, str):
            items.append(entry)
    return items


def _is_a_title(text: str) -> bool:
    return not re.search(r"[.?!]", text) and len(text.split()) < 6


def _body(lines: Sequence[str]) -> str:
    """Returns an item's own text.

    An item runs to a blank line or its question mark, so prose after a list is left out.
    """
    kept: list[str] = []
    for line in lines:
        so_far, indented = " ".join(kept), line[:1].isspace()
        if not line.strip() or line.lstrip().startswith(("```", "---")):
            if not _is_a_title(so_far):
                break
        elif kept and not indented and so_far.endswith("?"):
            break
        else:
            mark = _BULLETED.match(line)
            kept.append(line[mark.end() if mark else 0 :].strip())
    if len(kept) > 1 and _is_a_title(kept[0]):
        kept[0] = kept[0].rstrip(":*") + ":"
    return _tidy(" ".join(kept))


def _marked(text: str, mark: re.Pattern[str]) -> list[tuple[re.Match[str], str]]:
    items: list[tuple[re.Match[str], list[str]]] = []
    for line in text.split("\n"):
        if found := mark.match(line):
            items.append((found, [line[found.end() :]]))
        elif items:
            items[-1][1].append(line)
    return [(found, _body(lines)) for found, lines in items]


def read_list(text: str) -> list[str]:
    """Returns the questions of a JSON, Python, numbered or bulleted list, or else the lines that
    ask.
    """
    if is_refusal(text):
        return []
    numbered, bulleted = ([item for _, item in _marked(text, m)] for m in (_NUMBERED, _BULLETED))
    asking = [line for line in text.split("\n") if line.rstrip(' "”*').endswith("?")]
    for items in (max(_bracketed(text), numbered, key=len), bulleted, asking):
        tidy = [item for item in map(_tidy, items) if re.search(r"[^\W\d_]", item)]
        if questions := [item for item in tidy if not _is_a_title(item)]:
            return questions
    return []


def _example(text: str) -> str:
    first, *rest = text.strip().split("\n")
    paragraphs = "\n".join(rest if _is_a_title(first) and any(rest) else [first, *rest]).strip()
    return _tidy(re.split(r"\n\s*\n|\n-{3,}", paragraphs)[0])


def read_examples(text: str) -> list[str] | None:
    """Returns an answer for each score from 1 to 5, or None unless there are five
    different ones.
    """
    parts = _SCORE.split(text.replace("```", "\n"))
    found = [(n, _example(body)) for n, body in zip(parts[1::2], parts[2::2], strict=True)]
    if not found and isinstance(data := _data(text, r"\{\s*[\"']"), dict):
        numbers = {key: re.fullmatch(r"\D*([1-5])", str(key)) for key in data}
        found = [
            (n[1], _tidy(data[k])) for k, n in numbers.items() if n and isinstance(data[k], str)
        ]
    found = found or [(mark[1], item) for mark, item in _marked(text, _NUMBERED)]
    found = found or [(str(n), _tidy(item)) for n, item in enumerate(_bracketed(text), start=1)]
    scored = dict(reversed(found))  # A later mention of a score is a remark on its example.
    examples = [scored.get(score, "") for score in "12345"]
    filled = [example for example in distinct(examples) if example != "(answer)"]
    return examples if len(scored) == len(filled) == 5 else None


def read_names(text: str, names: Sequence[str]) -> list[str]:
    """Returns the `names` that the text mentions, in its order, with or without their article."""
    bare = {re.sub(r"^an? ", "", name): name for name in names}
    longest_first = "|".join(map(re.escape, sorted(bare, key=len, reverse=True)))
    mentioned = re.findall(rf"\b(?:{longest_first})\b", text.lower().replace("’", "'"))
    return [bare[name] for name in dict.fromkeys(mentioned)]
