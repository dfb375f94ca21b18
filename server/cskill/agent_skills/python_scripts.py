"""Whether a Python script compiles, and whether the imports that it certainly makes resolve."""

import ast
import os
import re
import sys
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from cskill.agent_skills.scripts import undeclared
from cskill.base.text import did_you_mean
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault
from cskill.languages.python.environment import is_standard_module
from cskill.languages.python.modules import (
    PythonModule,
    files_on_the_way,
    find_module,
    has_compiled_module,
    read_module,
)
from cskill.languages.python.newer_syntax import NEWER_STATEMENT, NEWER_STRING
from cskill.languages.python.requirements import distribution_of, is_required

_NEWEST_KNOWN = 14
_NEVER_A_PACKAGE = re.compile(r"(\w+_)?(utils?|helpers?|common|shared|lib)|scripts|_[a-z]\w*")
_INLINE_METADATA = re.compile(r"(?m)^# /// script\r?\n((?:#(?: .*)?\r?\n)+?)# ///\r?$")


class PythonScript:
    def __init__(
        self, code: SkillCode, path: str, root: str, runner: str, is_mentioned: Callable[[str], bool]
    ) -> None:
        """`root` is the folder that Python puts first on the import path."""
        self._code = code
        self._snapshot = code.snapshot
        self._path = path
        self._root = root
        self._is_mentioned = is_mentioned
        self._modules = [self._read(path)]
        self._metadata = _inline_metadata(code.snapshot.text(path) or "")
        self._minors = _allowed_minors(runner, self._metadata)

    def faults(self) -> list[Fault]:
        found: list[Fault] = []
        for module in self._modules:
            found += self._compile_faults(module)
            for statement in (
                module.tree.body if module.tree and len(self._modules) < self._code.limits.modules else ()
            ):
                if isinstance(statement, ast.Import):
                    found += (
                        it for alias in statement.names for it in self._import(module, statement, alias.name)
                    )
                elif isinstance(statement, ast.ImportFrom):
                    found += self._import(module, statement, statement.module or "")
        about_imports = [fault for fault in found if fault.rule not in ("syntax-error", "limit-exceeded")]
        if about_imports and (
            self._is_mentioned("PYTHONPATH") or any(it.changes_imports for it in self._modules)
        ):
            return [fault for fault in found if fault not in about_imports]
        return found

    def _read(self, path: str) -> PythonModule:
        return read_module(self._snapshot, path, self._code.limits.file_size)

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

    def _import(
        self, module: PythonModule, statement: ast.Import | ast.ImportFrom, dotted: str
    ) -> Iterator[Fault]:
        snapshot, top, level = self._snapshot, dotted.partition(".")[0], getattr(statement, "level", 0)
        unresolved = Fault("unresolved-import", "", module.path, module.span(statement))
        if level and os.path.dirname(module.path) == self._root:
            yield unresolved._replace(
                message="A script that is run by its path has no package to import from."
            )
            return
        folder = os.path.normpath(os.path.join(module.path, *[os.pardir] * level)) if level else self._root
        start = find_module(snapshot, folder, top)
        # A folder with no `__init__.py` yields to an installed package of its name.
        if not level and (
            is_standard_module(top)
            or not (start and (start.endswith(".py") or find_module(snapshot, folder, dotted)))
        ):
            yield from self._not_local(unresolved, top, dotted, module)
            return
        self._modules += [
            it
            for path in files_on_the_way(snapshot, folder, dotted)
            if (it := self._read(path)) not in self._modules
        ]
        source = find_module(snapshot, folder, dotted)
        if source is None and not has_compiled_module(snapshot, folder, dotted):
            yield unresolved._replace(
                message=f"Python cannot import `{'.' * level}{dotted}`: there is no such module."
            )
        elif source and isinstance(statement, ast.ImportFrom):
            yield from self._missing_names(module, statement, source)

    def _missing_names(self, module: PythonModule, statement: ast.ImportFrom, source: str) -> Iterator[Fault]:
        package = source.removesuffix(os.sep + "__init__.py")
        other = self._read(source) if source.endswith(".py") else None
        for alias in statement.names:
            if submodule := find_module(self._snapshot, package, alias.name):
                self._modules += [
                    it
                    for it in [self._read(submodule)]
                    if submodule.endswith(".py") and it not in self._modules
                ]
            elif (
                other
                and alias.name != "*"
                and {alias.name, "*"}.isdisjoint(other.bindings)
                and not (alias.name.startswith("__") or other.defines_names_dynamically)
            ):
                message = (
                    f"`{statement.module}` has no `{alias.name}`.{did_you_mean(alias.name, other.bindings)}"
                )
                yield Fault("missing-export", message, module.path, module.span(alias))

    def _not_local(self, unresolved: Fault, top: str, dotted: str, module: PythonModule) -> Iterator[Fault]:
        snapshot, skill = self._snapshot, self._code.skill
        if (
            is_standard_module(top)
            or has_compiled_module(snapshot, self._root, top)
            or self._is_declared(top)
        ):
            return
        lead = f"Python cannot import `{dotted}`:"
        beside = [
            name[:-3]
            for name in snapshot.names(self._root)
            if name.endswith(".py") and name != os.path.basename(module.path)
        ]
        above = find_module(snapshot, skill.folder, dotted)
        if above and (above.endswith(".py") or top == os.path.basename(self._root)):
            reason = "it looks beside the script, not in the skill's folder"
            yield unresolved._replace(message=f"{lead} {reason}. Run it with `python -m`.")
        elif _NEVER_A_PACKAGE.fullmatch(top) or snapshot.is_dir(os.path.join(self._root, top)):
            yield unresolved._replace(
                message=f"{lead} there is no such module beside the script.{did_you_mean(top, beside)}"
            )
        elif (
            self._is_mentioned(top)
            or self._is_mentioned(distribution_of(top))
            or re.search(rf"(?i)(install|requires?|depend\w*)\b.{{0,200}}{top}", module.lines.text)
        ):
            return
        elif meant := get_close_matches(top, beside, 1, 0.88):
            yield unresolved._replace(message=f"{lead} there is no such module. Did you mean `{meant[0]}`?")
        else:
            yield undeclared(top, module.path, unresolved.span)

    def _is_declared(self, name: str) -> bool:
        inline = str(self._metadata.get("dependencies", "")).lower().replace("-", "_")
        is_inline = any(it.lower().replace("-", "_") in inline for it in (name, distribution_of(name)))
        return is_inline or is_required(self._snapshot, os.path.dirname(self._path), name)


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
