"""Finds the modules of a package, so that adding a file is enough to add a profile or a kind."""

import os
from importlib import import_module
from typing import Any


def modules_in(package: str) -> list[str]:
    (folder,) = import_module(package).__path__
    return sorted(
        file[:-3] for file in os.listdir(folder) if file.endswith(".py") and not file.startswith("_")
    )


def values_in(package: str, name: str) -> list[Any]:
    """What each module of the package has under this name."""
    return [getattr(import_module(f"{package}.{module}"), name) for module in modules_in(package)]
