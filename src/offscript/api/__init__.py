"""One function a command."""

from offscript.api.commands import (
    audit,
    calibrate,
    check,
    compare,
    export,
    report,
    run,
    sample,
    show,
)

__all__ = ["audit", "calibrate", "check", "compare", "export", "report", "run", "sample", "show"]
