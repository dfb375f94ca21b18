"""Follows the imports that loading a Python entry certainly makes."""

import ast
import os
from collections.abc import Iterator
from functools import cached_property

from cskill.base import paths
from cskill.base.text import FILE_START, did_you_mean, utf16_codec
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault
from cskill.languages.python.environment import environment_for
from cskill.languages.python.modules import (
    PythonModule,
    assigned_attributes,
    files_on_the_way,
    find_module,
    has_compiled_module,
    module_files,
    read_module,
)
from cskill.languages.python.requirements import is_required

_MAX_SUGGESTIONS = 20
"""Each compares one name with all of a module's, which for many missing names would be quadratic."""


class PythonGraph:
    def __init__(self, code: SkillCode, start: str) -> None:
        snapshot, package, limits = code.snapshot, code.skill.path("src"), code.limits
        self._snapshot = snapshot
        self._package = package
        self._limits = limits
        self.environment = environment_for(snapshot, code.skill, code.user)
        self._pending: list[PythonModule] = []
        self._missing_names: dict[Fault, str] = {}
        self.modules: dict[str, PythonModule] = {}
        self.faults: list[Fault] = []
        self._add(start)
        self._add(find_module(snapshot, package, ""))
        while self._pending:
            if len(self.modules) > limits.modules:
                message = f"Its imports were not checked: there are more than {limits.modules:,}."
                self.faults = [Fault("limit-exceeded", message, start, FILE_START)]
                return
            self.faults += self._faults(self._pending.pop())
        self.faults = [fault for fault in self.faults if not self._may_be_averted(fault)]

    def module(self, path: str) -> PythonModule:
        return read_module(self._snapshot, path, self._limits.file_size)

    def source_of(self, module: PythonModule, statement: ast.ImportFrom) -> str | None:
        """The file or folder that a relative import reads from."""
        folder = self._base(module, statement)
        return find_module(self._snapshot, folder, _dotted(statement)) if folder else None

    def submodule(self, module: PythonModule, statement: ast.ImportFrom, name: str) -> str | None:
        """The file of a name that is imported from a package, if that name is a module."""
        source = self.source_of(module, statement)
        package = (source or "").removesuffix(os.sep + "__init__.py")
        if source is None or package.endswith(".py"):
            return None
        bound = self.module(source).bindings.get(name, ()) if source != package else ()
        return (
            None if any(it is not statement for it in bound) else find_module(self._snapshot, package, name)
        )

    @cached_property
    def has_imports_out_of_order(self) -> bool:
        """Whether a module of the skill may be imported other than by `from … import` at a top level."""
        return any(
            (
                isinstance(node, ast.ImportFrom)
                and self._base(module, node)
                and not isinstance(parent, ast.Module)
            )
            or (isinstance(node, ast.alias) and node.name.partition(".")[0] in ("src", "importlib"))
            for module in self.modules.values()
            for node, parent in module.parents.items()
        ) or any(path.endswith("__init__.py") and it.bindings for path, it in self.modules.items())

    def provides(self, path: str, name: str) -> bool | None:
        """Whether a module has a name; None if that cannot be told."""
        pending, visited = [path], {path}
        while pending:
            path = pending.pop()
            if not path.endswith(".py"):
                continue
            module = self.module(path)
            if module.defines_names_dynamically or name.startswith("__"):
                return None
            bound = module.bindings
            if name in bound:
                return True
            for star in bound.get("*", ()):
                source = self.source_of(module, star) if isinstance(star, ast.ImportFrom) else None
                if source is None:
                    return None
                if source not in visited:
                    visited.add(source)
                    pending.append(source)
        return False

    def may_be_supplied(self, name: str) -> bool:
        """Whether some module may set this name on another."""
        return self._supplied_names is None or name in self._supplied_names

    def _may_be_averted(self, fault: Fault) -> bool:
        if fault.rule not in ("unresolved-import", "missing-export"):
            return False
        if self._changes_imports:
            return True
        return fault in self._missing_names and self.may_be_supplied(self._missing_names[fault])

    @cached_property
    def _changes_imports(self) -> bool:
        return any(module.changes_imports or self._is_too_new(module) for module in self._possibly_loaded)

    @cached_property
    def _supplied_names(self) -> set[str] | None:
        """None if any name may be."""
        names: set[str] = set()
        for module in self._possibly_loaded:
            if module.fault and module.fault.rule == "syntax-error" and not self._is_too_new(module):
                continue
            if module.tree is None or module.defines_names_dynamically:
                return None
            names |= assigned_attributes(module.tree)
        return names

    @cached_property
    def _possibly_loaded(self) -> list[PythonModule]:
        """Also those that are imported under a condition, in a `try` or in a function."""
        modules, seen = list(self.modules.values()), set(self.modules)
        for module in modules:
            for node in ast.walk(module.tree) if module.tree and len(seen) < self._limits.modules else ():
                if isinstance(node, ast.ImportFrom) and (folder := self._base(module, node)):
                    names = (f"{_dotted(node)}.{alias.name}".lstrip(".") for alias in node.names)
                    found = {
                        path for dotted in names for path in files_on_the_way(self._snapshot, folder, dotted)
                    }
                    modules += map(self.module, sorted(found - seen))
                    seen |= found
        return modules

    def _is_too_new(self, module: PythonModule) -> bool:
        """Whether a syntax error may only be syntax that the Python which runs cskill does not know yet."""
        if module.fault is None or module.fault.rule != "syntax-error" or not self.environment.may_be_newer:
            return False
        data = self._snapshot.read(module.path)
        return isinstance(data, bytes) and not utf16_codec(data)

    def _is_own_package(self, dotted: str) -> bool:
        """A skill can import itself as `src`, unless the environment has a package of that name."""
        return (
            dotted.partition(".")[0] == "src" and self.environment.provides(self._snapshot, "src") is not True
        )

    def _base(self, module: PythonModule, statement: ast.ImportFrom) -> str | None:
        if not statement.level and self._is_own_package(statement.module or ""):
            return self._package
        folder = module.path
        for _ in range(statement.level):
            folder = os.path.dirname(folder)
        return folder if paths.is_within(folder, self._package) and statement.level else None

    def _add(self, path: str | None) -> None:
        if path and path.endswith(".py") and path not in self.modules:
            self.modules[path] = self.module(path)
            self._pending.append(self.modules[path])

    def _faults(self, module: PythonModule) -> Iterator[Fault]:
        if module.fault and not self._is_too_new(module):
            yield module.fault
        for statement in module.tree.body if module.tree else ():
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    yield from self._absolute(module, alias, alias.name)
            elif isinstance(statement, ast.ImportFrom):
                if statement.level or self._is_own_package(statement.module or ""):
                    yield from self._relative(module, statement)
                else:
                    yield from self._absolute(module, statement, statement.module or "")

    def _relative(self, module: PythonModule, statement: ast.ImportFrom) -> Iterator[Fault]:
        dotted, spelled = _dotted(statement), "." * statement.level + (statement.module or "")
        folder, source = self._base(module, statement), self.source_of(module, statement)
        for path in files_on_the_way(self._snapshot, folder, dotted) if folder else ():
            self._add(path)
        if folder is None or source is None:
            if folder is None or not has_compiled_module(self._snapshot, folder, dotted):
                reason = "there is no such module" if folder else "`src/` is the top-level package"
                message = f"Python cannot import `{spelled}`: {reason}."
                sought = module_files(folder, dotted) if folder else ()
                yield Fault("unresolved-import", message, module.path, module.span(statement), sought=sought)
            return
        package = source.removesuffix(os.sep + "__init__.py")
        for alias in statement.names:
            provided = alias.name == "*" or self.provides(source, alias.name)
            submodule = find_module(self._snapshot, package, alias.name) if not provided else None
            self._add(submodule)
            if provided is False and not (
                submodule or has_compiled_module(self._snapshot, package, alias.name)
            ):
                can_suggest = source.endswith(".py") and len(self._missing_names) < _MAX_SUGGESTIONS
                hint = did_you_mean(alias.name, self.module(source).bindings) if can_suggest else ""
                message = f"`{spelled}` has no `{alias.name}`.{hint}"
                sought = module_files(package, alias.name)
                fault = Fault(
                    "missing-export",
                    message,
                    module.path,
                    module.span(alias),
                    sought=sought,
                    imported=source,
                    subject=alias.name,
                )
                self._missing_names[fault] = alias.name
                yield fault

    def _absolute(self, module: PythonModule, node: ast.alias | ast.stmt, dotted: str) -> Iterator[Fault]:
        name = dotted.partition(".")[0]
        if self._is_own_package(dotted):
            for path in files_on_the_way(self._snapshot, self._package, dotted.partition(".")[2]):
                self._add(path)
            return
        if self.environment.provides(self._snapshot, name) is not False:
            return
        rule, where = "unresolved-import", f"the Python environment {self.environment.prefix}"
        if is_required(self._snapshot, self._package, name):
            rule, message = "uninstalled-dependency", f"`{name}` is required, but not installed in {where}."
        elif find_module(self._snapshot, os.path.dirname(module.path), name):
            message = f"Python cannot import `{name}`: `src/` is a package, so write `from .{name} import …`."
        else:
            message = f"Python cannot import `{name}`: it is not installed in {where}."
        yield Fault(rule, message, module.path, module.span(node))


def _dotted(statement: ast.ImportFrom) -> str:
    """The module, from the folder at which the import starts."""
    return statement.module or "" if statement.level else (statement.module or "").partition(".")[2]
