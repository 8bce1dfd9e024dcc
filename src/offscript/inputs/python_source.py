"""The texts in the authors' source files. Such a file is parsed, and never run."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.files import read_text


@contextlib.contextmanager
def constants_in(path: Path) -> Iterator[dict[str, Any]]:
    """Yields the first plain value that each name is given. Of `"text" + more`, that is the text.

    A value that is missing or of another shape, within the block, is an `InputError`.
    """
    try:
        found: dict[str, Any] = {}
        for node in ast.walk(ast.parse(read_text(path, max_bytes=limits.PERSONA_BYTES))):
            if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
                value = node.value.left if isinstance(node.value, ast.BinOp) else node.value
                with contextlib.suppress(ValueError):  # It is code, and no plain value.
                    found.setdefault(name.id, ast.literal_eval(value))
        yield found
    except (SyntaxError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} is not as its authors published it ({one_line(repr(error), 80)}). Remove "
            "it, or copy it again from their repository."
        ) from None
