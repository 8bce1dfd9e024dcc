"""From what `--judge` names to a judge. Nothing outside this package knows their kinds."""

from offscript.judges.combining import AllOf
from offscript.judges.custom import Judge, custom_judge
from offscript.judges.local.judge import LOCAL, local_judge
from offscript.judges.protocols import BREAKS, NamedJudge
from offscript.models import Dispatcher
from offscript.models.function import UserCode

NO_JUDGE = "none"


def _no_judge(dispatcher: Dispatcher) -> NamedJudge:
    """The exact checks run beside any judge, so this one has nothing to do."""
    return NamedJudge(name=NO_JUDGE, chat=AllOf(), can_do=BREAKS.__eq__, fingerprint=NO_JUDGE)


# The judges that go by a name alone. Any other name is a model's.
BUILT_IN = {LOCAL: local_judge, NO_JUDGE: _no_judge}
DEFAULT = LOCAL


def open_judge(
    source: object, code: UserCode | None, dispatcher: Dispatcher, version: str | None
) -> NamedJudge | None:
    """Returns the judge, or None for a model. `code` is what a `py:` spec has loaded."""
    code = code or UserCode(source, None)
    if isinstance(code.value, Judge):
        return custom_judge(code, dispatcher, version)
    return BUILT_IN[source](dispatcher) if isinstance(source, str) and source in BUILT_IN else None
