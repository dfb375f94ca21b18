"""Loads a skill's `src/` as a package, always from source, and never writing bytecode."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType

_PACKAGE = "cskill_skill"
"""Not `src`, since a skill may import a package of that name from its project."""


class _SourceLoader(importlib.machinery.SourceFileLoader):
    """Ignores `__pycache__`, which misses an edit of the same length in the same second."""

    def __init__(self, name: str, path: str, text: str | None) -> None:
        super().__init__(name, path)
        self._text = text

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path) if self._text is None else self._text.encode()
        return compile(source, self.path, "exec", dont_inherit=True)


class _Alias(importlib.machinery.SourceFileLoader):
    """Gives `src.x` the very module that `.x` is. `path` is the name of that module."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = importlib.import_module(self.path)


class Importer:
    """A finder for `sys.meta_path`, for the one skill of this process."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        sys.meta_path.insert(0, self)

    def load(self, entry: str) -> ModuleType:
        return importlib.import_module(f"{_PACKAGE}.{os.path.basename(entry).removesuffix('.py')}")

    def load_setup(self, path: str) -> ModuleType:
        name = f"cskill_setup_{len(sys.modules)}"
        spec = self._spec(name, path, None)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, *below = name.split(".")
        if package == "src" and self._is_src_ours():
            own = ".".join((_PACKAGE, *below))
            return self.find_spec(own, None) and importlib.machinery.ModuleSpec(name, _Alias(name, own))
        if package != _PACKAGE:
            return None
        base = os.path.join(self._folder, *below)
        # The entry is `index.py` even beside a package `index/`.
        if below == ["index"] and os.path.isfile(base + ".py"):
            return self._spec(name, base + ".py", None)
        if os.path.isfile(initialiser := os.path.join(base, "__init__.py")):
            return self._spec(name, initialiser, [base])
        if below and os.path.isfile(base + ".py"):
            return self._spec(name, base + ".py", None)
        if os.path.isdir(base):
            # As if it had an empty `__init__.py`, which `importlib.resources` needs to find its files.
            return self._spec(name, initialiser, [base], "")
        return None

    def _is_src_ours(self) -> bool:
        if "src" in sys.modules:
            return sys.modules["src"].__name__ == _PACKAGE
        return importlib.machinery.PathFinder.find_spec("src") is None

    def _spec(
        self, name: str, path: str, search: list[str] | None, text: str | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        loader = _SourceLoader(name, path, text)
        return importlib.util.spec_from_file_location(
            name, path, loader=loader, submodule_search_locations=search
        )


def as_the_author_knows_it(message: str) -> str:
    """The package's private name means nothing to its author."""
    return message.replace(_PACKAGE, "src")
