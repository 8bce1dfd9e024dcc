"""A command's settings as a file: read from --config, and written beside every run."""

from offscript.api.studies.study import STUDY, as_a_study, needed
from offscript.api.studies.writing import STUDY_FILE, study_file

__all__ = ["STUDY", "STUDY_FILE", "as_a_study", "needed", "study_file"]
