"""What a prompt tells of the project around a module: most useful first, within a budget."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import has_word
from cskill.check.checker import Checker
from cskill.codegen.code.plan import Step
from cskill.codegen.languages import style_of_file
from cskill.codegen.privacy import Disclosure
from cskill.contract import CODE_SUFFIXES
from cskill.languages.interface import Style
from cskill.languages.known import language_of
from cskill.skills.freshness import find_modules
from cskill.skills.model import Skill
from cskill.skills.specs import read_spec

BUDGET = 48_000
"""Characters in one prompt, besides the skill's own spec, descriptor, examples and code."""
_LONGEST_WHOLE = 12_000
"""A longer module is shown as an outline."""
_MOST_SIBLINGS = 40
_MOST_USES = 12
_LINES_OF_A_USE = 8
_FILE_NAME = lazy_pattern(r"(?<![\w./@-])[\w./@-]+\.(?:[cm]?js|py|json)\b")


class Helper(NamedTuple):
    """A module that the file may import."""

    target: str
    """Its path from the skill's folder."""
    style: Style | None
    """None for JSON."""
    exports: list[str]
    is_needed: bool
    """Whether the file's spec or code names it. Otherwise it is only there to be used."""
    source: str | None = None
    is_outline: bool = False
    promises: Sequence[str] = ()
    """What its own spec says of its main functions."""


class Excerpt(NamedTuple):
    name: str
    text: str


class Surroundings(NamedTuple):
    helpers: Sequence[Helper] = ()
    uses: Sequence[Excerpt] = ()
    """How other skills use the helpers."""
    guides: Sequence[Excerpt] = ()
    packages: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """What did not fit."""


