"""Whether a Python module can move without an edit."""

import ast
import os

from cskill.base import paths
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Edits, SkillCode
from cskill.languages.python.modules import parse


def edits_for_move(code: SkillCode, source: str, target: str) -> Edits:
    return () if _can_move(code.snapshot, code.skill.folder, source, target) else None


def _can_move(snapshot: Snapshot, skill_folder: str, source: str, target: str) -> bool:
    """Not if it finds anything by its own place, or if a module beside it imports it."""
    folder, stem = os.path.dirname(source), os.path.basename(source).removesuffix(".py")
    neighbours = {name.removesuffix(".py") for name in snapshot.names(folder)} - {stem}
    if folder != os.path.dirname(target):
        for node in _nodes(snapshot, source):
            if isinstance(node, ast.Name) and node.id in ("__file__", "__package__", "__spec__"):
                return False
            if (isinstance(node, ast.ImportFrom) and node.level) or _imported(node) & neighbours:
                return False
    others = {
        paths.join(home, name)
        for home in (folder, skill_folder, os.path.dirname(target))
        for name in snapshot.names(home)
        if name.endswith(".py")
    }
    return not any(stem in _imported(node) for path in others - {source} for node in _nodes(snapshot, path))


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
