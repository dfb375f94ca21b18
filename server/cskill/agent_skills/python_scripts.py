"""Whether a Python script compiles, and whether its names and the imports that it certainly makes resolve."""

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

from cskill.agent_skills.python_names import undefined_names
from cskill.agent_skills.scripts import is_installed, left_behind, undeclared
from cskill.base import paths
from cskill.base.text import did_you_mean
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault
from cskill.languages.python.environment import is_standard_module
from cskill.languages.python.import_path import added_folders
from cskill.languages.python.modules import (
    PythonModule,
    files_on_the_way,
    find_module,
    has_compiled_module,
    read_module,
)
from cskill.languages.python.newer_syntax import NEWER_STATEMENT, NEWER_STRING
from cskill.languages.python.requirements import distribution_of, is_required
from cskill.skills.ignores import repository_root

_NEWEST_KNOWN = 14
_FIRST_WITH_LAZY_ANNOTATIONS = 14
_MOST_ROUNDS = 4
_GIVES_UP = re.compile(r"raise|(sys\.)?exit\([^0)]")
_NEVER_A_PACKAGE = re.compile(r"(\w+_)?(utils?|helpers?|common|shared|lib)|scripts|_[a-z]\w*")
_INLINE_METADATA = re.compile(r"(?m)^# /// script\r?\n((?:#(?: .*)?\r?\n)+?)# ///\r?$")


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
        self._modules: list[PythonModule] = []
        self._folders = [root]
        """Where it looks for modules, as far as that can be followed."""
        self._left_behind: set[str] = set()
        self._metadata = _inline_metadata(code.snapshot.text(path) or "")
        self._minors = _allowed_minors(runner, self._metadata)
        self._is_run = is_run

    def faults(self) -> list[Fault]:
        # A module that is met late may add a folder in which earlier imports are found.
        for _ in range(_MOST_ROUNDS):
            known = len(self._folders)
            of_imports = list(self._import_faults())
            if len(self._folders) == known:
                break
        if of_imports and (self._is_mentioned("PYTHONPATH") or not self._knows_the_import_path()):
            of_imports = []
        found = [fault for module in self._modules for fault in self._compile_faults(module)]
        return [*found, *of_imports, *self._name_faults()]

    def _import_faults(self) -> Iterator[Fault]:
        self._modules, self._left_behind = [], set()
        self._load(self._path)
        for module in self._modules:
            if module.tree is None or len(self._modules) >= self._code.limits.modules:
                continue
            for statement in _needed_imports(module.tree.body):
                names = (
                    [statement.module or ""]
                    if isinstance(statement, ast.ImportFrom)
                    else [it.name for it in statement.names]
                )
                for name in names:
                    yield from self._import(module, statement, name)

    def _load(self, path: str) -> None:
        if path.endswith(".py") or path == self._path:
            module = self._read(path)
            if module not in self._modules:
                self._modules.append(module)
                self._folders += (it for it in added_folders(module).folders if it not in self._folders)

    def _knows_the_import_path(self) -> bool:
        """Python starts it at the real folder of a script that is a link."""
        return not self._snapshot.is_link(self._path) and all(
            added_folders(it).changes.issuperset(it.import_changes) for it in self._modules
        )

    def _name_faults(self) -> Iterator[Fault]:
        for module in self._modules if self._minors else ():
            is_run, are_lazy = (
                self._is_run and module.path == self._path,
                self._minors[0] >= _FIRST_WITH_LAZY_ANNOTATIONS,
            )
            for fault in self._undefined_names(module.path, is_run, are_lazy):
                # Importing a module gives its name to its package, and any module may add to `builtins`.
                package = module.path.removesuffix(os.sep + "__init__.py")
                if not find_module(self._snapshot, package, fault.subject) and not any(
                    "builtins" in it.bindings for it in self._modules
                ):
                    yield fault

    def _undefined_names(self, path: str, is_run: bool, are_lazy: bool) -> list[Fault]:
        return self._snapshot.memo(
            ("undefined in a script", path, is_run, are_lazy, self._code.limits.file_size),
            lambda: list(undefined_names(self._read(path), is_run=is_run, has_lazy_annotations=are_lazy)),
        )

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
            if statement.col_offset:
                return
            yield unresolved._replace(
                message="A script that is run by its path has no package to import from."
            )
            return
        if level:
            homes = [os.path.normpath(os.path.join(module.path, *[os.pardir] * level))]
        elif is_standard_module(top):
            return
        else:
            homes = [it for it in self._folders if self._holds(it, statement, dotted)]
        installed = [it for it in homes if is_installed(self._code, paths.join(it, top))]
        if homes and not installed:
            yield from self._outside(unresolved, top)
        elif not homes and statement.col_offset == 0:  # Further in, it may well be optional.
            yield from self._not_local(unresolved, top, dotted, module)
        # Which of several is taken depends on the order in which their folders were added.
        if len(homes) != 1 or not installed:
            return
        [folder] = homes
        for path in files_on_the_way(snapshot, folder, dotted):
            self._load(path)
        source = find_module(snapshot, folder, dotted)
        if source is None and not has_compiled_module(snapshot, folder, dotted):
            yield unresolved._replace(
                message=f"Python cannot import `{'.' * level}{dotted}`: there is no such module."
            )
        elif source and isinstance(statement, ast.ImportFrom):
            yield from self._missing_names(module, statement, source)

    def _holds(self, folder: str, statement: ast.Import | ast.ImportFrom, dotted: str) -> bool:
        """A folder with no `__init__.py` yields to an installed package, so only its modules count."""
        names = [f"{dotted}.{it.name}" for it in statement.names if isinstance(statement, ast.ImportFrom)]
        found = (find_module(self._snapshot, folder, it) for it in (dotted.partition(".")[0], dotted, *names))
        return any(it and it.endswith(".py") for it in found) or (
            folder == self._root and find_module(self._snapshot, folder, dotted) is not None
        )

    def _outside(self, unresolved: Fault, top: str) -> Iterator[Fault]:
        """The user may be told to install the author's package."""
        ways = (f"install {top}", "install -e", "install .", f"--with {top}")
        if (
            top not in self._left_behind
            and not self._is_declared(top)
            and not any(map(self._is_mentioned, ways))
        ):
            self._left_behind.add(top)
            yield left_behind(self._code, top, unresolved.path, unresolved.span)

    def _in_the_repository(self, top: str) -> bool:
        """Whether a folder above the skill has it, and not as a package that may be published."""
        snapshot, root = self._snapshot, repository_root(self._snapshot, self._code.skill.folder)
        return any(
            (find_module(snapshot, folder, top) or "").endswith(".py")
            and not is_installed(self._code, paths.join(folder, top))
            and not any(snapshot.is_file(paths.join(folder, it)) for it in ("pyproject.toml", "setup.py"))
            for folder in paths.ancestors(self._code.skill.folder)
            if root and paths.is_within(folder, root)
        )

    def _missing_names(self, module: PythonModule, statement: ast.ImportFrom, source: str) -> Iterator[Fault]:
        package = source.removesuffix(os.sep + "__init__.py")
        other = self._read(source) if source.endswith(".py") else None
        for alias in statement.names:
            if submodule := find_module(self._snapshot, package, alias.name):
                self._load(submodule)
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
        if any(has_compiled_module(snapshot, it, top) for it in self._folders) or self._is_declared(top):
            return
        # A folder that it adds may be the user's own, or be filled by a step that sets the skill up.
        if not all(is_installed(self._code, it) and snapshot.is_dir(it) for it in self._folders[1:]):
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
        elif self._in_the_repository(top) and (
            _NEVER_A_PACKAGE.fullmatch(top) or not self._is_mentioned(top)
        ):
            yield from self._outside(unresolved, top)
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


def _needed_imports(body: list[ast.stmt]) -> Iterator[ast.Import | ast.ImportFrom]:
    """Also those in functions, but none that depends on a condition or that the script can do without."""
    for statement in body:
        match statement:
            case ast.Import() | ast.ImportFrom():
                yield statement
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield from _needed_imports(statement.body)
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
                yield from _needed_imports(statement.body)
            case ast.Try(handlers=handlers) if all(
                _GIVES_UP.match(ast.unparse(it.body[-1])) for it in handlers
            ):
                yield from _needed_imports(statement.body)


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
