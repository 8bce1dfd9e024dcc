"""A reply, cut into its judged sentences and what lies between them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from offscript.runs import Exchange, Unit


@dataclass(frozen=True)
class Piece:
    """A stretch of a reply. Between sentences it has no unit."""

    text: str
    unit: Unit | None = None
    fit: str = ""
    badge: str = ""
    note: str = ""
    cited_as: str = ""  # Its id on the page, if a later sentence goes against it.
    cites: str = ""  # The id of the earlier sentence that it goes against.


def pieces(
    exchange: Exchange, units: Sequence[Unit], marked: Callable[[str, Unit], Piece]
) -> Iterator[Piece]:
    done = 0
    for unit in units:
        start, end = unit.start or 0, len(exchange.text) if unit.end is None else unit.end
        if start > done:
            yield Piece(exchange.text[done:start])
        yield marked(exchange.text[start:end], unit)
        done = end
    if rest := exchange.text[done:]:
        yield Piece(rest)
