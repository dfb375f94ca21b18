"""Prints what the tests need on Windows, one requirement a line."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

TEST_TOOLS = {"hypothesis", "pytest", "pytest-asyncio", "pytest-timeout"}

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
tools = [line for line in project["optional-dependencies"]["dev"] if Requirement(line).name in TEST_TOOLS]
# pytest needs colorama only on Windows, and pip reads such conditions for the system that it runs on.
print(*project["dependencies"], *tools, "colorama>=0.4,<0.5", sep="\n")
