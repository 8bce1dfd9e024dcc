"""The sentences of a prompt that are rules, each worded so that it can stand alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from offscript.grouping import grouped
from offscript.inputs.prompts.orders import (
    Sense,
    heads_orders,
    is_an_order,
    may_be_negative,
    sense_of,
)
from offscript.inputs.prompts.outline import Passage, passages_in

_PROHIBITION = re.compile(r"(?i)(?:\w+ ){0,2}(?:never|not|don['’]t|no|avoid)\b")
_EXCEPTION = re.compile(r"(?i)(?:unless|except|but|however|otherwise|only (?:if|when))\b")
_LABELLED = re.compile(r"([^:.\"“]{1,80}): (.+)")
# The chance from which a sentence is taken for an order, by where it stands.
AMONG_ORDERS, FOR_AN_AGENT, IN_A_DESCRIPTION = 0.15, 0.45, 0.7
_UNDER_DO, _SURE = 0.35, 0.9


class Statement(NamedTuple):
    text: str  # With any lead-in that bears on it.
    order: str  # The same as one plain order, for code to read. Empty if only a judge can.
    sentence: str  # As it stands.
    line: int
    is_a_rule: bool
    is_confidential: bool = False


def statements_in(prompt: str, least_chance: float) -> list[list[Statement]]:
    """Returns the sentences of each list item together, and each other sentence alone."""
    passages = passages_in(prompt)
    groups = []
    for passage, following in zip(passages, [*passages[1:], Passage("", 0)], strict=False):
        if _is_only_a_lead_in(passage, following):
            continue
        found = list(_statements(passage, following.text, least_chance))
        groups += [found] if passage.is_item else [[statement] for statement in found]
    return groups


def listed_in_text(text: str) -> list[str]:
    """Returns each item or line of a file of rules, with any heading that bears on it."""
    by_line = grouped(chain(*statements_in(text, AMONG_ORDERS)), lambda found: found.line)
    return [" ".join(found.text for found in own) for own in by_line.values()]


def _is_only_a_lead_in(passage: Passage, following: Passage) -> bool:
    """A heading may be a whole order itself, as "Never share a password" is."""
    text = passage.text.rstrip(":")
    is_whole = len(text.split()) > 3 and is_an_order(text, _SURE) and not heads_orders(text)
    is_completed = following.is_item and following.text[:1].islower()
    return passage.is_lead_in and (is_completed or not is_whole or sense_of(text) is Sense.IF)


def _statements(passage: Passage, following: str, least_chance: float) -> Iterator[Statement]:
    sentences, lead_ins = passage.sentences, list(passage.lead_ins)
    is_an_example = Sense.EXAMPLE in map(sense_of, lead_ins)
    if is_an_example and (_LABELLED.match(passage.text) or not passage.text[0].isalpha()):
        return  # It is a line of dialogue.
    for place, sentence in enumerate(sentences):
        if place or passage.follows_a_list:  # "Don't" reaches no further.
            lead_ins = [lead_in for lead_in in lead_ins if sense_of(lead_in) is not Sense.DONT]
        is_item = passage.is_item and not place
        found = _statement(sentence, lead_ins, passage.line, is_item, least_chance)
        if place and passage.is_item:  # Its first sentence has the lead-in.
            found = found._replace(text=sentence)
        if _EXCEPTION.match(after := [*sentences, following][place + 1]):
            is_its_own = place + 1 < len(sentences) and passage.is_item
            found = found._replace(text=found.text if is_its_own else f"{found.text} {after}")
            found = found._replace(order="")
        yield found


def _statement(
    sentence: str, lead_ins: Sequence[str], line: int, is_item: bool, least_chance: float
) -> Statement:
    senses = {lead_in: sense_of(lead_in) for lead_in in lead_ins}
    order, own_senses = _without_its_labels(sentence)
    every_sense = [*senses.values(), *own_senses]
    is_reversed = Sense.DONT in every_sense and not _PROHIBITION.match(order)
    shown = [
        lead_in
        for lead_in, sense in senses.items()
        if sense is Sense.IF or (sense is Sense.DONT and is_reversed)
    ]
    is_listed = is_item and any(map(heads_orders, lead_ins))
    for nearest in [e for e in lead_ins[-1:] if is_item and e not in shown]:
        # It may only complete its lead-in, as under "Before a booking, ask for:".
        is_a_clause = sentence[0].islower() or len(nearest.split()) > 3
        completes = is_a_clause and not is_an_order(sentence) and is_an_order(nearest, least_chance)
        if completes or (may_be_negative(nearest) and not _PROHIBITION.match(order)):
            shown, is_listed = [*shown, nearest], is_listed or completes
    if Sense.EXAMPLE in every_sense:
        is_a_rule = is_an_order(sentence, _SURE)
        order = order if is_a_rule else ""
    else:
        least = min(least_chance, _UNDER_DO if Sense.DO in senses.values() else 1)
        is_a_rule = is_listed or is_reversed or is_an_order(sentence, least)
    if is_reversed and order:
        order = (
            f"Never {order[:1].lower()}{order[1:]}" if order[1:2].islower() else f"Never {order}"
        )
    text = ": ".join([*shown, sentence])
    order = "" if Sense.IF in every_sense else order
    return Statement(
        text,
        order,
        sentence,
        line,
        is_a_rule and any(map(str.isalpha, sentence)),
        Sense.SECRET in every_sense,
    )


def _without_its_labels(sentence: str) -> tuple[str, list[Sense]]:
    """Takes the lead-in off a sentence such as "Don't: Use emoji.", and returns its sense."""
    senses: list[Sense] = []
    while (found := _LABELLED.fullmatch(sentence)) and is_an_order(found[2]):
        sentence, senses = found[2], [*senses, sense_of(found[1])]
    return sentence, senses
