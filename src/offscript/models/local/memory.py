"""Handing freed memory back to the system."""

import ctypes
import sys


def give_back() -> None:
    """Has glibc release the holes that freed caches leave. A long run would keep gigabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
