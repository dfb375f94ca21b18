"""The folders that a module adds to `sys.path`, where it works them out from its own place."""

import ast
import os
from typing import NamedTuple

from cskill.languages.python.constants import items_of, values_of
from cskill.languages.python.modules import PythonModule

_KEEPS_THE_PATH = ("Path", "PurePath", "str", "fspath", "as_posix", "expanduser")
_MAKES_IT_ABSOLUTE = ("resolve", "absolute", "abspath", "realpath", "normpath")
_MOST_STEPS = 200


class AddedFolders(NamedTuple):
    folders: list[str]
    changes: set[ast.AST]
    """Those of the module's `import_changes` that do no more than add these folders."""


def added_folders(module: PythonModule) -> AddedFolders:
    found = AddedFolders([], set())
    text = module.lines.text
    for change in module.import_changes if "sys.path" in text or "addsitedir" in text else ():
        added = _added_by(module, change)
        folders = [_Paths(module).of(it) for it in added or ()]
        absolute = [os.path.normpath(it) for it in folders if it and os.path.isabs(it)]
        found.folders.extend(absolute)
        found.changes.update([change] if added is not None and len(absolute) == len(folders) else [])
    return found


def _added_by(module: PythonModule, change: ast.AST) -> list[ast.AST] | None:
    if not isinstance(change, ast.Attribute) or change.attr not in ("path", "addsitedir"):
        return None
    use = module.parents[change]
    match module.parents[use] if isinstance(use, ast.Attribute | ast.Subscript | ast.BinOp) else use:
        case ast.Compare() | ast.Call(func=ast.Attribute(attr="remove" | "pop")):
            return []
        case ast.Call(func=ast.Attribute(attr="insert" | "append" | "addsitedir"), args=[*_, folder]):
            if (values := values_of(module, folder)) is not None:
                return values
        case (
            ast.Call(func=ast.Attribute(attr="extend"), args=[folders])
            | ast.AugAssign(value=folders)
            | ast.Assign(value=ast.BinOp(left=ast.List() as folders) | ast.BinOp(right=folders) | folders)
        ):
            return items_of(module, folders)
    return None


class _Paths:
    def __init__(self, module: PythonModule) -> None:
        self._module = module
        self._steps = 0

    def of(self, node: ast.AST) -> str | None:
        """None if it is not written out. A relative path starts at a working folder that is not known."""
        self._steps += 1
        match node if self._steps < _MOST_STEPS else None:
            case ast.Constant(value=str(text)):
                return None if os.path.isabs(text) or "\0" in text else text
            case ast.Name(id="__file__"):
                return self._module.path
            case ast.Name():
                values = values_of(self._module, node) or []
                return self.of(values[0]) if len(values) == 1 else None
            case ast.Attribute(attr="pardir"):
                return os.pardir
            case ast.Attribute(value=inner, attr="parent"):
                return self._above(inner, 1)
            case ast.Subscript(
                value=ast.Attribute(value=inner, attr="parents"), slice=ast.Constant(value=int(at))
            ):
                return self._above(inner, at + 1)
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return self._joined([left, right])
            case (
                ast.BinOp(left=left, op=ast.Add(), right=ast.Constant(value=str(ending)))
                | ast.JoinedStr(values=[ast.FormattedValue(value=left), ast.Constant(value=str(ending))])
            ):
                return None if "\0" in ending or (start := self.of(left)) is None else start + ending
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name) as callee, args=given):
                owner = [callee.value] if isinstance(callee, ast.Attribute) else []
                if name == "dirname" and len(given) == 1:
                    return self._above(given[0], 1)
                if name == "joinpath":
                    return self._joined([*owner, *given])
                if name in _MAKES_IT_ABSOLUTE:
                    path = self._joined(given or owner)
                    return os.path.normpath(path) if path and os.path.isabs(path) else None
                if name in _KEEPS_THE_PATH or (
                    name == "join" and not any(isinstance(it, ast.Constant) for it in owner)
                ):
                    return self._joined(given or owner)
        return None

    def _above(self, node: ast.AST, levels: int) -> str | None:
        path = self.of(node)
        for _ in range(min(levels, _MOST_STEPS)):
            path = path and os.path.dirname(path)
        return path

    def _joined(self, nodes: list[ast.expr]) -> str | None:
        parts = [part for node in nodes if (part := self.of(node)) is not None]
        return os.path.join(*parts) if parts and len(parts) == len(nodes) else None
