"""Reading many token sequences as one tree, so that what they share is computed once."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from offscript.models.local.abilities import longest_packable
from offscript.models.local.logits import checked
from offscript.models.local.padded import cache_argument

Tokens = tuple[int, ...]
Link = tuple[int, int]  # A parent node and a token.
_ROOT = -1
_MOST_KEPT = 4096  # Tokens. Each one slows the attention of every other.


@dataclass(frozen=True)
class Ends:
    """The sequences that ended in one forward pass."""

    sequences: list[Tokens]
    places: list[int]  # Of their last tokens, among the tokens of that pass.
    logits: torch.Tensor


class _Tree:
    """A node is a token after a particular start. Parents are numbered before their children."""

    def __init__(self, sequences: Sequence[Tokens]) -> None:
        self.nodes: dict[Link, int] = {}
        self.routes = [self._route(sequence) for sequence in sequences]
        self.links = list(self.nodes)
        self.ends = {
            route[-1]: sequence for route, sequence in zip(self.routes, sequences, strict=True)
        }

    def _route(self, sequence: Tokens) -> list[int]:
        node, nodes = _ROOT, self.nodes
        return [node := nodes.setdefault((node, token), len(nodes)) for token in sequence]

    def path_to(self, node: int) -> Iterator[int]:
        while node != _ROOT:
            yield node
            node = self.links[node][0]


class Packer:
    """Branches lie side by side in one row. Each token sees only those that lead to it.

    The tree is walked depth first, so the cache needs only the branch in hand. Shared starts are
    kept as well, for the next call, which most often has them too.
    """

    def __init__(self, model: Any, step: int) -> None:
        self._model, self._step = model, step
        self._cache = DynamicCache()
        self._cache_argument = cache_argument(model)
        self._longest = longest_packable(model)
        self._tree = _Tree([])
        self._columns: dict[int, int] = {}  # Of the nodes that are in the cache, in its order.

    def read(self, sequences: Sequence[Tokens]) -> Iterator[Ends]:
        distinct = list(dict.fromkeys(sequences))
        if packable := [path for path in distinct if len(path) <= self._longest]:
            yield from self._packed(_Tree(packable))
        for sequence in (path for path in distinct if len(path) > self._longest):
            last = len(sequence) - 1
            yield Ends([sequence], [last], self._forward(sequence, [last], use_cache=False))

    def _packed(self, tree: _Tree) -> Iterator[Ends]:
        self._move_to(tree)
        shared = (node for node, count in Counter(chain(*tree.routes)).items() if count > 1)
        lasting = set(sorted({*shared, *self._columns})[:_MOST_KEPT])
        waiting: dict[int, int] = {}  # Nodes, with their positions.
        for route in sorted(tree.routes):
            for position, node in enumerate(route):
                if node not in self._columns and node not in waiting:
                    if len(waiting) == self._step:
                        yield self._run(waiting, keep=lasting.union(route))
                        waiting = {}
                    waiting[node] = position
        yield self._run(waiting, keep=lasting.union(tree.routes[-1]))

    def _move_to(self, tree: _Tree) -> None:
        """Keeps what the new tree has too. An end is computed again, as its logits are gone."""
        renamed = {_ROOT: _ROOT}
        for old in self._columns:
            parent, token = self._tree.links[old]
            node = tree.nodes.get((renamed[parent], token)) if parent in renamed else None
            if node is not None and node not in tree.ends:
                renamed[old] = node
        self._keep(renamed)
        self._tree, self._columns = tree, {renamed[old]: n for old, n in self._columns.items()}

    def _keep(self, nodes: Container[int]) -> None:
        kept = {node: column for node, column in self._columns.items() if node in nodes}
        columns = torch.tensor(list(kept.values()), dtype=torch.long, device=self._model.device)
        layers: Any = self._cache.layers
        for layer in layers if len(kept) < len(self._columns) else ():
            own = columns.to(layer.keys.device)
            layer.keys, layer.values = layer.keys[:, :, own], layer.values[:, :, own]
        self._columns = {node: column for column, node in enumerate(kept)}

    def _run(self, positions: dict[int, int], keep: Container[int]) -> Ends:
        tree, cached, columns = self._tree, len(self._columns), self._columns
        columns.update({node: cached + place for place, node in enumerate(positions)})
        sight = np.zeros((len(positions), len(columns)), dtype=bool)
        for row, node in zip(sight, positions, strict=True):
            if (parent := tree.links[node][0]) in positions:
                row[:] = sight[columns[parent] - cached]
                row[columns[node]] = True
            else:
                row[[columns[step] for step in tree.path_to(node)]] = True
        device, dtype = self._model.device, self._model.dtype
        mask = torch.where(torch.from_numpy(sight).to(device), 0, torch.finfo(dtype).min)
        ended = [node for node in positions if node in tree.ends]
        places = [columns[node] - cached for node in ended]
        logits = self._forward(
            [tree.links[node][1] for node in positions],
            places,
            attention_mask=mask[None, None].to(dtype),
            position_ids=torch.tensor([list(positions.values())], device=device),
            use_cache=True,
            **{self._cache_argument: self._cache},
        )
        self._keep(keep)
        return Ends([tree.ends[node] for node in ended], places, logits)

    def _forward(self, tokens: Sequence[int], places: list[int], **arguments: Any) -> torch.Tensor:
        device = self._model.device
        wanted = torch.tensor(places, dtype=torch.long)  # From the CPU, it indexes any device.
        with torch.no_grad():
            output = self._model(
                input_ids=torch.tensor([tokens], device=device), logits_to_keep=wanted, **arguments
            )
        logits: torch.Tensor = output.logits[0]
        # A model that knows no `logits_to_keep` gives them all.
        return checked(logits if len(logits) == len(places) else logits[wanted]).cpu()
