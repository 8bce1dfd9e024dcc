"""A run's records as flat rows, with a column for each label."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.errors import InputError, unknown

_LABELS = "labels"
# The columns of each table, in order. Labels stand where `_LABELS` does.
_COLUMNS: dict[str, dict[str, type]] = {
    "results": {
        **dict.fromkeys(("suite", "metric", _LABELS), str),
        **dict.fromkeys(("value", "low", "high", "p"), float),
        "better": str,
        **dict.fromkeys(("n", "clusters", "unscored"), int),
        "unscored_reasons": dict,
        "clustered_by": str,
    },
    "units": {
        **dict.fromkeys(("suite", _LABELS, "prompt", "text"), str),
        "value": float,
        "reason": str,
        "detail": dict,
        **dict.fromkeys(("id", "exchange", "item", "cluster"), str),
        **dict.fromkeys(("run", "start", "end"), int),
    },
    "findings": {
        **dict.fromkeys(("suite", "kind", _LABELS, "text", "message", "evidence", "unit"), str),
        "severity": float,
        "chat": str,
        "critical_rule": str,
    },
    "exchanges": {
        **dict.fromkeys(("suite", _LABELS, "system", "prompt", "text", "reasoning", "id"), str),
        "cut": bool,
        "tools": str,
    },
}
_COLUMNS["doubts"] = _COLUMNS["findings"]


class FlatTable:
    def __init__(self, name: str, tables: Mapping[str, Sequence[Any]]) -> None:
        if name not in _COLUMNS:
            raise InputError(unknown("table", name, _COLUMNS))
        self._tables, self._name, own = tables, name, _COLUMNS[name]
        labels = dict.fromkeys(label for record in tables[name] for label in record.labels)
        self._labels = {f"label_{label}" if label in own else label: label for label in labels}
        self.columns: dict[str, type] = {}
        for column, kind in own.items():
            self.columns |= dict.fromkeys(self._labels if column == _LABELS else [column], kind)

    def rows(self) -> Iterator[dict[str, Any]]:
        records = ((record, dict[str, Any]()) for record in self._tables[self._name])
        for record, more in self._units_with_words() if self._name == "units" else records:
            more |= {column: record.labels.get(label) for column, label in self._labels.items()}
            yield {
                name: more[name] if name in more else getattr(record, name) for name in self.columns
            }

    def scalar_rows(self) -> Iterator[dict[str, Any]]:
        """Yields the rows, with what is nested written as JSON."""
        nested = [name for name, kind in self.columns.items() if kind is dict]
        for row in self.rows():
            yield row | {name: json.dumps(row[name], ensure_ascii=False) for name in nested}

    @property
    def scalar_columns(self) -> dict[str, type]:
        return {name: str if kind is dict else kind for name, kind in self.columns.items()}

    def _units_with_words(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        exchanges = self._tables["exchanges"]
        # A run that stays on disk has its units in the order of their exchanges.
        on_disk, ahead = not isinstance(exchanges, list), iter(exchanges)
        by_id = {} if on_disk else {exchange.id: exchange for exchange in exchanges}
        for unit in self._tables["units"]:
            while on_disk and unit.exchange not in by_id:
                by_id = {(following := next(ahead)).id: following}
            exchange = by_id.get(unit.exchange)  # A baseline's answer has none.
            text = exchange and exchange.text[unit.start : unit.end]
            yield unit, {"prompt": exchange and exchange.prompt, "text": text}
