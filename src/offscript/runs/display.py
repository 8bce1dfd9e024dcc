"""How a run, a comparison or a review shows itself in a notebook and in a failed test."""

from dataclasses import dataclass, field
from typing import Any, Protocol


class Display(Protocol):
    def html(self, outcome: Any) -> str: ...
    def failure_message(self, outcome: Any) -> str: ...


@dataclass(frozen=True, kw_only=True, repr=False)
class Displayable:
    """Whatever hands it to a user gives it a `display`. Without one, it shows as its `repr`."""

    display: Display | None = field(default=None, compare=False, repr=False)

    def _repr_html_(self) -> str | None:
        return self.display.html(self) if self.display else None


class Assertable(Displayable):
    @property
    def passed(self) -> bool:
        raise NotImplementedError

    def assert_passed(self) -> None:
        """Raises an `AssertionError` that reads like the terminal's summary, unless it passed."""
        __tracebackhide__ = True  # For pytest, which then points at the user's own line.
        if not self.passed:
            raise AssertionError(self.display.failure_message(self) if self.display else repr(self))
