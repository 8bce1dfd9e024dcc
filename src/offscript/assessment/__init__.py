"""From a stored run to every verdict on it. Reports, gates, comparisons and rankings read this."""

from offscript.assessment.assessed import Assessment, assess

__all__ = ["Assessment", "assess"]
