"""Has the project's code load from the scratch copy, though an editable install names the original."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from cskill.execution.confinement.rules import is_within


class CopiedCode:
    """A finder for `sys.meta_path`, which corrects what the others find."""

    def __init__(self, base: str, copies: Sequence[tuple[str, str]]) -> None:
        self._base = base
        self._copies = copies

    def install(self) -> None:
        sys.path[:] = map(self._copy_of, sys.path)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (it for it in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(it, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if not (spec and spec.origin) or (origin := self._copy_of(spec.origin)) == spec.origin:
            return spec
        folders = spec.submodule_search_locations and [*map(self._copy_of, spec.submodule_search_locations)]
        return importlib.util.spec_from_file_location(name, origin, submodule_search_locations=folders)

    def _copy_of(self, path: str) -> str:
        if os.path.isabs(path) and not is_within(path, [self._base, sys.base_prefix]):
            for original, copy in self._copies:
                if is_within(path, [original]) and os.path.exists(found := copy + path[len(original) :]):
                    return found
        return path
