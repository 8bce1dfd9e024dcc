"""Joining a Ray cluster, or starting one on this machine."""

import contextlib
import importlib.util
import logging
import os
import re
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from offscript.errors import InputError, one_line
from offscript.models.cluster.pool import Cluster

_CONNECT_SECONDS = 5
_TOKEN = secrets.token_hex(32)  # One for the process, as Ray remembers the first that it reads.


@contextlib.contextmanager
def joined(address: str, patience: float) -> Iterator[Cluster]:
    """Connects to the cluster.

    A connection that the caller's program has already is used, and left open.
    """
    if importlib.util.find_spec("ray") is None:
        raise InputError(
            "--ray needs the 'ray' extra: run pip install \".[ray]\" in offscript's folder."
        )
    with contextlib.ExitStack() as session:
        home = session.enter_context(tempfile.TemporaryDirectory()) if address == "local" else None
        with patch.dict(os.environ, private_environment(Path(home)) if home else {}):
            import ray

            if not ray.is_initialized():
                session.callback(ray.shutdown)
                _connect(ray, address)
        yield session.enter_context(contextlib.closing(Cluster(ray, patience)))


def private_environment(home: Path) -> dict[str, str]:
    """Returns the variables for a head node that listens on loopback, and reaches out to nothing.

    Even with usage statistics off, a head asks the clouds' metadata services where it runs, unless
    its home folder describes the cluster.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "XDG_CACHE_HOME": str(caches),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


def _connect(ray: Any, address: str) -> None:
    if address not in ("local", "auto"):
        _check_listening(address)
    started = {"include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **started)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"--ray {address}: {one_line(error)}") from None


def _check_listening(address: str) -> None:
    """Raises at once if nothing listens at the address. Ray itself would try for many minutes."""
    if not (found := re.fullmatch(r"\[?([^/]+?)\]?:(\d{1,5})", address)):
        raise InputError("--ray takes local, auto, or the HOST:PORT that `ray start` printed.")
    try:
        socket.create_connection((found[1], int(found[2])), _CONNECT_SECONDS).close()
    except (OSError, OverflowError):
        raise InputError(
            f"--ray: nothing answers at {address}. Start a cluster with `ray start --head`, or "
            "use --ray local."
        ) from None
