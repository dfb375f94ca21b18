"""Follows the imports that loading a Python entry certainly makes."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from importlib.util import find_spec

from cskill import paths
from cskill.lazy import lazy
from cskill.python.modules import (
    Module,
    assigned_attributes,
    bindings,
    defines_names_dynamically,
    files_on_the_way,
    find_module,
    has_compiled_module,
    module_files,
    read_module,
)
from cskill.python.requirements import is_required
from cskill.settings.project import Limits
from cskill.skill.loading import Fault
from cskill.text import FILE_START, did_you_mean
from cskill.workspace.snapshot import Snapshot

_CHANGES_IMPORTS = re.compile(
    r"sys\.(path|modules|meta_path)|\bsys\s+(import|as)\b|addsitedir|__path__|\bpip\b"
)


class Graph:
    def __init__(self, snapshot: Snapshot, package: str, start: str, limits: Limits) -> None:
        """`package` is the skill's `src` folder."""
        self._snapshot = snapshot
        self._package = package
        self._limits = limits
        self._pending: list[Module] = []
        self._missing_names: dict[Fault, str] = {}
        self.modules: dict[str, Module] = {}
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

    def module(self, path: str) -> Module:
        return read_module(self._snapshot, path, self._limits.file_size)

    def source_of(self, module: Module, statement: ast.ImportFrom) -> str | None:
        """The file or folder that a relative import reads from."""
        folder = self._base(module, statement)
        return find_module(self._snapshot, folder, statement.module or "") if folder else None

    def provides(self, path: str, name: str) -> bool | None:
        """Whether a module has a name; None if that cannot be told."""
        pending, visited = [path], {path}
        while pending:
            path = pending.pop()
            if not path.endswith(".py"):
                continue
            module = self.module(path)
            if module.tree is None or defines_names_dynamically(module.tree) or name.startswith("__"):
                return None
            bound = bindings(module.tree)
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

    @lazy
    def _changes_imports(self) -> bool:
        return any(_CHANGES_IMPORTS.search(module.lines.text) for module in self._possibly_loaded)

    @lazy
    def _supplied_names(self) -> set[str] | None:
        """None if any name may be."""
        names: set[str] = set()
        for module in self._possibly_loaded:
            if module.fault and module.fault.rule == "syntax-error":
                continue
            if module.tree is None or defines_names_dynamically(module.tree):
                return None
            names |= assigned_attributes(module.tree)
        return names

    @lazy
    def _possibly_loaded(self) -> list[Module]:
        """Also those that are imported under a condition, in a `try` or in a function."""
        modules, seen = list(self.modules.values()), set(self.modules)
        for module in modules:
            for node in ast.walk(module.tree) if module.tree and len(seen) < self._limits.modules else ():
                if isinstance(node, ast.ImportFrom) and (folder := self._base(module, node)):
                    names = (f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names)
                    found = {
                        path for dotted in names for path in files_on_the_way(self._snapshot, folder, dotted)
                    }
                    modules += map(self.module, sorted(found - seen))
                    seen |= found
        return modules

    def _base(self, module: Module, statement: ast.ImportFrom) -> str | None:
        folder = module.path
        for _ in range(statement.level):
            folder = os.path.dirname(folder)
        return folder if paths.is_within(folder, self._package) and statement.level else None

    def _add(self, path: str | None) -> None:
        if path and path.endswith(".py") and path not in self.modules:
            self.modules[path] = self.module(path)
            self._pending.append(self.modules[path])

    def _faults(self, module: Module) -> Iterator[Fault]:
        if module.fault:
            yield module.fault
        for statement in module.tree.body if module.tree else ():
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    yield from self._absolute(module, alias, alias.name)
            elif isinstance(statement, ast.ImportFrom):
                if statement.level:
                    yield from self._relative(module, statement)
                else:
                    yield from self._absolute(module, statement, statement.module or "")

    def _relative(self, module: Module, statement: ast.ImportFrom) -> Iterator[Fault]:
        dotted = statement.module or ""
        spelled = "." * statement.level + dotted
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
                tree = self.module(source).tree if source.endswith(".py") else None
                hint = did_you_mean(alias.name, list(bindings(tree))) if tree else ""
                message = f"`{spelled}` has no `{alias.name}`.{hint}"
                sought = module_files(package, alias.name)
                fault = Fault("missing-export", message, module.path, module.span(alias), sought=sought)
                self._missing_names[fault] = alias.name
                yield fault

    def _absolute(self, module: Module, node: ast.alias | ast.stmt, dotted: str) -> Iterator[Fault]:
        name = dotted.partition(".")[0]
        if name in sys.stdlib_module_names or self._is_installed(name):
            return
        if is_required(self._snapshot, self._package, name):
            rule = "uninstalled-dependency"
            message = (
                f"`{name}` is required, but not installed in the Python environment that cskill runs in."
            )
        else:
            rule = "unresolved-import"
            message = (
                f"Python cannot import `{name}`: it is not installed in the environment that cskill runs in."
            )
            if find_module(self._snapshot, os.path.dirname(module.path), name):
                message = (
                    f"Python cannot import `{name}`: `src/` is a package, so write `from .{name} import …`."
                )
        yield Fault(rule, message, module.path, module.span(node))

    def _is_installed(self, name: str) -> bool:
        for folder in filter(os.path.isabs, sys.path):
            for suffix in ("", *all_suffixes()):
                self._snapshot.kind(paths.join(folder, name + suffix))  # Installing it makes this stale.
        try:
            return find_spec(name) is not None  # Finding a top-level name imports nothing.
        except (ImportError, ValueError):
            return True
