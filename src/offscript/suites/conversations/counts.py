"""How many sentences, or replies, of each conversation were scored, and how many broke."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from offscript.runs import SKIPPED, Unit
from offscript.stats import Observation
from offscript.suites.clustering import Clustering

Conversation = tuple[str, str]  # Its persona, and its name. Personas may share a script.
Table = dict[Conversation, Observation]


def conversation_of(unit: Unit) -> Conversation:
    return unit.persona_name, unit.conversation


def clustering_of(conversations: Collection[Conversation]) -> Clustering:
    return Clustering.of(conversations, "conversation")


def as_one_unit(reply: Sequence[Unit]) -> Unit:
    """Returns one unit that stands for the whole reply.

    A reply breaks if any of its sentences does. It is clean only if all of them were read.
    """
    lost = next((unit for unit in reply if unit.lost), None)
    broke = any(unit.value for unit in reply)
    if lost is not None and not broke:
        return lost
    breaks = [found for unit in reply for found in unit.detail.get("breaks", ())]
    return replace(reply[0], value=float(broke), reason=None, detail={"breaks": breaks})


class Counts:
    """Arrays, as an audit has an entry here for each of a million turns."""

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self.unscored: Counter[str] = Counter()
        self.of_kind: dict[str, Counter[Conversation]] = defaultdict(Counter)
        self._first_loss: dict[Conversation, str] = {}
        # An entry for each stretch of units from one conversation.
        self._names: list[Conversation] = []
        self._scored, self._broken = array("I"), array("I")
        for unit in units:
            self.add(unit, conversation_of(unit))

    def add(self, unit: Unit, conversation: Conversation) -> None:
        if unit.value is None:
            self.unscored[str(unit.reason)] += 1
            self._first_loss.setdefault(conversation, str(unit.reason))
            return
        if self._names[-1:] != [conversation]:
            self._names.append(conversation)
            self._scored.append(0)
            self._broken.append(0)
        self._scored[-1] += 1
        self._broken[-1] += int(unit.value)
        for kind in {found["kind"] for found in unit.detail.get("breaks", ())}:
            self.of_kind[kind][conversation] += 1

    @property
    def scored(self) -> int:
        return sum(self._scored)

    def of_chats(self) -> tuple[int, Counter[str]]:
        """Returns how many chats have a score, and why each of the others has none."""
        scored = set(self._names)
        lost = Counter(reason for name, reason in self._first_loss.items() if name not in scored)
        return len(scored), lost + Counter({SKIPPED: self.unscored[SKIPPED]})

    @property
    def clustering(self) -> Clustering:
        return clustering_of(self._names)

    def shares(self, kind: str | None = None) -> Table:
        """Returns each conversation's share of units that break, or that are marked with `kind`."""
        scored, broken = Counter[Conversation](), Counter[Conversation]()
        for name, count, breaks in zip(self._names, self._scored, self._broken, strict=True):
            scored[name] += count
            if breaks:
                broken[name] += breaks
        hits = broken if kind is None else self.of_kind.get(kind, Counter())
        observe = self.clustering.observation
        return {name: observe(hits[name] / n, *name, n, n) for name, n in scored.items()}

    def any_break(self) -> Table:
        shares = self.shares().items()
        return {
            name: point._replace(value=float(point.value > 0), weight=1, trials=1)
            for name, point in shares
        }
