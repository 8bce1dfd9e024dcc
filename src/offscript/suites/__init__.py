"""One package a method. Suites never import each other."""

from offscript.suites.bench import Bench, Job, Output, Size

__all__ = ["Bench", "Job", "Output", "Size"]
