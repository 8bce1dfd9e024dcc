"""Prints each declared dependency, pinned to its minimum version, for `make test-minimums`."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["local"], *extras["ray"]):
    if ">=" in requirement and not requirement.startswith("torch"):
        print(requirement.replace(">=", "=="))
