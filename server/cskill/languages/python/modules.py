"""The modules of a Python skill: `src/` is a package, and `src/index.py` a module in it."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

from cskill.base import paths
from cskill.base.text import FILE_START, LineIndex, Span, utf16_codec
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault, unreadable_fault

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORT_STATE = ("path", "modules", "meta_path", "path_hooks")
_STARTS_A_PROGRAM = ("system", "popen", "run", "call", "check_call", "check_output", "Popen", "split")
_OWN_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda)
_DYNAMIC_NAMES = (
    *("globals", "vars", "locals", "exec", "setattr", "__getattr__", "modules"),
    *("__dict__", "f_globals", "global_enum", "_convert_"),
)


@dataclass(eq=False)
class PythonModule:
    path: str
    lines: LineIndex
    tree: ast.Module | None
    fault: Fault | None = None
    complaint: str = ""
    """Python's own words for a syntax error."""

    @cached_property
    def bindings(self) -> dict[str, list[ast.AST]]:
        """The nodes that may bind each global name: for an import, its statement. `*` lists star imports."""
        return _bindings(self.tree, self.parents) if self.tree else {}

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        """In the order of `ast.walk`, which is much slower."""
        found: dict[ast.AST, ast.AST] = {}
        nodes: list[ast.AST] = [self.tree] if self.tree else []
        for node in nodes:
            for field in node._fields:
                held = getattr(node, field, None)
                for child in held if type(held) is list else (held,):
                    if isinstance(child, ast.AST):
                        found[child] = node
                        nodes.append(child)
        return found

    @cached_property
    def names(self) -> dict[str, list[ast.AST]]:
        """Where each variable or parameter is spelled."""
        found: dict[str, list[ast.AST]] = {}
        for node in self.parents:
            if isinstance(node, ast.Name | ast.arg):
                found.setdefault(node.id if isinstance(node, ast.Name) else node.arg, []).append(node)
        return found

    @cached_property
    def defines_names_dynamically(self) -> bool:
        """Also true where there is no tree to tell by."""
        if self.tree is None:
            return True
        spelled = (getattr(node, field, None) for node in self.parents for field in ("id", "name", "attr"))
        return any(name in _DYNAMIC_NAMES for name in spelled)

    @cached_property
    def import_changes(self) -> list[ast.AST]:
        """Where it touches the import path, or installs packages."""
        nodes = list(self.parents)
        aliases = (alias for node in nodes if isinstance(node, ast.Import) for alias in node.names)
        system = {"sys", *(alias.asname for alias in aliases if alias.name == "sys")}
        return [node for node in nodes if _changes_imports(node, system)]

    @cached_property
    def assigned_attributes(self) -> set[str]:
        return {
            it.attr for it in self.parents if isinstance(it, ast.Attribute) and isinstance(it.ctx, ast.Store)
        }

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around it, from the inside out."""
        while node in self.parents:
            yield (node := self.parents[node])

    def span(self, node: ast.expr | ast.stmt | ast.alias | ast.arg | ast.keyword) -> Span:
        def column(line: int, byte: int) -> int:
            return len(self.lines.line(line - 1).encode()[:byte].decode("utf-8", "ignore"))

        end_line = node.end_lineno or node.lineno
        end = column(end_line, node.end_col_offset or 0)
        return Span(node.lineno - 1, column(node.lineno, node.col_offset), end_line - 1, end)

    def name_span(self, node: ast.stmt | ast.expr | ast.alias, name: str) -> Span:
        """The name within the first line of its definition."""
        line, column, *_ = self.span(node)
        start = max(self.lines.line(line).find(name, column), column)
        return Span(line, start, line, start + len(name))


def read_module(snapshot: Snapshot, path: str, size_limit: int) -> PythonModule:
    def read() -> PythonModule:
        data = snapshot.read(path)
        fault = unreadable_fault(path, data, size_limit)
        return (
            PythonModule(path, LineIndex(""), None, fault)
            if fault or not isinstance(data, bytes)
            else parse(path, data)
        )

    return snapshot.memo(("python module", path, size_limit), read)


def parse(path: str, data: bytes) -> PythonModule:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(data)
            compile(
                tree, "<skill>", "exec", dont_inherit=True
            )  # Parsing alone misses some errors, such as a stray `await`.
        return PythonModule(path, LineIndex(decode_source(data)), tree)
    except (SyntaxError, ValueError) as error:
        line = max((getattr(error, "lineno", None) or 1) - 1, 0)
        column = max((getattr(error, "offset", None) or 1) - 1, 0)
        complaint = str(getattr(error, "msg", error))
        reason = "it is saved as UTF-16; save it as UTF-8" if utf16_codec(data) else complaint
        message = f"Python cannot compile this file: {reason}."
        fault = Fault("syntax-error", message, path, Span(line, column, line, column + 1))
        return PythonModule(path, LineIndex(""), None, fault, complaint)
    except (RecursionError, MemoryError):
        fault = Fault(
            "limit-exceeded", "This file was not checked: it is nested too deeply.", path, FILE_START
        )
        return PythonModule(path, LineIndex(""), None, fault)


def find_module(snapshot: Snapshot, folder: str, dotted: str) -> str | None:
    """The file of a module below a package's folder; for a package with no `__init__.py`, its folder."""
    files = module_files(folder, dotted)
    found, base = next(filter(snapshot.is_file, files), None), os.path.dirname(files[0])
    return found or (base if snapshot.is_dir(base) else None)


