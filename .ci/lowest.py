"""Print pip constraints that hold each requirement of pyproject.toml to its lowest stated version."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirements in project["dependencies"], *project["optional-dependencies"].values():
    print(*(requirement.replace(">=", "==") for requirement in requirements if ">=" in requirement), sep="\n")
