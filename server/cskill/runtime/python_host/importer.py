"""Loads a skill's `src/` as a package, always from source, and never writing bytecode."""

import importlib
import importlib.machinery
import importlib.util
import os
import re
import sys
import threading
from collections.abc import Mapping, Sequence
from types import CodeType, ModuleType

_PREFIX = "cskill_skill_"


class _SourceLoader(importlib.machinery.SourceFileLoader):
    """Ignores `__pycache__`, which misses an edit of the same length in the same second."""

    def __init__(self, name: str, path: str, text: str | None) -> None:
        super().__init__(name, path)
        self._text = text

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path) if self._text is None else self._text.encode()
        return compile(source, self.path, "exec", dont_inherit=True)


class Importer:
    """A finder for `sys.meta_path`. Each skill gets a package name of its own."""

    def __init__(self, overlay: Mapping[str, str]) -> None:
        self._overlay = overlay
        self._packages: dict[str, str] = {}
        self._naming = threading.Lock()
        sys.meta_path.insert(0, self)

    def load(self, entry: str) -> ModuleType:
        folder, file = os.path.split(entry)
        with self._naming:
            package = self._packages.setdefault(folder, f"{_PREFIX}{len(self._packages)}")
        return importlib.import_module(f"{package}.{file.removesuffix('.py')}")

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, *below = name.split(".")
        folder = next((folder for folder, known in list(self._packages.items()) if known == package), None)
        if folder is None:
            return None
        base = os.path.join(folder, *below)
        # The entry is `index.py` even beside a package `index/`.
        if below == ["index"] and self._exists(base + ".py"):
            return self._spec(name, base + ".py", None)
        if self._exists(initialiser := os.path.join(base, "__init__.py")):
            return self._spec(name, initialiser, [base])
        if below and self._exists(base + ".py"):
            return self._spec(name, base + ".py", None)
        inside = os.path.realpath(base) + os.sep
        if os.path.isdir(base) or any(file.startswith(inside) for file in self._overlay):
            spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [base]
            return spec
        return None

    def _exists(self, path: str) -> bool:
        return os.path.isfile(path) or os.path.realpath(path) in self._overlay

    def _spec(self, name: str, path: str, search: list[str] | None) -> importlib.machinery.ModuleSpec | None:
        loader = _SourceLoader(name, path, self._overlay.get(os.path.realpath(path)))
        return importlib.util.spec_from_file_location(
            name, path, loader=loader, submodule_search_locations=search
        )


def as_the_author_knows_it(message: str) -> str:
    """The package's private name means nothing to its author."""
    return re.sub(rf"{_PREFIX}\d+", "src", message)