class SurroundingsReader:
    def __init__(self, checker: Checker, skill: Skill, disclosure: Disclosure) -> None:
        self._checker = checker
        self._snapshot = checker.snapshot
        self._skill = skill
        self._context = checker.context(skill)
        self._disclosure = disclosure
        self._own = self._snapshot.real(skill.folder)
        self._above = [it for it in paths.ancestors(self._own) if paths.is_within(it, disclosure.project)]
        """The skill's folder, and those above it in the project."""
        self._room = BUDGET
        self._left_out: list[str] = []

    def read(self, step: Step, spec: str) -> Surroundings:
        siblings = self._shared_imports(step.module.path)
        shared = list(dict.fromkeys(path for imported in siblings.values() for path in imported))
        needed = self._needed(step, spec, shared)
        helpers = [helper for path in needed if (helper := self._helper(path, is_needed=True))]
        packages = self._packages(step.module.path)
        guides = [guide for path in self._context.settings.guides if (guide := self._whole(path))]
        uses = list(self._uses(siblings, [path for path in needed if path in shared]))
        below = [path for above in needed for path in self._imports(above) if not self._is_own(path)]
        spare = [path for path in dict.fromkeys([*below, *shared]) if path not in needed]
        helpers += [helper for path in spare if (helper := self._helper(path, is_needed=False))]
        return Surroundings(helpers, uses, guides, packages, self._left_out)

    def names_only(self, step: Step, spec: str, usable: Collection[str]) -> Surroundings:
        """What the `usable` modules that the spec names export. Only what the model wrote is shown whole."""
        outside = [it for it in sorted(usable) if not self._is_own(it) and not paths.is_in_package(it)]
        needed = self._needed(step, spec, [it for it in outside if it.endswith(CODE_SUFFIXES)])
        helpers = [
            helper if self._snapshot.has_buffer(path) else helper._replace(source=None)
            for path in needed
            if path in usable and (helper := self._helper(path, is_needed=True))
        ]
        return Surroundings(helpers, packages=self._packages(step.module.path))

    def _needed(self, step: Step, spec: str, shared: list[str]) -> list[str]:
        """The modules that the plan puts first, that the spec names, or that the code imports."""
        snapshot = self._snapshot
        generated = {snapshot.real(module.path) for module in find_modules(snapshot, self._skill)}
        folders = [os.path.dirname(step.module.path), self._skill.path("src"), *self._above]
        named = []
        for name in _FILE_NAME.findall(spec):
            places = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
            path = next((place for place in places if snapshot.is_file(place)), None)
            # A JSON file that a spec names is mostly the user's data, not a module.
            is_module = name.endswith(CODE_SUFFIXES) or (path and self._is_own(path))
            if path and is_module and not os.path.isabs(name):
                named.append(snapshot.real(path))
        named += [path for path in shared if any(has_word(spec, word) for word in self._words_for(path))]
        imported = self._imports(step.module.path) if step.existing else []
        found = [snapshot.real(need.path) for need in step.needs]
        found += [path for path in (*named, *imported) if path not in generated]
        return [path for path in dict.fromkeys(found) if snapshot.is_file(path)]

    def _words_for(self, path: str) -> list[str]:
        """An export such as `load` is an everyday word too, so it counts only as code."""
        names = self._checker.exported_names(path) or ()
        return [
            os.path.basename(path),
            *(f"`{name}`" if name.isalpha() and name.islower() else name for name in names),
        ]

    def _shared_imports(self, path: str) -> dict[str, list[str]]:
        """The modules of the nearest other skills, each with what it imports from outside any skill."""
        everyone = self._context.other_skills.skills
        others = [it for it in everyone if it != self._skill and it.traits.has_code]
        others.sort(key=lambda other: -len(os.path.commonpath([other.folder, self._skill.folder])))
        homes = {self._snapshot.real(skill.folder) for skill in (self._skill, *everyone)}
        found = {}
        for other in others[:_MOST_SIBLINGS]:
            context = self._checker.context(other)
            for file in context.loaded_files if context.language is language_of(path) else ():
                if paths.is_within(file, self._snapshot.real(other.folder)):
                    imported = (it for it in self._imports(file) if it.endswith(CODE_SUFFIXES))
                    found[file] = [it for it in imported if homes.isdisjoint(paths.ancestors(it))]
        return found

    def _imports(self, path: str) -> list[str]:
        if not path.endswith(CODE_SUFFIXES) or self._disclosure.objection(path):
            return []
        files = language_of(path).loader.imports_of(self._context.code, self._snapshot.real(path))
        return [file for file in files if not paths.is_in_package(file)]

    def _helper(self, path: str, *, is_needed: bool) -> Helper | None:
        if not is_needed and self._disclosure.objection(path):
            return None
        if (source := self._disclosure.text(path)) is None:
            return None
        style = style_of_file(self._snapshot, path)
        names = style.offered_names(source, sorted(self._checker.exported_names(path) or ())) if style else []
        helper = Helper(self._name(path), style, names, is_needed, promises=self._promises(path))
        if is_needed and len(source) <= _LONGEST_WHOLE and self._fits(source):
            return helper._replace(source=source)
        if style and self._fits(outline := style.outline(source)):
            return helper._replace(source=outline, is_outline=True)
        if not is_needed:
            return None
        self._left_out.append(helper.target)
        return helper if self._fits(", ".join(names)) else helper._replace(exports=[])

    def _promises(self, path: str) -> list[str]:
        spec = next((it for it in self._context.specs if it.target == self._name(path)), None)
        if spec is None or self._disclosure.objection(spec.path):
            return []
        described = [function.description for function in read_spec(self._snapshot, spec).functions.values()]
        return described if self._fits("".join(described)) else []

    def _whole(self, path: str) -> Excerpt | None:
        text = self._disclosure.text(path)
        if text and self._fits(text):
            return Excerpt(os.path.basename(path), text)
        self._left_out += [self._name(path)] if text else []
        return None

    def _uses(self, siblings: dict[str, list[str]], helpers: list[str]) -> Iterator[Excerpt]:
        """One module whole, and from the others each call that it does not show."""
        texts = {
            file: self._disclosure.text(file) or ""
            for file, imported in siblings.items()
            if not set(helpers).isdisjoint(imported)
        }
        names = [name for helper in helpers for name in self._checker.exported_names(helper) or ()]
        order = sorted(texts, key=lambda file: (-len(set(helpers) & set(siblings[file])), len(texts[file])))
        shown: set[str] = set()
        for file in order:
            calls = {call: line for call, line in _calls(texts[file], names).items() if call not in shown}
            is_whole = not shown and len(texts[file]) <= _LONGEST_WHOLE // 2
            text = texts[file] if is_whole else _around(texts[file], list(calls.values())[:_MOST_USES])
            if calls and self._fits(text):
                shown.update(calls)
                yield Excerpt(paths.relative(file, self._disclosure.project), text)

    def _packages(self, path: str) -> list[str]:
        style = style_of_file(self._snapshot, path)
        folders = [it for it in self._above if not self._disclosure.objection(paths.join(it, "package.json"))]
        found = list(dict.fromkeys(style.declared_packages(self._snapshot, folders))) if style else []
        return found if self._fits(", ".join(found)) else []

    def _fits(self, text: str) -> bool:
        """Takes the room for it, if so."""
        if len(text) > self._room:
            return False
        self._room -= len(text)
        return True

    def _is_own(self, path: str) -> bool:
        return paths.is_within(self._snapshot.real(path), self._own)

    def _name(self, path: str) -> str:
        return paths.relative(self._snapshot.real(path), self._own)


def _calls(source: str, names: list[str]) -> dict[str, int]:
    """The first line that calls each helper, and each method of what a helper returned."""
    if not names:
        return {}
    helper = "|".join(map(re.escape, names))
    holders = re.findall(rf"([\w$]+) = (?:await |new )?(?:{helper})\(", source)
    call = re.compile(rf"\b(?:{'|'.join([helper, *map(re.escape, holders)])})(\.[\w$]+)\(|\b({helper})\(")
    first: dict[str, int] = {}
    for at, line in enumerate(source.split("\n")):
        for method, function in call.findall(line):
            first.setdefault(method or function, at)
    return first


def _around(source: str, starts: list[int]) -> str:
    wanted = {at for start in starts for at in range(start, start + _LINES_OF_A_USE)}
    stretches = groupby(enumerate(source.split("\n")), lambda numbered: numbered[0] in wanted)
    shown = ("\n".join(line for _, line in lines) for is_wanted, lines in stretches if is_wanted)
    return "\n...\n".join(map(dedent, shown))
