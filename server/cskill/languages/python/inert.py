"""The code that is known to supply no name and no module. Whatever is not listed here may.

Names are told apart by their spelling alone, across the whole skill. A clash can only cost a proof.
"""

import ast
import builtins
import pathlib
import re
from collections.abc import Collection, Iterable

from cskill.languages.python.environment import is_standard_module
from cskill.languages.python.modules import FUNCTIONS, PythonModule

_WHOLE_MODULES = """abc base64 collections collections.abc datetime decimal fractions hashlib itertools json
    math os.path random re statistics string textwrap time urllib.parse uuid"""
_PARTS_OF_MODULES = {
    "contextlib": "contextmanager suppress",
    "dataclasses": "asdict dataclass field",
    "enum": "Enum IntEnum StrEnum auto",
    "functools": "cache cached_property lru_cache partial reduce wraps",
    "logging": "DEBUG INFO WARNING basicConfig getLogger",
    "os": "environ getcwd getenv name",
    "pathlib": "Path",
    "sys": "exit platform stderr version_info",
    "threading": "Lock",
    "typing": """Annotated Any Callable ClassVar Dict Final Generic Iterable Iterator List Literal Mapping
        NamedTuple Optional Protocol Sequence Set TYPE_CHECKING Tuple Type TypeAlias TypeVar TypedDict
        Union cast""",
}
_BUILT_IN = """abs all any bool bytes chr classmethod dict enumerate filter float frozenset int isinstance len
    list map max min object ord print property range repr reversed round set sorted staticmethod str sum super
    tuple zip __all__ __author__ __doc__ __file__ __init__ __name__ __slots__ __version__"""
_READING = "cwd debug exists home info is_dir is_file now read read_text resolve setLevel value warning"
_OF_PATHS = {*dir(pathlib.Path), "copy", "move"}
_MEMBERS = {name for kind in (str, list, dict, set, re.Pattern) for name in dir(kind)} - _OF_PATHS
_MEMBERS |= {*dir(pathlib.PurePath), *_READING.split()}
"""Of a value that may be anything. Those with which a path could write a module are left out."""


class InertCode:
    def __init__(self, modules: Iterable[PythonModule], failing: Collection[ast.AST | None]) -> None:
        """The nodes in `failing` raise, unless something has supplied a name."""
        self._failing = failing
        self._imported: dict[str, set[str]] = {}
        self._own: set[str] = set()
        self._uncalled: dict[str, list[tuple[PythonModule, ast.AST]]] = {}
        for module in modules:
            for node, parent in module.parents.items():
                name = _spelling(node)
                if isinstance(node, ast.alias):
                    self._learn_import(node, parent)
                elif name and not isinstance(getattr(node, "ctx", None), ast.Load):
                    self._own.add(name)
                    if isinstance(node, FUNCTIONS) and (body := _not_run(module, node)):
                        self._uncalled.setdefault(name, []).extend((module, it) for it in body)

    def first_doubt(self, module: PythonModule, statement: ast.stmt) -> tuple[PythonModule, ast.AST] | None:
        """What is not known to be inert in a statement, or in a function that it names."""
        pending: list[tuple[PythonModule, ast.AST]] = [(module, statement)]
        for module, node in pending:
            if not self._allows(module, node):
                return module, node
            if not isinstance(node, FUNCTIONS) and (not isinstance(node, ast.alias) or node.asname):
                pending += self._uncalled.pop(_spelling(node), ())
            skipped = set(_not_run(module, node))
            pending += ((module, it) for it in ast.iter_child_nodes(node) if it not in skipped)
        return None

    def _learn_import(self, alias: ast.alias, statement: ast.AST) -> None:
        dotted = alias.name if alias.asname else alias.name.partition(".")[0]
        local = alias.asname or dotted
        if isinstance(statement, ast.ImportFrom):
            if statement.level or (statement.module or "").partition(".")[0] == "src":
                return
            dotted = f"{statement.module}.{dotted}"
        self._imported.setdefault(local, set()).add(dotted)

    def _allows(self, module: PythonModule, node: ast.AST) -> bool:
        name, parent = _spelling(node), module.parents[node]
        if name.startswith("__") and name.endswith("__"):
            is_method = isinstance(node, FUNCTIONS) and isinstance(parent, ast.ClassDef)
            return name in _BUILT_IN.split() or (is_method and name != "__prepare__")
        match node:
            case ast.Global():
                return False
            case ast.ClassDef(keywords=keywords):
                return all(it.arg == "total" for it in keywords)
            case ast.alias(asname=local):
                source = getattr(parent, "module", name) or ""
                if is_standard_module(source.partition(".")[0]) and not getattr(parent, "level", 0):
                    return name != "*"
                # Only at the top level does the graph follow an import, and say what it ran.
                is_renamed = local and isinstance(parent, ast.ImportFrom) and name in self._imported
                return module.parents[parent] is module.tree and not is_renamed
            case ast.Attribute() if not isinstance(parent, ast.Attribute):
                return self._allows_chain(node)
            case ast.Name(ctx=ast.Load()) if not isinstance(parent, ast.Attribute):
                return _only_reads(node, parent) or self._allows_chain(node)
        return True

    def _allows_chain(self, node: ast.expr) -> bool:
        """Such as `os.environ.get`."""
        members: list[str] = []
        while isinstance(node, ast.Attribute) and node not in self._failing:
            members, node = [node.attr, *members], node.value
        root = node
        while isinstance(root, ast.Attribute | ast.Call) and root not in self._failing:
            root = root.func if isinstance(root, ast.Call) else root.value
        if root in self._failing:
            return True
        name = node.id if isinstance(node, ast.Name) else ""
        if hasattr(builtins, name) and not (
            name in _BUILT_IN.split() or name.endswith(("Error", "Exception", "Warning"))
        ):
            return False
        if name not in self._imported:
            return self._are_inert(members)
        return all(self._is_listed([*dotted.split("."), *members]) for dotted in self._imported[name])

    def _is_listed(self, steps: list[str]) -> bool:
        for count, name in enumerate(steps):
            source = ".".join(steps[:count])
            is_listed = source in _WHOLE_MODULES.split() or name in _PARTS_OF_MODULES.get(source, "").split()
            if is_listed and not name.startswith("_") and self._are_inert(steps[count + 1 :]):
                return True
        return ".".join(steps) in _WHOLE_MODULES.split()

    def _are_inert(self, members: list[str]) -> bool:
        return all(
            name in _MEMBERS or (name in self._own and name not in _OF_PATHS and name not in self._imported)
            for name in members
        )


def _spelling(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "name", None) or ""


def _only_reads(name: ast.Name, parent: ast.AST) -> bool:
    match parent:
        case ast.Call(func=ast.Name(id="open"), args=[file], keywords=[] | [ast.keyword(arg="encoding")]):
            return parent.func is name and not isinstance(file, ast.Starred)
    return False


def _not_run(module: PythonModule, node: ast.AST) -> list[ast.stmt]:
    """The statements within a node that running it passes over."""
    match node:
        case ast.FunctionDef(decorator_list=[]) | ast.AsyncFunctionDef(decorator_list=[]):
            return node.body if module.parents[node] is module.tree and not node.name.startswith("__") else []
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[other])):
            is_main = isinstance(other, ast.Constant) and other.value == "__main__"
            return node.body if is_main and "__name__" not in module.bindings else []
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            sources = {getattr(it, "module", None) for it in module.bindings.get("TYPE_CHECKING", ())}
            return node.body if sources == {"typing"} else []
    return []
