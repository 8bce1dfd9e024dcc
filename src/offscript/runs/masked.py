"""A run's records with its secrets masked. Only `run.db` holds them as they were."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, overload

from pydantic import ValidationError

from offscript.errors import InputError
from offscript.inputs import Persona
from offscript.inputs.masking import Mask, secrets_of

T = TypeVar("T")
# These hold our own names for things, by which records are found.
_NAMES = frozenset(
    {"id", "suite", "kind", "metric", "exchange", "unit", "better", "clustered_by", "primary"}
    | {"condition", "turn", "task", "trait", "level", "model", "judge", "models", "judges"}
    | {"command", "size", "unscored_reasons"}
)


def secrets_in(personas: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yields the secrets of the personas that a run has stored."""
    for stored in personas:
        yield from stored.get("checks", {}).get("secrets", ())
        try:
            fields = {name: value for name, value in stored.items() if name in Persona.model_fields}
            yield from secrets_of(Persona(**fields))
        except (ValidationError, InputError):
            continue  # A trait or a respondent has no description, and so no rules.


def masked(value: T, mask: Mask) -> T:
    """Returns a copy of a record, or of plain data, with every text in it masked."""
    found: Any = value
    if isinstance(value, str):
        found = value if (hidden := mask(value)) == value else hidden  # An enum stays one.
    elif isinstance(value, list):
        found = [masked(entry, mask) for entry in value]
    elif isinstance(value, dict):
        # A rule is a key too.
        found = {
            mask(key) if " " in key else key: entry if key in _NAMES else masked(entry, mask)
            for key, entry in value.items()
        }
    elif slots := getattr(value, "__slots__", None):
        found = replace(found, **masked({name: getattr(value, name) for name in slots}, mask))
    return found  # type: ignore[no-any-return]


def masked_records(records: Sequence[T], mask: Mask) -> Sequence[T]:
    if isinstance(records, list):
        return masked(records, mask)
    return _Mapped(records, lambda record: masked(record, mask))


class _Mapped(Sequence[T]):
    """Records that stay on disk, and are changed as they are read."""

    def __init__(self, records: Sequence[T], change: Callable[[T], T]) -> None:
        self._records, self._change = records, change

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[T]:
        return map(self._change, self._records)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return list(map(self._change, self._records[index]))
        return self._change(self._records[index])
