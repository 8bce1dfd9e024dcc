"""PAPI, the Aligned Score and PAS (Zhu et al. 2024), and a questionnaire for any persona."""

from offscript.suites.survey.jobs import Settings, check_job, rescore, run_job

__all__ = ["Settings", "check_job", "rescore", "run_job"]