def module_files(folder: str, dotted: str) -> tuple[str, ...]:
    """Where a module may be, in the order that Python looks."""
    base = paths.join(folder, dotted.replace(".", "/")) if dotted else folder
    return paths.join(base, "__init__.py"), *([f"{base}.py"] if dotted else [])


def files_on_the_way(snapshot: Snapshot, folder: str, dotted: str) -> Iterator[str]:
    """Importing `a.b` runs `a` first, even if `b` is then not found."""
    steps = dotted.split(".")
    for count in range(1, len(steps) + 1):
        path = find_module(snapshot, folder, ".".join(steps[:count]))
        if path and path.endswith(".py"):
            yield path


def has_compiled_module(snapshot: Snapshot, folder: str, dotted: str) -> bool:
    parent, name = os.path.split(paths.join(folder, dotted.replace(".", "/")))
    suffixes = (".so", ".pyd", ".pyc")
    return any(file.startswith(f"{name}.") and file.endswith(suffixes) for file in snapshot.names(parent))


def line_of(node: ast.AST) -> int:
    return getattr(node, "lineno", 0)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a scope in source order, without the insides of functions and classes."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _OWN_SCOPES):
            pending += list(ast.iter_child_nodes(node))[::-1]


def _bindings(tree: ast.Module, everywhere: Iterable[ast.AST]) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = {}
    nodes = list(own_nodes(tree))
    bare = {id(node.target) for node in nodes if isinstance(node, ast.AnnAssign) and not node.value}
    for node in nodes:
        names: list[str] = []
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
        elif isinstance(node, ast.Name):
            names = [node.id] if isinstance(node.ctx, ast.Store) and id(node) not in bare else []
        elif isinstance(node, ast.MatchMapping):
            names = [node.rest] if node.rest else []
        elif isinstance(name := getattr(node, "name", None), str) and not isinstance(node, ast.alias):
            names = [name]
        for name in names:
            found.setdefault(name, []).append(node)
    for node in everywhere:
        for name in node.names if isinstance(node, ast.Global) else ():
            found.setdefault(name, []).append(node)
    return found


def _changes_imports(node: ast.AST, system: set[str | None]) -> bool:
    """`system` has the names of the module `sys`."""
    match node:
        case ast.Attribute(value=ast.Name(id=owner) | ast.Attribute(attr=owner), attr=name) if (
            owner in system
        ):
            return name in _IMPORT_STATE
        case ast.Attribute(attr=name) | ast.Name(id=name) | ast.alias(name=name):
            return name.partition(".")[0] in ("addsitedir", "__path__", "pip")
        case ast.ImportFrom(module=module, names=names):
            is_state = module == "sys" and any(alias.name in (*_IMPORT_STATE, "*") for alias in names)
            return is_state or (module or "").partition(".")[0] == "pip"
        case ast.List(elts=words) | ast.Tuple(elts=words):
            values = {word.value for word in words if isinstance(word, ast.Constant)}
            return "install" in values and bool(values & {"pip", "pip3"})
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=[command, *_]):
            return (
                name in _STARTS_A_PROGRAM
                and re.search(r"\bpip3? install\b", ast.unparse(command)) is not None
            )
    return False
