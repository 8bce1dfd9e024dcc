"""Importing what the end of a run needs, while the run waits for its servers."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from importlib import import_module

_HEAD_START_SECONDS = 0.1  # For the first requests to go out.


def _load() -> None:
    from offscript.reporting.html import compile_templates

    compile_templates()
    import_module("scipy.special")
    import_module("genai_prices.data")


@contextlib.contextmanager
def preloading() -> Iterator[None]:
    """Imports on a thread. Use it only where no other thread imports, as two can deadlock."""
    importer = threading.Thread(target=_load, name="offscript imports")
    start = asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, importer.start)
    try:
        yield
    finally:
        start.cancel()
        if importer.is_alive():
            importer.join()
