"""How a run or a comparison shows itself in a failed test and in a notebook."""

from types import ModuleType


def in_a_notebook(outcome: object) -> str:
    return str(_views().as_html(outcome))


class Told:
    _repr_html_ = in_a_notebook

    @property
    def passed(self) -> bool:
        raise NotImplementedError

    def assert_passed(self) -> None:
        """Raises an `AssertionError` that reads like the terminal's summary, unless it passed."""
        __tracebackhide__ = True  # For pytest, which then points at the user's own line.
        if not self.passed:
            raise AssertionError(_views().as_a_failure(self))


def _views() -> ModuleType:
    # The one import that points up, since users hold these objects and expect them to print.
    from offscript.reporting import in_python

    return in_python
