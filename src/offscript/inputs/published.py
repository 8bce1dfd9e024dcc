"""The authors' own files: downloaded on first use from a pinned commit, checked and cached."""

import hashlib
import os
from pathlib import Path

from offscript import content
from offscript.errors import InputError, one_line

_ADDRESS = "https://raw.githubusercontent.com/{repository}/{commit}/"


def published_file(data_set: str, name: str) -> Path:
    """A file of `content/published.toml`, from `OFFSCRIPT_DATA` where that is set."""
    source = content.load("published")[data_set]
    checksum = source["sha256"][name]
    origin = f"{source['repository']} at commit {source['commit'][:7]}"
    if folder := os.environ.get("OFFSCRIPT_DATA"):
        path = Path(folder).expanduser() / data_set / name
        if not path.is_file():
            raise InputError(f"{path} is missing: copy it from {origin}, or unset OFFSCRIPT_DATA.")
        # Git on Windows checks text out with CRLF.
        if hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() != checksum:
            raise InputError(f"{path} differs from the published file: copy it from {origin}.")
        return path

    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        cached = pooch.retrieve(
            _ADDRESS.format(**source) + name,
            known_hash=checksum,
            path=pooch.os_cache("offscript") / data_set / Path(name).parent,
            fname=Path(name).name,
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"could not download {name} ({one_line(error, 100)}). Check the connection, or set "
            f"OFFSCRIPT_DATA to a folder whose {data_set}/ is a copy of {origin}."
        ) from None
    return Path(cached)
