"""Reading the prompts and wording that a module keeps as TOML files in its own folder."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def beside(module_file: str, name: str) -> dict[str, Any]:
    """Returns the content of NAME.toml in the folder of `module_file`."""
    path = Path(module_file).with_name(f"{name}.toml")
    return tomllib.loads(path.read_text(encoding="utf-8"))
