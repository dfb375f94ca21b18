"""Whether a Python module can move without an edit."""

import ast
import os
from collections.abc import Iterable

from cskill.base import paths
from cskill.base.diagnostics import Edit
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Obstacle, SkillCode
from cskill.languages.python.modules import parse


def edits_for_move(code: SkillCode, source: str, target: str) -> Iterable[Edit]:
    snapshot = code.snapshot
    folder, stem = os.path.dirname(source), os.path.basename(source).removesuffix(".py")
    neighbours = {name.removesuffix(".py") for name in snapshot.names(folder)} - {stem}
    for node in _nodes(snapshot, source) if folder != os.path.dirname(target) else ():
        if isinstance(node, ast.Name) and node.id in ("__file__", "__package__", "__spec__"):
            raise Obstacle("builds a path from the module's own place", source, node.lineno - 1)
        if (isinstance(node, ast.ImportFrom) and node.level) or _imported(node) & neighbours:
            raise Obstacle("imports a module beside it", source)
    others = {
        paths.join(home, name)
        for home in (folder, code.skill.folder, os.path.dirname(target))
        for name in snapshot.names(home)
        if name.endswith(".py")
    }
    for path in sorted(others - {source}):
        if any(stem in _imported(node) for node in _nodes(snapshot, path)):
            raise Obstacle("imports the module", path)
    return ()


def _nodes(snapshot: Snapshot, path: str) -> list[ast.AST]:
    data = snapshot.read(path)
    tree = parse(path, data).tree if isinstance(data, bytes) else None
    return list(ast.walk(tree)) if tree else []


def _imported(node: ast.AST) -> set[str]:
    """The first name of each module that a statement may import."""
    if isinstance(node, ast.ImportFrom) and node.module:
        return {node.module.partition(".")[0]}
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return {alias.name.partition(".")[0] for alias in getattr(node, "names", ())} if is_import else set()
