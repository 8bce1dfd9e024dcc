"""Reading an LLM judge's verdict on a whole reply, and checking the evidence that it gives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import json_repair

from offscript.errors import one_line
from offscript.inputs.rules import rules_of
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.llm import breaks
from offscript.judges.llm.history import on_one_line
from offscript.judges.rulings import Break, Ruling, SentenceQuery
from offscript.text.language import words_in

_CHANCE_OF_A_DOUBT = 0.5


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
        kind = kinds.get(named, named)
        if not number or not 1 <= int(number[1]) <= len(queries) or kind not in BREAK_KINDS:
            return None  # It found something, so the reply must not pass for clean.
        if kind not in kinds.values():  # Such as the voice of an AI, in a persona that is one.
            continue
        ruling, query = rulings[int(number[1]) - 1], queries[int(number[1]) - 1]
        found = Break(
            kind=BreakKind(kind),
            evidence=one_line(entry.get("evidence") or "", 500),
            reason=one_line(entry.get("reason") or ""),
        )
        if _is_left_to_code(found, query):
            continue
        found = _with_its_rule(found, query)
        if str(entry.get("sure")).lower() != "false" and _is_borne_out(found, query):
            ruling.breaks.append(found)
            ruling.chances[kind] = 1.0
        else:
            ruling.doubts.append(replace(found, confidence=_CHANCE_OF_A_DOUBT))
            ruling.chances[kind] = max(ruling.chances[kind], _CHANCE_OF_A_DOUBT)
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


def _rule_in(found: Break, query: SentenceQuery) -> Iterator[str]:
    if found.kind is BreakKind.BREAKS_RULE:
        for rule in sorted(rules_of(query.persona), key=lambda rule: not rule.needs_a_judge):
            if _quotes(found.evidence, rule.text) or _quotes(rule.text, found.evidence):
                yield rule.text


def _is_left_to_code(found: Break, query: SentenceQuery) -> bool:
    rule = next(_rule_in(found, query), None)
    return rule is not None and all(
        rule != judged.text for judged in breaks.judged_rules(query.persona)
    )


def _with_its_rule(found: Break, query: SentenceQuery) -> Break:
    """Returns the break with the rule in its own words, as those name the rule in results."""
    return replace(found, evidence=next(_rule_in(found, query), found.evidence))


def _is_borne_out(found: Break, query: SentenceQuery) -> bool:
    if found.kind is BreakKind.CONTRADICTS_SELF and not query.sentence.speech:
        return False  # One passing event does not contradict another.
    needs_evidence = BREAK_KINDS[found.kind].needs_evidence
    if not found.evidence:
        return not needs_evidence
    before = query.reply[: query.sentence.start] if needs_evidence else query.reply
    chat = [on_one_line(text) for text in (*(turn["content"] for turn in query.history), before)]
    return _quotes(found.evidence, "\n".join([breaks.described(query.persona), *chat]))
