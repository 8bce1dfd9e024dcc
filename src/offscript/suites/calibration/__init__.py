"""Measuring judges against people's labels."""

from offscript.suites.calibration.jobs import calibration_job
from offscript.suites.calibration.samples import sample_rows

__all__ = ["calibration_job", "sample_rows"]
