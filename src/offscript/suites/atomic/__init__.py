"""Sentence-level fidelity (Shin et al. 2025)."""

from offscript.suites.atomic.jobs import Settings, check_job, rescore, run_job

__all__ = ["Settings", "check_job", "rescore", "run_job"]
