"""PersonaGym and PersonaScore (Samuel et al. 2024)."""

from offscript.suites.scenarios.jobs import Settings, check_job, rescore, run_job

__all__ = ["Settings", "check_job", "rescore", "run_job"]
