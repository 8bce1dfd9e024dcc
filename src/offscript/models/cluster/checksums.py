"""What must be the same on every node, so that an answer does not depend on who gave it."""

import contextlib
import hashlib
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

Checksums = dict[str, str]  # By the name of a file or a library.
_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("torch", "transformers", "tokenizers", "onnxruntime")


def of_installation(package: Path = _PACKAGE) -> Checksums:
    """Returns a checksum for every file of offscript, and the versions that run its networks."""
    checksums = {}
    for file in package.rglob("*"):
        path = file.relative_to(package)
        if file.is_file() and not any(p.startswith((".", "__pycache__")) for p in path.parts):
            data = file.read_bytes()
            if b"\0" not in data:  # Git on Windows changes the line ends of text.
                data = data.replace(b"\r\n", b"\n")
            checksums[f"offscript/{path.as_posix()}"] = hashlib.sha256(data).hexdigest()
    for library in _LIBRARIES:
        with contextlib.suppress(PackageNotFoundError):
            checksums[library] = version(library).partition("+")[0]  # Not "+cpu" or "+cu128".
    return checksums


def of_weights(folder: Path) -> Checksums:
    """Returns a checksum for each file of a model's folder, without its subfolders."""
    checksums = {}
    for file in folder.glob("[!.]*"):
        with contextlib.suppress(OSError), file.open("rb") as content:
            checksums[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
    return checksums


def first_difference(ours: Checksums, theirs: Checksums) -> str | None:
    return min((name for name, _ in ours.items() ^ theirs.items()), default=None)
