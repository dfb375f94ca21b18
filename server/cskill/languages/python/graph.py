"""Follows the imports that loading a Python entry certainly makes, in the order in which Python does."""

import ast
import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import FILE_START, did_you_mean, utf16_codec
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault
from cskill.languages.python.environment import environment_for, is_standard_module
from cskill.languages.python.modules import (
    PythonModule,
    files_on_the_way,
    find_module,
    has_compiled_module,
    line_of,
    module_files,
    read_module,
)
from cskill.languages.python.newer_syntax import NEWER_STATEMENT, NEWER_STRING
from cskill.languages.python.requirements import is_required
from cskill.skills.host import host_of

_MAX_SUGGESTIONS = 20
"""Each compares one name with all of a module's, which for many missing names would be quadratic."""
_NEWER_COMPLAINT = lazy_pattern(r"(?i)f-string|unpacking")


class Suspect(NamedTuple):
    """A fault of a line that loading certainly runs, with nothing around it that could catch it."""

    fault: Fault
    moment: int
    """How many of the graph's `steps` must be inert for it to be an error; -1 if none can avert it."""
    node: ast.AST | None = None


class PythonGraph:
    def __init__(self, code: SkillCode, start: str) -> None:
        self._snapshot = snapshot = code.snapshot
        self._package = code.skill.path("src")
        self._limits = code.limits
        self.environment = environment_for(snapshot, code.skill, code.user)
        self.modules = {start: self.module(start)}
        self.steps: dict[ast.stmt, PythonModule] = {}
        """The statements at the top levels, in the order in which they begin."""
        self.doubts: dict[int, str] = {}
        """By moment: why more may have run than `steps` shows."""
        self.suspects: list[Suspect] = []
        self._reached: dict[str, ast.stmt | None] = {}
        """The statement that each module has come to; None once it has finished."""
        self._may_not_run: set[str] = set()
        setup = [self.module(it) for it in host_of(snapshot, code.skill.folder).setup if it.endswith(".py")]
        if setup or self.environment.runs_code_first(snapshot):
            self._doubt(f"{'the set-up module' if setup else 'its Python environment'} runs code first")
        running = [iter([find_module(snapshot, self._package, "") or "", start])]
        while running:
            if len(self.modules) > code.limits.modules:
                message = f"Its imports were not checked: there are more than {code.limits.modules:,}."
                self.suspects = [Suspect(Fault("limit-exceeded", message, start, FILE_START), -1)]
                self._doubt("not all of its modules were read")
                break
            if (path := next(running[-1], None)) is None:
                running.pop()
            elif path.endswith(".py") and path not in self._reached:
                running.append(self._run(self.modules.setdefault(path, self.module(path))))
        self._all = [*self.modules.values(), *setup]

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
        is_other = any(it is not statement for it in bound) if bound else self.provides(source, name)
        return None if is_other else find_module(self._snapshot, package, name)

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

    def seems_supplied(self, fault: Fault) -> bool:
        """Whether the skill looks as if it makes what is missing. That is not even worth a warning."""
        is_about_a_module = fault.sought or fault.rule == "unresolved-import"
        if is_about_a_module and any(module.import_changes for module in self._all):
            return True
        return fault.subject in self._assigned_attributes

    @cached_property
    def _assigned_attributes(self) -> set[str]:
        return set().union(*(module.assigned_attributes for module in self._all))

    def _doubt(self, reason: str) -> None:
        self.doubts.setdefault(len(self.steps), reason)

    def _suspect(self, fault: Fault) -> None:
        self.suspects.append(Suspect(fault, len(self.steps)))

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

    def _run(self, module: PythonModule) -> Iterator[str]:
        """Pauses at each file that the module imports."""
        earlier = len(self._reached)
        self._reached[module.path] = None

        def fails_if_it_runs(fault: Fault) -> None:
            """Only another module in this one's place, or a new codec, could avert it."""
            others = (self.modules[path] for path in list(self._reached)[:earlier])
            may_be_replaced = any(it.import_changes for it in others) or "encoding" in module.complaint
            may_be_replaced |= any(
                path == module.path or self._reached.get(path) for path in self._may_not_run
            )
            self.suspects.append(Suspect(fault, len(self.steps) if may_be_replaced else -1))

        fault = module.fault and self._as_its_python_sees(module, module.fault)
        if fault:
            fails_if_it_runs(fault)
        if module.fault and (
            not fault or fault.severity or fault.is_unproved or fault.rule == "limit-exceeded"
        ):
            self._doubt(f"`{os.path.basename(module.path)}` could not be read")
        for statement in module.tree.body if module.tree else ():
            self.steps[statement] = module
            self._reached[module.path] = statement
            if isinstance(statement, ast.Raise):
                message = "Loading reaches this `raise`, and nothing catches it."
                fails_if_it_runs(
                    Fault("throws-on-load", message, module.path, module.name_span(statement, "raise"))
                )
            elif isinstance(statement, ast.Import):
                for alias in statement.names:
                    yield from self._absolute(module, alias, alias.name)
            elif isinstance(statement, ast.ImportFrom):
                if not statement.level:
                    yield from self._absolute(module, statement, statement.module or "")
                if statement.level or self._is_own_package(statement.module or ""):
                    yield from self._relative(module, statement)
        self._reached[module.path] = None

    def _as_its_python_sees(self, module: PythonModule, fault: Fault) -> Fault | None:
        """A verdict on syntax is that of the Python which runs cskill, and the skill's may be newer."""
        data = self._snapshot.read(module.path)
        if fault.rule != "syntax-error" or (isinstance(data, bytes) and utf16_codec(data)):
            return fault
        lines, environment = self._snapshot.lines(module.path), self.environment
        blamed = f"{lines.line(fault.span.line)} {module.complaint}"
        looks_newer = (
            NEWER_STATEMENT.search(lines.text)
            or NEWER_STRING.search(blamed)
            or _NEWER_COMPLAINT.search(blamed)
        )
        if environment.may_be_newer and looks_newer:
            return None
        if environment.may_be_newer or (environment.is_guess and looks_newer):
            return unproven(fault, "the skill may run on a newer Python")
        return fault

    def _relative(self, module: PythonModule, statement: ast.ImportFrom) -> Iterator[str]:
        dotted, spelled = _dotted(statement), "." * statement.level + (statement.module or "")
        folder, source = self._base(module, statement), self.source_of(module, statement)
        yield from files_on_the_way(self._snapshot, folder, dotted) if folder else ()
        if folder and source is None and has_compiled_module(self._snapshot, folder, dotted):
            self._doubt(f"`{spelled}` is compiled")
        elif source is None:
            reason = "there is no such module" if folder else "`src/` is the top-level package"
            message = f"Python cannot import `{spelled}`: {reason}."
            sought = module_files(folder, dotted) if folder else ()
            self._suspect(
                Fault("unresolved-import", message, module.path, module.span(statement), sought=sought)
            )
        else:
            for alias in statement.names:
                yield from self._name(module, statement, alias, source)

    def _name(
        self, module: PythonModule, statement: ast.ImportFrom, alias: ast.alias, source: str
    ) -> Iterator[str]:
        name, package = alias.name, source.removesuffix(os.sep + "__init__.py")
        bound = self.module(source).bindings if source.endswith(".py") else {}
        fault = Fault("missing-export", "", module.path, module.span(alias), imported=source, subject=name)
        if name == "*":
            if source != package and "__all__" in bound:
                self._doubt("`import *` may load more modules")
        elif submodule := self.submodule(module, statement, name):
            if self.provides(source, name) is None and submodule not in self._reached:
                self._doubt(f"its package may make `{name}` in another way")
                self._may_not_run.add(submodule)
            yield submodule
        elif (file := find_module(self._snapshot, package, name)) or has_compiled_module(
            self._snapshot, package, name
        ):
            if file not in self._reached:
                self._doubt(f"the module `{name}` may run")
        elif self.provides(source, name) is False:
            hint = did_you_mean(name, bound) if len(self.suspects) < _MAX_SUGGESTIONS else ""
            message = f"`{'.' * statement.level}{statement.module or ''}` has no `{name}`.{hint}"
            self._suspect(fault._replace(message=message, sought=module_files(package, name)))
        elif self._is_yet_to_bind(source, name):
            message = (
                f"`{name}` does not exist yet, so loading raises: `{os.path.basename(source)}` defines it, "
                "but is in an import cycle with this module and has not come that far."
            )
            self._suspect(Fault("throws-on-load", message, module.path, fault.span, subject=name))

    def _is_yet_to_bind(self, path: str, name: str) -> bool:
        if (now := self._reached.get(path)) is None:
            return False
        bound = self.modules[path].bindings
        has_one_name = len(getattr(now, "names", ())) == 1
        return (
            name in bound
            and not name.startswith("__")
            and all(
                line_of(it) > now.lineno or (it is now and has_one_name)
                for it in (*bound[name], *bound.get("*", ()))
            )
        )

    def _absolute(self, module: PythonModule, node: ast.alias | ast.stmt, dotted: str) -> Iterator[str]:
        name, environment = dotted.partition(".")[0], self.environment
        provided = environment.provides(self._snapshot, name)
        if provided is not False and not (provided and is_standard_module(name)):
            self._doubt(f"importing `{name}` runs code that check does not read")
        elif provided is False and environment.is_guess:
            self._doubt("the skill may run in another Python environment")
        if self._is_own_package(dotted):
            yield from files_on_the_way(self._snapshot, self._package, dotted.partition(".")[2])
        elif provided is False:
            where = f"the Python environment {environment.prefix}"
            message = f"Python cannot import `{name}`: it is not installed in {where}."
            fault = Fault("unresolved-import", message, module.path, module.span(node))
            if is_required(self._snapshot, self._package, name, environment.installed(self._snapshot)):
                message = f"`{name}` is required, but not installed in {where}."
                fault = fault._replace(rule="uninstalled-dependency", message=message)
            elif find_module(self._snapshot, os.path.dirname(module.path), name):
                message = (
                    f"Python cannot import `{name}`: `src/` is a package, so write `from .{name} import …`."
                )
                fault = fault._replace(message=message)
            self._suspect(fault)


def unproven(fault: Fault, reason: str) -> Fault:
    return fault.with_advice(f"This is not certain, since {reason}.")._replace(is_unproved=True)


def _dotted(statement: ast.ImportFrom) -> str:
    """The module, from the folder at which the import starts."""
    return statement.module or "" if statement.level else (statement.module or "").partition(".")[2]
