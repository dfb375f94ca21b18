"""The authors' modules around a skill, and which of them imports which."""

import os
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.interface import SkillCode
from cskill.languages.javascript.facts.definitions import defines_action
from cskill.languages.javascript.imports.modules import Module, modules_of
from cskill.skills.discovery import outermost_root, owner_of
from cskill.skills.project_files import project_files

T = TypeVar("T")
_SUFFIXES = (".mjs", ".js", ".cjs")
_TEST = lazy_pattern(r"[/.]_*(tests?|spec|mocks?)_*[/.]")
_SPECIFIER = lazy_pattern(
    rb"""['"`](\.\.?/[^'"`\n]*)['"`]|(?:from|import|require)[\s(]*['"`]([^'"`\n:]+)['"`]"""
)


class Project:
    def __init__(self, code: SkillCode) -> None:
        self._snapshot = code.snapshot
        self.top = outermost_root(code.snapshot, code.skill) if code.is_fixing else code.skill.folder
        self.modules = modules_of(code)

    @property
    def files(self) -> list[str]:
        return project_files(self._snapshot, self.top)

    def shared(self, question: Hashable, answer: Callable[[], T]) -> T:
        """What takes a search of the project is worked out once for all of its skills."""
        return self._snapshot.memo((question, self.top, self.modules.key), answer)

    def spelling(self, *words: str, within: str | None = None) -> Iterator[tuple[str, Module]]:
        """The modules in whose bytes all these words stand, each with the path by which it was found."""
        top, wanted = within or self.top, list(map(os.fsencode, words))

        def search() -> list[str]:
            texts = self._texts(top)
            for word in wanted:
                texts = [text for text in texts if word in text[1]]
            return [path for path, _ in texts]

        for path in self.shared(("spelling", top, words), search):
            yield path, self.modules.get(self._snapshot.real(path))

    def spelling_any(self, *words: str) -> Iterator[Module]:
        """In whatever letter case."""
        wanted = [word.lower().encode() for word in words]
        found = (path for path, data in self._texts(self.top) if any(map(data.lower().__contains__, wanted)))
        return (self.modules.get(self._snapshot.real(path)) for path in found)

    def importers(self, path: str) -> list[Module]:
        """Those that may import a module. Only their trees tell whether they do."""
        index = self.shared("importers", self._index)
        return [self.modules.get(importer) for importer in index.get(path, ())]

    def is_skill_code(self, module: Module) -> bool:
        """Whether a skill may load it. Any other is the host's, or a test."""
        reached = [module]
        for found in reached:
            if self.is_entry(found) or (
                owner_of(self._snapshot, found.path) and not self.is_test(found.path)
            ):
                return True
            reached += (it for it in self.importers(found.path) if it not in reached)
        return False

    def is_entry(self, module: Module) -> bool:
        """Wherever it lies in its skill."""
        return defines_action(module.data) and owner_of(self._snapshot, module.path) is not None

    def is_test(self, path: str) -> bool:
        return _TEST.search(f"/{paths.relative(path, self._snapshot.real(self.top))}") is not None

    def _texts(self, top: str) -> list[tuple[str, bytes]]:
        return self.shared(("texts", top), lambda: list(self._read(top)))

    def _read(self, top: str) -> Iterator[tuple[str, bytes]]:
        for path in project_files(self._snapshot, top):
            is_own = path.endswith(_SUFFIXES) and not self._snapshot.is_link(path)
            data = self._snapshot.read(path) if is_own and not self.modules.is_foreign(path) else None
            if isinstance(data, bytes):
                yield path, data

    def _index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path, data in self._texts(self.top):
            real = self._snapshot.real(path)
            written = {os.fsdecode(relative or other) for relative, other in _SPECIFIER.findall(data)}
            for target in {self.target_of(real, specifier) for specifier in written}:
                index.setdefault(target, []).append(real)
        return index

    def target_of(self, importer: str, specifier: str) -> str:
        """By `import` or by `require`."""
        found = self.modules.resolve(importer, specifier, require=False)
        return (
            found if found.kind == "file" else self.modules.resolve(importer, specifier, require=True)
        ).target
