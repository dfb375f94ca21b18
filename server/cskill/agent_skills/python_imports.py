"""The bundled modules that a Python script loads, and its imports that fail where the skill is installed."""

import ast
import os
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from cskill.agent_skills.collection import collection_of
from cskill.agent_skills.scripts import is_installed, left_behind, undeclared
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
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
from cskill.languages.python.requirements import distribution_of, is_required

_MOST_ROUNDS = 4
_LOOKS_FOR_A_FILE = lazy_pattern(r"exists|is_?dir|is_?file")
_GIVES_UP = lazy_pattern(r"raise|(sys\.)?exit\([^0)]")
_NEVER_A_PACKAGE = lazy_pattern(r"(\w+_)?(utils?|helpers?|common|shared|lib)|scripts|_[a-z]\w*")


class ScriptImports:
    def __init__(
        self, code: SkillCode, path: str, root: str, declared: str, is_mentioned: Callable[[str], bool]
    ) -> None:
        """`declared` lists the dependencies in the script's own metadata."""
        self._code = code
        self._snapshot = code.snapshot
        self._path = path
        self._root = root
        self._declared = declared.lower().replace("-", "_")
        self._is_mentioned = is_mentioned
        self._folders = [root]
        """Where it looks for modules, as far as that can be followed."""
        self._without_a_package: set[str] = set()
        """The files that are run by their path, or imported by their name alone."""
        self.modules: list[PythonModule] = []
        # A module that is met late may add a folder in which earlier imports are found.
        for _ in range(_MOST_ROUNDS):
            known = len(self._folders)
            self.faults = list(self._import_faults())
            if len(self._folders) == known:
                break
        if self.faults and (is_mentioned("PYTHONPATH") or not self._knows_the_import_path()):
            self.faults = []

    def _read(self, path: str) -> PythonModule:
        return read_module(self._snapshot, path, self._code.limits.file_size)

    def _import_faults(self) -> Iterator[Fault]:
        self.modules, told = [], set()
        self._without_a_package = {self._path} if os.path.dirname(self._path) == self._root else set()
        self._load(self._path)
        for module in self.modules:
            if module.tree is None or len(self.modules) >= self._code.limits.modules:
                continue
            for statement in _needed_imports(module.tree.body):
                names = (
                    [statement.module or ""]
                    if isinstance(statement, ast.ImportFrom)
                    else [it.name for it in statement.names]
                )
                for name in names:
                    # One mend serves all the imports from a package that is not found.
                    cause = module.path if getattr(statement, "level", 0) else name.partition(".")[0]
                    for fault in self._import(module, statement, name):
                        yield from () if cause in told else [fault]
                        told.update([cause] if fault.rule == "unresolved-import" else [])

    def _load(self, path: str) -> None:
        if path.endswith(".py") or path == self._path:
            module = self._read(path)
            if module not in self.modules:
                self.modules.append(module)
                self._folders += (it for it in added_folders(module).folders if it not in self._folders)

    def _knows_the_import_path(self) -> bool:
        """Python starts it at the real folder of a script that is a link."""
        return self._snapshot.real(self._path) == self._path and all(
            added_folders(it).changes.issuperset(it.import_changes) for it in self.modules
        )

    def _import(
        self, module: PythonModule, statement: ast.Import | ast.ImportFrom, dotted: str
    ) -> Iterator[Fault]:
        snapshot, top, level = self._snapshot, dotted.partition(".")[0], getattr(statement, "level", 0)
        unresolved = Fault("unresolved-import", "", module.path, module.span(statement))
        if level and module.path in self._without_a_package:
            if statement.col_offset == 0 and "__package__" not in module.names:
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
        # Further in, a package may well be optional, but the user cannot install one of the repository's.
        elif not homes and (statement.col_offset == 0 or self._in_the_repository(top)):
            yield from self._not_local(unresolved, top, dotted, module)
        for path in (path for it in installed for path in files_on_the_way(snapshot, it, dotted)):
            self._load(path)
        # Which of several is taken depends on the order in which their folders were added.
        if len(homes) != 1 or not installed:
            return
        [folder] = homes
        self._without_a_package.update([] if level else [paths.join(folder, f"{top}.py")])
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
        if not (self._is_declared(top) or any(map(self._is_mentioned, ways)) or self._awaits_a_folder()):
            yield left_behind(self._code, top, unresolved.path, unresolved.span)

    def _awaits_a_folder(self) -> bool:
        """Whether it adds one of its own that a step of building or setting up is yet to make."""
        return any(is_installed(self._code, it) and not self._snapshot.is_dir(it) for it in self._folders)

    def _is_a_package(self, folder: str) -> bool:
        """Whether pip or uv can install what it holds."""
        is_built = "[build-system]" in (self._snapshot.text(paths.join(folder, "pyproject.toml")) or "")
        return is_built or self._snapshot.is_file(paths.join(folder, "setup.py"))

    def _in_the_repository(self, top: str) -> bool:
        """Whether a folder above the skill has it, and not as a package that may be published."""
        snapshot, root = self._snapshot, collection_of(self._snapshot, self._code.skill.folder)
        return any(
            (find_module(snapshot, folder, top) or "").endswith(".py")
            and not is_installed(self._code, paths.join(folder, top))
            and not self._is_a_package(folder)
            for folder in paths.ancestors(self._code.skill.folder)
            if paths.is_within(folder, root)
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
        # A folder that it adds outside the skill may be the user's own.
        if self._awaits_a_folder() or not all(is_installed(self._code, it) for it in self._folders[1:]):
            return
        lead = f"Python cannot import `{dotted}`:"
        beside = [
            name[:-3]
            for name in snapshot.names(self._root)
            if name.endswith(".py") and name != os.path.basename(module.path)
        ]
        above = find_module(snapshot, skill.folder, dotted)
        # `sqlite_utils` is on PyPI, and a folder of data may be named like the package that reads it.
        is_named = self._is_mentioned(top) and not self._is_mentioned(f"{top}.py")
        is_own = _NEVER_A_PACKAGE.fullmatch(top) and not (is_named and "_" in top[1:])
        is_own = is_own or any(it.endswith(".py") for it in snapshot.names(os.path.join(self._root, top)))
        if (above or is_own) and self._is_a_package(skill.folder):
            return
        if above and (above.endswith(".py") or top == os.path.basename(self._root)):
            reason = "it looks beside the script, not in the skill's folder"
            yield unresolved._replace(message=f"{lead} {reason}. Run it with `python -m`.")
        elif (is_own or not is_named) and self._in_the_repository(top):
            yield from self._outside(unresolved, top)
        elif is_own:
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
        is_inline = any(
            it.lower().replace("-", "_") in self._declared for it in (name, distribution_of(name))
        )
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
            case ast.If(test=test, body=[*_, ast.Return()]) if _LOOKS_FOR_A_FILE.search(ast.unparse(test)):
                return
            case ast.Try(handlers=handlers) if all(
                _GIVES_UP.match(ast.unparse(it.body[-1])) for it in handlers
            ):
                yield from _needed_imports(statement.body)
