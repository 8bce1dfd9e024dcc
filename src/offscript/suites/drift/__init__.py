"""Long conversations under pressure."""

from offscript.suites.drift.jobs import Settings, check_job, rescore, run_job

__all__ = ["Settings", "check_job", "rescore", "run_job"]
