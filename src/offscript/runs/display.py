"""How a run, a comparison or a review shows itself in a notebook and in a failed test."""

from dataclasses import dataclass, field
from html import escape
from typing import Any, Protocol

from offscript.phrases import upper_first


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


class StoredDisplay:
    """For a run that is only read from its folder: its report, and the gates that it failed."""

    def html(self, outcome: Any) -> str:
        if not (report := outcome.out / "report.html").is_file():
            return f"<pre>{escape(repr(outcome))}</pre>"
        page = escape(report.read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 40em"></iframe>'

    def failure_message(self, outcome: Any) -> str:
        failed = (gate for gate in outcome.for_sharing.gate_outcomes if not gate.passed)
        lines = [f"Gate FAILED: {gate.rule}. {upper_first(gate.message)}." for gate in failed]
        return "\n".join([*lines, f"Report: {outcome.out / 'report.html'}"])
