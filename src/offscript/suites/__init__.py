"""One folder a suite, and what a suite is built from. Suites never import each other."""

from offscript.inputs.settings import SettingsModel, option, switch
from offscript.suites.base import Measures, Suite, View
from offscript.suites.charts import Line, LineChart, Point, ProfileChart, ScatterChart
from offscript.suites.jobs import Context, Job, Output, Size
from offscript.suites.metric import Better, Clusters, Metric, Pairing, by_name
from offscript.suites.scoring import mean_rows
from offscript.suites.verdict import Tone, Verdict

__all__ = [
    "Better",
    "Clusters",
    "Context",
    "Job",
    "Line",
    "LineChart",
    "Measures",
    "Metric",
    "Output",
    "Pairing",
    "Point",
    "ProfileChart",
    "ScatterChart",
    "SettingsModel",
    "Size",
    "Suite",
    "Tone",
    "Verdict",
    "View",
    "by_name",
    "mean_rows",
    "option",
    "switch",
]
