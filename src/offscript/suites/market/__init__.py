"""THEATRON (Wang et al. 2026): a persona through months of daily decisions."""

from offscript.suites.market.jobs import Settings, check_job, run_job

__all__ = ["Settings", "check_job", "run_job"]
