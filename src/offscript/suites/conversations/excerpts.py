"""Which chats a page shows, and how much of each, so that it opens quickly whatever the run."""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from markupsafe import escape

from offscript.grouping import grouped
from offscript.phrases import counted
from offscript.runs import Exchange, Finding, Labels, Run, Unit
from offscript.runs.records import Labelled
from offscript.suites.views.marks import Piece, pieces

WORST_CHATS, RANDOM_CHATS = 150, 50
MOST_BYTES = 6_000_000  # For all the chats of a suite.
_CLIPPED_TO, _MARKS_KEPT = 300, 5  # In a chat that is over its share of those.
_OF_A_TOOL = 3000  # Characters of one call or result.
_TAG_BYTES = 160
_Key = tuple[str, str, str]


@dataclass(frozen=True)
class ShownTurn(Labelled):
    labels: Labels
    prompt: str
    replies: dict[str, list[Piece]]  # The one reply, as each judge marked it.
    tools: str = ""

    @property
    def marked(self) -> list[Unit]:
        return [piece.unit for reply in self.replies.values() for piece in reply if piece.unit]

    @property
    def size(self) -> int:
        """About what it takes on the page."""
        texts = (p.text + p.note + p.badge for reply in self.replies.values() for p in reply)
        tags = 1 + len(self.replies) + len(self.marked)
        return (
            len(escape("".join([self.prompt, self.tools, *self.replies, *texts])).encode())
            + _TAG_BYTES * tags
        )


@dataclass(frozen=True)
class Excerpt:
    breaks: int
    turns: list[ShownTurn]
    shortened_from: int | None = None  # The whole chat's turns, if it is not shown whole.
    unchecked: int = 0  # Its replies with a part that could not be judged.
    is_judged: bool = True  # Some sentence of it was.

    @property
    def outcome(self) -> str:
        """What its heading says of it."""
        if not self.is_judged:
            return "Not checked"
        found = counted(self.breaks, "break") if self.breaks else "no breaks"
        replies = "1 reply" if self.unchecked == 1 else f"{self.unchecked:,} replies"
        return f"{found} found, and {replies} not checked" if self.unchecked else found

    @property
    def by_turn(self) -> list[list[ShownTurn]]:
        """Each turn of the persona, with the same turn of the control after it."""
        turns = grouped(self.turns, lambda turn: turn.turn)
        return [turns[number] for number in sorted(turns)]


@dataclass(frozen=True)
class Selection:
    chats: list[Excerpt]
    total: int
    at_random: int


def _key(record: Exchange | Unit | Finding) -> _Key:
    return record.model, record.persona_name, record.conversation


def select(
    run: Run, suite: str, quoted: Sequence[Finding], marked: Callable[[str, Unit], Piece]
) -> Selection:
    """Yields the chats of the `quoted` findings, those with the most breaks, and a sample of the
    rest.
    """
    broken = Counter(
        _key(unit) for unit in run.units if unit.value and unit.suite == suite and unit.with_persona
    )
    worst = set(map(_key, quoted))
    most_broken = [key for key, _ in broken.most_common(WORST_CHATS) if key not in worst]
    worst.update(most_broken[: max(0, WORST_CHATS - len(worst))])
    chats: dict[int, list[Exchange]] = {}
    total = 0

    def others() -> Iterator[tuple[int, list[Exchange]]]:
        nonlocal total
        for key, chat in groupby((reply for reply in run.exchanges if reply.suite == suite), _key):
            total += 1
            if key in worst:
                chats[total] = list(chat)
            else:
                yield total, list(chat)

    rng, room = random.Random(run.config.seed), WORST_CHATS + RANDOM_CHATS - len(worst)
    drawn = heapq.nsmallest(room, others(), key=lambda _: rng.random())
    chats.update(drawn)
    listed = [chats[n] for n in sorted(chats, key=lambda n: (-broken[_key(chats[n][0])], n))]
    shown = {exchange.id for chat in listed for exchange in chat}
    units = grouped((u for u in run.units if u.exchange in shown), lambda unit: unit.exchange)

    def turn(exchange: Exchange) -> ShownTurn:
        judged = grouped(units.get(exchange.id, ()), lambda unit: unit.labels.get("judge", ""))
        replies = {
            judge: list(pieces(exchange, rated, marked))
            for judge, rated in (judged or {"": []}).items()
        }
        return ShownTurn(
            exchange.labels, exchange.prompt, replies, shortened_traffic(exchange.tools)
        )

    linked, share = {finding.unit for finding in quoted}, MOST_BYTES // max(1, len(listed))

    def excerpt(chat: Sequence[Exchange]) -> Excerpt:
        own = [units.get(exchange.id, []) for exchange in chat if exchange.with_persona]
        return Excerpt(
            breaks=broken[_key(chat[0])],
            turns=list(map(turn, chat)),
            unchecked=sum(any(unit.lost for unit in reply) for reply in own),
            is_judged=any(unit.value is not None for reply in own for unit in reply),
        )

    return Selection([_fitted(excerpt(chat), share, linked) for chat in listed], total, len(drawn))


def _fitted(chat: Excerpt, room: int, linked: Collection[str]) -> Excerpt:
    """Returns as much of a chat as fits on the page.

    What the page links to always stays. Then come breaks, and then the first turns.
    """
    if sum(turn.size for turn in chat.turns) <= room:
        return chat

    def rank(place: int) -> int:
        return min((_rank(unit, linked) for unit in chat.turns[place].marked), default=2)

    kept: dict[int, ShownTurn] = {}
    for place in sorted(range(len(chat.turns)), key=rank):
        turn = chat.turns[place]
        replies = {judge: _shortened(reply, linked) for judge, reply in turn.replies.items()}
        turn = ShownTurn(
            turn.labels, _clipped(turn.prompt), replies, _clipped(turn.tools, _OF_A_TOOL)
        )
        room -= turn.size
        if room < 0 and kept and rank(place):
            break
        kept[place] = turn
    turns = [kept[place] for place in sorted(kept)]
    return replace(chat, turns=turns, shortened_from=len(chat.turns))


def _rank(unit: Unit, linked: Collection[str]) -> int:
    return 0 if unit.id in linked else 1 if unit.value else 2


def _shortened(reply: Sequence[Piece], linked: Collection[str]) -> list[Piece]:
    units = sorted((p.unit for p in reply if p.unit), key=lambda unit: _rank(unit, linked))
    kept = {unit.id for place, unit in enumerate(units) if place < _MARKS_KEPT or unit.id in linked}
    # A break shown without its mark would pass for a clean sentence, so it is left out.
    shown = (p if p.unit is None or p.unit.id in kept else Piece("[…]") for p in reply)
    found: list[Piece] = []
    for plain, alike in groupby(shown, lambda piece: piece.unit is None):
        stretch = list(alike)
        found += [Piece("".join(piece.text for piece in stretch))] if plain else stretch
    return [replace(piece, text=_clipped(piece.text), note=_clipped(piece.note)) for piece in found]


def shortened_traffic(tools: str) -> str:
    return "\n".join(_clipped(line, _OF_A_TOOL) for line in tools.split("\n"))


def _clipped(text: str, most: int = _CLIPPED_TO) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-most // 2 :]}"
