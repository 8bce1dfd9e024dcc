"""What a server's reason for ending a reply means."""

from dataclasses import replace
from enum import Enum, auto

from offscript.errors import one_line
from offscript.models.calls import Failure, Reply, Request, Tokens, finished


class Ending(Enum):
    WHOLE = auto()
    CUT = auto()
    FILTERED = auto()
    FAILED = auto()  # The server gave up, and another try may work.
    UNKNOWN = auto()


_NAMES = {
    Ending.WHOLE: "stop eos eos_token end_turn stop_sequence tool_calls function_call tool_use "
    "complete completed",
    Ending.CUT: "length model_length max_tokens max_output_tokens model_context_window_exceeded",
    Ending.FILTERED: "content_filter refusal safety recitation prohibited_content blocklist spii",
    Ending.FAILED: "error abort insufficient_system_resource",
}


def ending_of(stated: object) -> Ending:
    """Returns the ending. Gemini adds its cause, as in "content_filter: PROHIBITED_CONTENT"."""
    name = str(stated or "stop").partition(":")[0].strip().lower()
    return next(
        (ending for ending, names in _NAMES.items() if name in names.split()), Ending.UNKNOWN
    )


def ended(
    stated: object, text: str, reasoning: str, tokens: Tokens, request: Request
) -> Reply | Failure:
    """Returns the outcome of a reply that was not stopped by a filter or a fault."""
    ending = ending_of(stated)
    cut_at = request.sampling.max_tokens if ending is Ending.CUT else None
    outcome = finished(text, cut_at=cut_at, reasoning=reasoning, tokens=tokens)
    if ending is not Ending.UNKNOWN:
        return outcome
    note = (
        f"ended replies for the unknown reason {one_line(stated, 40)!r}, so they count as cut off"
    )
    if isinstance(outcome, Reply):
        outcome = replace(outcome, cut=True)
    return replace(outcome, notes=(note,))
