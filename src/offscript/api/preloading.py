"""Importing what the end of a run needs, while the run waits for its servers."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator, Sequence
from importlib import import_module

from offscript.suites.registry import suite_named

_HEAD_START_SECONDS = 0.1  # For the first requests to go out.
_MODULES = ("scipy.special", "genai_prices.data", "tomlkit", "offscript.reporting.in_python")


def _load(suites: Sequence[str]) -> None:
    from offscript.reporting.html import compile_templates

    compile_templates([suite_named(name) for name in suites])
    for module in _MODULES:
        import_module(module)


@contextlib.contextmanager
def preloading(suites: Sequence[str]) -> Iterator[None]:
    """Imports on a thread. Use it only where no other thread imports, as two can deadlock."""
    importer = threading.Thread(target=_load, args=[suites], name="offscript imports")
    start = asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, importer.start)
    try:
        yield
    finally:
        start.cancel()
        if importer.is_alive():
            importer.join()
