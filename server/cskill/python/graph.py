"""Follows the imports that loading a Python entry certainly makes."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from importlib.util import find_spec

from cskill import paths
from cskill.python.modules import (
    Module,
    bindings,
    defines_names_dynamically,
    find_module,
    has_compiled_module,
    read_module,
)
from cskill.settings.project import Limits
from cskill.skill.loading import Fault
from cskill.text import FILE_START, did_you_mean
from cskill.workspace.snapshot import Snapshot

_REQUIREMENTS = ("requirements.txt", "pyproject.toml")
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
        if any(_CHANGES_IMPORTS.search(module.lines.text) for module in self.modules.values()):
            self.faults = [fault for fault in self.faults if fault.rule != "unresolved-import"]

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
        if folder is None or source is None:
            if folder is None or not has_compiled_module(self._snapshot, folder, dotted):
                reason = "there is no such module" if folder else "`src/` is the top-level package"
                message = f"Python cannot import `{spelled}`: {reason}."
                yield Fault("unresolved-import", message, module.path, module.span(statement))
            return
        steps = dotted.split(".")
        for count in range(1, len(steps) + 1):
            self._add(find_module(self._snapshot, folder, ".".join(steps[:count])))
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
                yield Fault("missing-export", message, module.path, module.span(alias))

    def _absolute(self, module: Module, node: ast.alias | ast.stmt, dotted: str) -> Iterator[Fault]:
        name = dotted.partition(".")[0]
        if name in sys.stdlib_module_names or self._is_installed(name):
            return
        if self._is_required(name):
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

    def _is_required(self, name: str) -> bool:
        mention = re.compile(
            rf"""(?im)(?:^|["'])\s*(?:py(?:thon-)?)?{re.escape(name).replace("_", "[-_]")}(?![a-z])"""
        )
        files = (
            paths.join(folder, file) for folder in paths.ancestors(self._package) for file in _REQUIREMENTS
        )
        return any(mention.search(self._snapshot.text(file) or "") for file in files)
