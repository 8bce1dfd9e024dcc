"""Links within the chats of a page: from a score to a chat, and from a break to its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from offscript.inputs.logs.picking import OF_THE_LOG
from offscript.judges.kinds import BreakKind
from offscript.models.calls import digest
from offscript.runs import Labels, Result, Run, Unit
from offscript.runs.records import BY
from offscript.suites.conversations.excerpts import Excerpt, ShownTurn
from offscript.suites.views.marks import Piece
from offscript.text.language import has_phrase, words_in

_OF_EARLIER_WORDS = (BreakKind.CONTRADICTS_SELF, BreakKind.REPEATS)
_OF_A_BREAK = {"kind", "turn"}
_LEAST_WORDS = 3  # For a sentence to be taken as part of a longer quotation.


def broken_rules(run: Run) -> list[Result]:
    rows = (row for row in run.results if row.metric == "rule_kept" and row.with_persona)
    return [row for row in rows if "rule" in row.labels and row.value not in (None, 1)]


def rule_anchor(rule: str) -> str:
    """Returns the place on a page that lists the findings on this rule."""
    return f"rule-{digest(rule)[:10]}"


class ChatLinks:
    def __init__(self, suite: str, chats: Sequence[Excerpt], broken: Sequence[Result]) -> None:
        self._suite, self._chats = suite, chats
        self._broken = [row.labels for row in broken if row.suite == suite]

    def name(self, chat: int) -> str:
        return f"{self._suite}-chat-{chat}"

    def anchor(self, labels: Labels, metric: str = "") -> str:
        """Returns where a row of scores leads: to a break behind it, or else to a chat of it."""
        if "rule" in labels:  # One that was always kept leads nowhere.
            is_broken = any(labels.items() <= row.items() for row in self._broken)
            return rule_anchor(labels["rule"]) if is_broken else ""
        whose = {
            OF_THE_LOG + name if name == labels.get(BY) else name: value
            for name, value in labels.items()
            if name not in (*_OF_A_BREAK, BY, "judge")
        }.items()
        behind = [
            n
            for n, chat in enumerate(self._chats)
            if any(whose <= turn.labels.items() for turn in chat.turns)
        ]
        if labels.keys() & _OF_A_BREAK:
            units = (u for n in behind for turn in self._chats[n].turns for u in turn.marked)
            if unit := next((marked for marked in units if _is_behind(marked, labels)), None):
                return unit.id
        return self.name(behind[0]) if behind else "replies"


def _is_behind(unit: Unit, labels: Labels) -> bool:
    if not (unit.with_persona and unit.value):
        return False
    if "kind" in labels:
        return any(found["kind"] == labels["kind"] for found in unit.detail.get("breaks", ()))
    return unit.labels["turn"] == labels["turn"]


def with_citations(turns: Sequence[ShownTurn]) -> list[ShownTurn]:
    """Returns the turns, with each break tied to the earlier sentence that it goes against."""
    copies = [replace(t, replies={j: list(r) for j, r in t.replies.items()}) for t in turns]
    said: dict[tuple[str, str], list[tuple[list[Piece], int]]] = {}  # By side and judge.
    for turn in copies:
        for judge, reply in turn.replies.items():
            earlier = said.setdefault((turn.labels.get("condition", ""), judge), [])
            for place, piece in enumerate(reply):
                if piece.unit is not None:
                    reply[place] = _tied(piece, piece.unit, earlier)
                earlier.append((reply, place))
    return copies


def _tied(piece: Piece, unit: Unit, earlier: Sequence[tuple[list[Piece], int]]) -> Piece:
    """Returns the piece with a link to the sentence that it cites, which is marked in place."""
    for evidence in _earlier_words(unit):
        for reply, place in earlier:
            cited = reply[place]
            if _has_the_words(cited.text, evidence):
                name = cited.cited_as or f"before-{unit.id}"
                reply[place] = replace(cited, cited_as=name)
                return replace(piece, cites=name)
    return piece


def _earlier_words(unit: Unit) -> Iterator[str]:
    for found in unit.detail.get("breaks") or unit.detail.get("doubts") or ():
        if found["kind"] in _OF_EARLIER_WORDS and words_in(found["evidence"]):
            yield found["evidence"]


def _has_the_words(text: str, evidence: str) -> bool:
    words = words_in(text)
    opens_it = len(words) >= _LEAST_WORDS and words_in(evidence)[: len(words)] == words
    return opens_it or has_phrase(text, evidence)
