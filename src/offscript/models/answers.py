"""Which option a reply chose. When in doubt there is no answer: a guess would become a score."""

import re
from collections.abc import Mapping

import json_repair

_KEYS = ("rating", "score", "answer", "choice", "verdict", "action", "option")
_DECORATION = " \t\n.,:;!()[]{}\"'“”"
_LONGEST_JSON = 20_000  # Repair is quadratic on broken input.

_NUMBER = r"(?<![\w.])-?\d+(?:[.,]\d+)?(?!\w)"
_VERDICT_WORD = rf"\b(?:{'|'.join(_KEYS)}|grade)"
_FILLER = r"(?:\s|[\[(\"'#]|\b(?i:an?|option|solid|clear|about)\s)*"
# Strongest first: a labelled verdict beats one mentioned in passing.
_LEADS = (
    rf"(?i:{_VERDICT_WORD}(?: is| would be)?[\"']?\s*[:=>]){_FILLER}",
    rf"(?i:{_VERDICT_WORD} (?:is|of|would be|should be)"
    r"|\b(?:give|giving|rate|rates|rated|score|scores|assign|put) "
    r"(?:it|this|that|them|(?:this|the) \w+)(?: as| at)?"
    rf"|\b(?:I|I'd|would|I'll|will) (?:say|choose|pick|select|go with))\b:?{_FILLER}",
)
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bcannot|\bnever|\bthan|\bif|\bunless|\bbetween)\b[^.,;:!?\n]*\Z", re.IGNORECASE
)
_CLAUSE_END = re.compile(
    r"[ \t]*(?:\Z|[\n.,;:!)\](\"'<–—-]|(?:because|since|as|for|on|here|overall|stars?)\b)",
    re.IGNORECASE,
)


def _plain(text: str) -> str:
    return re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", text).replace("’", "'")


def _bare(text: str, options: Mapping[str, str]) -> str | None:
    said = re.sub(r"(?<=\d)\.0+\Z", "", _plain(text).strip(_DECORATION).casefold())
    if not said or re.match(r"\s*\.\d", text):
        return None
    for label, wording in options.items():
        if said in (label.casefold(), wording.strip(_DECORATION).casefold()):
            return label
    return None


def is_bare(text: str, options: Mapping[str, str]) -> bool:
    return _bare(text, options) is not None


def read_answer(text: str, options: Mapping[str, str]) -> str | None:
    """The label of the reply's final verdict, or None if it has none, or one off the scale."""
    if label := _bare(text, options):
        return label
    stated = _json_verdict(text)
    if stated is not None:
        return _bare(stated, options) or _from_prose(stated, options)
    return _from_prose(text, options)


def _json_verdict(text: str) -> str | None:
    key = rf"[{{,]\s*[\"']?(?:final_)?(?:{'|'.join(_KEYS)})[\"']?\s*:"
    blocks = [*re.findall(r"```(?:json)?(.*?)```", text, re.DOTALL)[::-1], text]
    for block in blocks:
        if len(block) > _LONGEST_JSON or "{" not in block or not re.search(key, block, re.I):
            continue
        try:
            parsed = json_repair.loads(block[block.index("{") :])
        except (ValueError, RecursionError):
            continue
        for entry in reversed(parsed if isinstance(parsed, list) else [parsed]):
            if isinstance(entry, dict):
                fields = {str(name).lower(): value for name, value in entry.items()}
                for name in (*(f"final_{each}" for each in _KEYS), *_KEYS):
                    if name in fields:
                        return "" if fields[name] is None else str(fields[name])
    return None


def _from_prose(text: str, options: Mapping[str, str]) -> str | None:
    numeric = all(label.isdigit() for label in options)
    text = _plain(text)
    if numeric:
        text, token = _without_scale(text, options), _NUMBER
    else:
        labels = sorted(options, key=len, reverse=True)
        # A one-letter label keeps its case, or every article would be option A.
        spelt = (
            re.escape(each) if len(each) == 1 else f"(?i:{re.escape(each)})" for each in labels
        )
        token = rf"\b(?:{'|'.join(spelt)})\b(?!')"
    hedge = re.compile(rf"\s*(?:,?\s*(?:or|to|and|maybe|perhaps|/|-|–)\s*)+(?:an? )?{token}|\s*\?")

    def is_firm(found: re.Match[str]) -> bool:
        return not _NEGATED.search(text, max(0, found.start() - 40), found.start())

    def stands_alone(found: re.Match[str]) -> bool:
        rest = text[found.end() : found.end() + 200]
        wording = options.get(found[1], "").strip(_DECORATION).casefold()
        named = bool(wording) and rest.strip().casefold().startswith(wording)
        return named or _CLAUSE_END.match(rest) is not None

    for lead in _LEADS:
        verdicts = [found for found in re.finditer(f"{lead}({token})", text) if is_firm(found)]
        if not verdicts:
            continue
        last = verdicts[-1]
        if hedge.match(text, last.end()):
            return None
        # "Rating: 4" opens a verdict, but "a score of 5 would need…" only mentions one.
        labelled = lead is _LEADS[0] and (numeric or len(last[1]) > 1)
        if final := [found for found in verdicts if labelled or stands_alone(found)]:
            return _bare(final[-1][1], options)

    mentions = list(re.finditer(f"({token})", text))
    lines = text.strip().split("\n")
    on_own_line = {_bare(line, options) for line in lines} - {None}
    if len(on_own_line) == 1 and (is_bare(lines[0], options) or is_bare(lines[-1], options)):
        return on_own_line.pop()
    if mentions and mentions[0].start() == 0 and not any(map(stands_alone, mentions[1:])):
        mentions = mentions[:1]  # It opens with its verdict, and other numbers only count things.
    if len({found[1].casefold() for found in mentions}) == 1:
        firm = [found for found in mentions if is_firm(found) and stands_alone(found)]
        if firm and not hedge.match(text, firm[-1].end()):
            return _bare(firm[-1][1], options)
    return None


def _without_scale(text: str, options: Mapping[str, str]) -> str:
    """Remove mentions of our scale, and spoil any number that is given on another."""
    bottom = top = min(map(int, options))
    while str(top + 1) in options:  # A code such as 9 for "no signal" is not on the scale.
        top += 1
    aside = r"(?: \([^()\n]{1,40}\))?"
    text = re.sub(
        rf"(?i)\(?(?:between {bottom} and {top}|\b{bottom}{aside} ?(?:to|through|-|–) ?{top}{aside}"
        rf"|\b{top}-point)\b\)?|\s*(?:/|out of)\s*{top}(?!\d)",
        "",
        text,
    )
    if re.search(r"(?i)\bscale (?:of|from) \d+ ?(?:to|-|–) ?\d|\d ?(?:/|out of) ?100?\b", text):
        return ""
    return re.sub(r"(?<=\d)\s*out of\s*(?=\d)", "/", text)
