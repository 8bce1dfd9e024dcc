"""A command's settings as a file: read from --config, and written beside every run."""

from offscript.api.studies.identity import identity_of, written_identity
from offscript.api.studies.study import STUDY, Study, as_a_study, needed, under_way
from offscript.api.studies.writing import STUDY_FILE, study_file

__all__ = [
    "STUDY",
    "STUDY_FILE",
    "Study",
    "as_a_study",
    "identity_of",
    "needed",
    "study_file",
    "under_way",
    "written_identity",
]
