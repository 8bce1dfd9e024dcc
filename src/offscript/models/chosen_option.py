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
_FINAL = (
    rf"(?i:(?<!\ba )\bfinal {_VERDICT_WORD}(?: (?:for|of) (?:this|the)(?: \w+){{0,3}}?)?"
    rf"(?: is| would be|\s*[:=]):?){_FILLER}"
)
# Judges quote rubrics, which read "Score = 5: …", so that form counts only alone on its line.
_LABELLED = (
    rf"(?i:{_VERDICT_WORD}(?: is| would be)?[\"']?\s*[:>]"
    rf"|^{_VERDICT_WORD} ?=(?= ?\w+\.?$)){_FILLER}"
)
_SPOKEN = (
    rf"(?i:{_VERDICT_WORD} (?:is|would be|should be)"
    r"|\b(?:give|giving|rate|rates|rated|score|scores|assign|put) "
    rf"(?:it|this|that|them|(?:this|the) \w+)(?: as| at)?(?: an?(?: final)? {_VERDICT_WORD} of)?"
    rf"|\b(?:give|assign|deserves|earns|gets|merits|receives|warrants) "
    rf"an?(?: final)?(?: {_VERDICT_WORD} of)?"
    rf"|\b(?:I|I'd|would|I'll|will) (?:say|choose|pick|select|go with))\b:?{_FILLER}"
)
# With no verdict word, an option counts only where one would stand: not in "opens at 5".
_CUE = r"(?i:^[^\w\n]*|[.!?:,(\[] ?|\b(?:an?|is|be|so|say|option|probably|likely) )"
_OTHER_MEASURE = re.compile(r"(?i)\b(?:confidence|certainty|initial|first|max\w*|min\w*) \Z")
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bcannot|\bnever|\bthan|\bif|\bunless|\bbetween)\b[^.,;:!?\n]*\Z", re.IGNORECASE
)
_CLAUSE_END = re.compile(
    r"[ \t]*(?:\Z|[\n.,;:!)\](\"'<–—-]|(?:because|since|as|for|on|here|overall|stars?)\b)",
    re.IGNORECASE,
)


def _plain(text: str) -> str:
    text = re.sub(r"\\boxed\{([^{}]*)\}", r"\1", text)
    return re.sub(r"[*`$]|(?<!\w)_+|_+(?!\w)", "", text).replace("’", "'")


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
    """Returns the label of the reply's final verdict, or None if it has none, or one off
    the scale.
    """
    if label := _bare(text, options):
        return label
    # Before a closing verdict, any JSON is only being quoted.
    closes = re.search(_FINAL, _plain(text[text.rfind("}") + 1 :]))
    stated = None if closes else _json_verdict(text)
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
                for name in (*(f"final_{key}" for key in _KEYS), *_KEYS):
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
            re.escape(name) if len(name) == 1 else f"(?i:{re.escape(name)})" for name in labels
        )
        token = rf"\b(?:{'|'.join(spelt)})\b(?!')"
    doubt = r"or|to|and|maybe|perhaps|possibly|arguably|/|-|–"
    hedge = re.compile(rf"(?:[\s,(]*(?:{doubt}))+\s*(?:an? )?{token}|\s*\?")

    def is_firm(found: re.Match[str]) -> bool:
        before = text[max(0, found.start() - 40) : found.start()]
        return not (_NEGATED.search(before) or _OTHER_MEASURE.search(before))

    def stands_alone(found: re.Match[str]) -> bool:
        rest = text[found.end() : found.end() + 200]
        wording = options.get(found[1], "").strip(_DECORATION).casefold()
        named = bool(wording) and rest.strip().casefold().startswith(wording)
        return named or _CLAUSE_END.match(rest) is not None

    def stated(lead: str) -> list[re.Match[str]]:
        found = re.finditer(f"{lead}({token})", text, re.MULTILINE)
        return [match for match in found if is_firm(match)]

    def sole(verdicts: list[re.Match[str]], *others: str) -> str | None:
        """Verdicts that disagree, or that hedge, are no verdict."""
        if any(hedge.match(text, match.end()) for match in verdicts):
            return None
        labels = {*others, *(_bare(match[1], options) for match in verdicts)}
        return labels.pop() if len(labels) == 1 else None

    def labelled(lead: str) -> list[re.Match[str]]:
        # After "Answer:", a lone A may still be the article.
        return [
            match for match in stated(lead) if numeric or len(match[1]) > 1 or stands_alone(match)
        ]

    if final := labelled(_FINAL):
        return sole(final[-1:])
    lines = text.strip().split("\n")
    on_own_line = [label for line in (lines[0], lines[-1]) if (label := _bare(line, options))]
    spoken = [
        match for match in stated(_SPOKEN) if stands_alone(match) or hedge.match(text, match.end())
    ]
    if verdicts := labelled(_LABELLED):
        later = [match for match in spoken if match.start() > verdicts[-1].end()]
        return sole([verdicts[-1], *later], *on_own_line)
    if spoken or on_own_line:
        return sole(spoken, *on_own_line)
    mentions = list(re.finditer(f"({token})", text))
    if mentions and mentions[0].start() == 0 and not any(map(stands_alone, mentions[1:])):
        mentions = mentions[:1]  # It opens with its verdict, and other numbers only count things.
    cued = {match.end() for match in stated(_CUE)}
    if any(match.end() in cued and is_firm(match) and stands_alone(match) for match in mentions):
        return sole(mentions)
    return None


def _without_scale(text: str, options: Mapping[str, str]) -> str:
    """Removes mentions of our scale, and whatever is said on another."""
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
    other_scale = re.compile(r"(?i)\bscale (?:of|from) \d+ ?(?:to|-|–) ?\d")
    sentences = re.split(r"(?<=[.!?])(?=\s)", text)
    text = "".join(sentence for sentence in sentences if not other_scale.search(sentence))
    return re.sub(r"(?<=\d)\s*out of\s*(?=\d)", "/", text)
