"""Whether one of several groups has a higher rate, and whether two groupings go together."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

Cell = tuple[int, int]  # The events and the trials of one cluster in one group.


def p_of_standing_out(groups: Sequence[Sequence[Cell]]) -> list[float]:
    """Returns for each group the p of a rate that far above the others', were all alike.

    It is Fisher's exact test, on counts that are divided by the design effect (Rao and Scott).
    The correlation within clusters is that of all groups, as one has too few events to show it.
    """
    cells = [cell for group in groups for cell in group]
    events, trials = sum(k for k, _ in cells), sum(n for _, n in cells)
    if not 0 < events < trials:
        return [1.0] * len(groups)
    rate, pairs = events / trials, sum(n * (n - 1) for _, n in cells)
    spread = sum((k - n * rate) ** 2 for k, n in cells) / (rate * (1 - rate))
    spread *= len(cells) / max(1, len(cells) - 1)
    correlation = min(1, max(0, (spread - trials) / pairs)) if pairs else 0

    def effective(k: int, n: int, own_pairs: int) -> Cell:
        effect = 1 + correlation * own_pairs / max(1, n)
        return round(k / effect), round(n / effect)

    found = []
    for group in groups:
        k, n = sum(k for k, _ in group), sum(n for _, n in group)
        own_pairs = sum(n * (n - 1) for _, n in group)
        rest = effective(events - k, trials - n, pairs - own_pairs)
        found.append(_exact_tail(effective(k, n, own_pairs), rest))
    return found


def _exact_tail(own: Cell, rest: Cell) -> float:
    (k, n), (other_k, other_n) = own, rest
    if k * other_n <= other_k * n:
        return 1.0
    events, total = k + other_k, 0.0
    for count in range(k, min(n, events) + 1):
        ways = _log_ways(n, count) + _log_ways(other_n, events - count)
        total += (term := math.exp(ways - _log_ways(n + other_n, events)))
        if term <= total * 1e-12:
            break
    return min(1.0, total)


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def association(table: Mapping[tuple[str, str], int]) -> float:
    """Returns Cramér's V with Bergsma's correction, or 0 where chance could explain the table."""
    rows, columns, total = Counter[str](), Counter[str](), sum(table.values())
    for (row, column), count in table.items():
        rows[row] += count
        columns[column] += count
    phi = sum(n * n / (rows[row] * columns[column]) for (row, column), n in table.items()) - 1
    df = (len(rows) - 1) * (len(columns) - 1)
    if not df or total * phi < df + 3 * math.sqrt(2 * df):
        return 0.0
    size = min(len(side) - (len(side) - 1) ** 2 / (total - 1) for side in (rows, columns))
    return math.sqrt(min(1, (phi - df / (total - 1)) / (size - 1))) if size > 1 else 0.0
