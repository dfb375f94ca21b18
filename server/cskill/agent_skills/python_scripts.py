"""Whether a Python script compiles, and whether its names and the imports that it certainly makes resolve."""

import ast
import os
import re
import sys
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from cskill.agent_skills.python_imports import ScriptImports
from cskill.agent_skills.python_names import undefined_names
from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault
from cskill.languages.python.modules import (
    PythonModule,
    find_module,
    read_module,
)
from cskill.languages.python.newer_syntax import NEWER_STATEMENT, NEWER_STRING

_NEWEST_KNOWN = 14
_FIRST_WITH_LAZY_ANNOTATIONS = 14
_INLINE_METADATA = lazy_pattern(r"(?m)^# /// script\r?\n((?:#(?: .*)?\r?\n)+?)# ///\r?$")


class PythonScript:
    def __init__(
        self,
        code: SkillCode,
        path: str,
        root: str,
        runner: str,
        is_mentioned: Callable[[str], bool],
        *,
        is_run: bool = True,
    ) -> None:
        """Python puts `root` first on the import path. Without `is_run`, the file is only imported."""
        self._code = code
        self._snapshot = code.snapshot
        self._path = path
        self._root = root
        self._is_mentioned = is_mentioned
        self._metadata = _inline_metadata(code.snapshot.text(path) or "")
        self._minors = _allowed_minors(runner, self._metadata)
        self._is_run = is_run

    def faults(self) -> list[Fault]:
        declared = str(self._metadata.get("dependencies", ""))
        imports = ScriptImports(self._code, self._path, self._root, declared, self._is_mentioned)
        found = [fault for module in imports.modules for fault in self._compile_faults(module)]
        return [*found, *imports.faults, *self._name_faults(imports.modules)]

    def _name_faults(self, modules: list[PythonModule]) -> Iterator[Fault]:
        for module in modules if self._minors else ():
            is_run = self._is_run and module.path == self._path
            are_lazy = self._minors[0] >= _FIRST_WITH_LAZY_ANNOTATIONS
            for fault in self._undefined_names(module.path, is_run, are_lazy):
                # Importing a module gives its name to its package, and any module may add to `builtins`.
                package = module.path.removesuffix(os.sep + "__init__.py")
                if not find_module(self._snapshot, package, fault.subject) and not any(
                    "builtins" in it.bindings for it in modules
                ):
                    yield fault

    def _undefined_names(self, path: str, is_run: bool, are_lazy: bool) -> list[Fault]:
        limit = self._code.limits.file_size
        return self._snapshot.memo(
            ("undefined in a script", path, is_run, are_lazy, limit),
            lambda: list(
                undefined_names(
                    read_module(self._snapshot, path, limit), is_run=is_run, has_lazy_annotations=are_lazy
                )
            ),
        )

    def _compile_faults(self, module: PythonModule) -> Iterator[Fault]:
        fault, newest, ours = module.fault, max(self._minors, default=None), sys.version_info.minor
        if newest is None:
            return
        if fault and fault.rule == "syntax-error" and newest > ours:
            # An f-string can span lines, so its start may lie above the line that is blamed.
            lines = self._snapshot.lines(module.path)
            blamed = lines.line(fault.span.line)
            is_newer = (
                "f-string" in module.complaint
                or NEWER_STRING.search(blamed)
                or NEWER_STATEMENT.search(blamed)
            )
            yield from (
                [] if (is_newer and ours < _NEWEST_KNOWN) or min(self._minors) > _NEWEST_KNOWN else [fault]
            )
        elif fault:
            yield fault
        elif newest < ours:
            try:
                with warnings.catch_warnings(action="ignore"):
                    ast.parse(module.lines.text, feature_version=(3, max(newest, 7)))
            except SyntaxError as error:
                message = f"Python 3.{newest}, which is asked for, cannot compile this file: {error.msg}."
                yield Fault(
                    "syntax-error", message, module.path, module.lines.line_span((error.lineno or 1) - 1)
                )


def _inline_metadata(source: str) -> dict[str, object]:
    """The block of PEP 723."""
    if block := _INLINE_METADATA.search(source):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return tomllib.loads(re.sub(r"(?m)^# ?", "", block[1]))
    return {}


def _allowed_minors(runner: str, metadata: dict[str, object]) -> list[int]:
    """The versions of Python 3 that the command or the script asks for."""
    if runner.startswith("python2"):
        return []
    if pinned := re.fullmatch(r"python3\.(\d{1,2})", runner):
        return [int(pinned[1])]
    try:
        asked = SpecifierSet(str(metadata.get("requires-python", "")))
    except InvalidSpecifier:
        asked = SpecifierSet()
    return (
        [minor for minor in range(40) if any(asked.contains(f"3.{minor}.{patch}") for patch in (0, 99))]
        if asked
        else list(range(40))
    )
