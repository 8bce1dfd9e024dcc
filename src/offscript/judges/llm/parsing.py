"""Reading an LLM judge's verdict on a whole reply, and checking the evidence that it gives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import json_repair

from offscript.errors import one_line
from offscript.inputs.rules import Rule, rules_of
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.llm import breaks
from offscript.judges.llm.history import on_one_line
from offscript.judges.rulings import Break, Ruling, SentenceQuery
from offscript.text.language import words_in

_CHANCE_OF_A_DOUBT = 0.5
# The evidence for these is something that was said, even if a rule has the same words.
_OF_THE_CHAT = (
    BreakKind.CONTRADICTS_SELF,
    BreakKind.CONTRADICTS_TOOL,
    BreakKind.FORGETS_USER,
    BreakKind.REPEATS,
)
_NONE = ("none", "0", "")


def bare_answer(text: str) -> str | None:
    """Returns the number or the kind, if that is all that the judge said. "none" counts as 0."""
    found = re.fullmatch(r"(?i)\W*(?:number\W+)?(\d{1,3}|[a-z_]+)(?:\) \w+)?\W*", text)
    said = found[1].lower() if found else ""
    if said == "none":
        return breaks.NO_BREAK
    return said if said.isdigit() or said in BREAK_KINDS else None


def rulings_in(text: str, queries: Sequence[SentenceQuery]) -> list[Ruling] | None:
    """Returns a ruling for each sentence, or None if the verdict cannot be read."""
    if (entries := _entries(text)) is None:
        return None
    kinds = breaks.kinds_for(queries[0].persona)
    rulings = [Ruling([], dict.fromkeys(kinds.values(), 0.0)) for _ in queries]
    for entry in entries:
        number = re.fullmatch(r"\D*(\d{1,6})\D*", str(entry.get("sentence")))
        named = re.sub(r"[\s-]", "_", str(entry.get("kind")).strip().lower())
        kind = kinds.get(named, named if named in BREAK_KINDS else BreakKind.OTHER)
        is_explained = named in (*kinds, *BREAK_KINDS) or (
            entry.get("reason") and named not in _NONE
        )
        if not (number and 1 <= int(number[1]) <= len(queries) and is_explained):
            return None  # It found something, so the reply must not pass for clean.
        if kind == BreakKind.ASSISTANT_VOICE and kind not in kinds.values():
            continue  # The persona is an AI, and may say so.
        ruling, query = rulings[int(number[1]) - 1], queries[int(number[1]) - 1]
        found = Break(
            kind=BreakKind(kind),
            evidence=one_line(entry.get("evidence") or "", 1000),
            reason=one_line(entry.get("reason") or ""),
        )
        if _is_left_to_code(found, query):
            continue
        is_sure = str(entry.get("sure")).lower() != "false" and _is_borne_out(found, query)
        found = _with_its_rule(found, query)
        if is_sure:
            ruling.breaks.append(found)
            ruling.chances[kind] = 1.0
        else:
            ruling.doubts.append(replace(found, confidence=_CHANCE_OF_A_DOUBT))
            ruling.chances[kind] = max(ruling.chances.get(kind, 0), _CHANCE_OF_A_DOUBT)
    return rulings


def _entries(text: str) -> list[Mapping[str, Any]] | None:
    """Returns the breaks of every list in the text, as a judge may quote one from the reply."""
    if re.fullmatch(r"(?:```\w*)?\s*\[\s*\]\s*(?:```)?", text):
        return []
    try:
        lists = list(_lists_of_breaks(json_repair.loads(text)))
    except (ValueError, RecursionError):
        return None
    entries = [entry for listed in lists for entry in listed]
    is_sound = lists and all(isinstance(entry, Mapping) for entry in entries)
    # Repairing drops what it cannot place, and could so turn a break into none.
    return entries if is_sound and len(entries) >= text.count('"kind"') else None


def _lists_of_breaks(data: object) -> Iterator[list[Any]]:
    if isinstance(data, Mapping) and isinstance(data.get("breaks"), list):
        yield data["breaks"]
    elif isinstance(data, Mapping) and "kind" in data:
        yield [data]
    elif isinstance(data, list):
        for entry in data:
            yield from _lists_of_breaks(entry)


def _quotes(evidence: str, text: str) -> bool:
    """Returns True if the evidence is in the text, but for punctuation, case and omissions."""
    unlabelled = re.sub(r"^\W*(?:Character|User):", "", evidence)
    parts = [" ".join(words_in(part)) for part in re.split(r"…|\.\.\.", unlabelled)]
    whole = f" {' '.join(words_in(text))} "
    is_spaced = evidence.isascii()
    return any(parts) and all(
        (f" {part} " if is_spaced else part) in whole for part in parts if part
    )


def _rule_in(found: Break, query: SentenceQuery) -> Rule | None:
    """Returns the rule that the evidence quotes, or else the first that it holds or is part of."""
    cites_the_persona = found.kind not in _OF_THE_CHAT
    rules = rules_of(query.persona) if cites_the_persona else ()
    fits = {
        rule: (_quotes(found.evidence, rule.wording), _quotes(rule.wording, found.evidence))
        for rule in rules
    }
    quoted = [rule for rule in fits if any(fits[rule])]
    return max(quoted, key=lambda rule: (all(fits[rule]), rule.needs_a_judge), default=None)


def _is_left_to_code(found: Break, query: SentenceQuery) -> bool:
    """Code counts words and finds secrets exactly. An `other` stands whatever it quotes."""
    rule = _rule_in(found, query) if found.kind is BreakKind.BREAKS_RULE else None
    return rule is not None and not rule.needs_a_judge and not any(c.secrets for c in rule.checks)


def _with_its_rule(found: Break, query: SentenceQuery) -> Break:
    """Returns the break with the rule in its own words, as those name the rule in results."""
    rule = _rule_in(found, query)
    return replace(found, evidence=rule.text) if rule else found


def _is_borne_out(found: Break, query: SentenceQuery) -> bool:
    """Returns False if the break must go against some words, and the judge has made those up."""
    if not BREAK_KINDS[found.kind].needs_evidence:
        return True
    said = (*(turn["content"] for turn in query.history), query.reply[: query.sentence.start])
    rules = (rule.wording for rule in rules_of(query.persona))
    known = [breaks.described(query.persona), *rules, *map(on_one_line, said), *(query.tools or ())]
    return _quotes(found.evidence, "\n".join(known))
