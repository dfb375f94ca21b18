"""What it takes to ask a model for Python, and to find it in the reply."""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence

from cskill.base.text import has_word
from cskill.contract import ACTION
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import CALL_OR_ASSIGNMENT, ReplySyntax, Style


def _parses(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


REPLY_SYNTAX = ReplySyntax(
    "Python",
    ("python", "py", "python3"),
    re.compile(
        r"(?:import|from|def|async|class|if|for|while|try|with|raise)\b"
        rf"|@\w|\w+: [^=]+=|{CALL_OR_ASSIGNMENT}"
    ),
    re.compile(r"#|r?\"\"\"|r?'''"),
    re.compile(r"(?m)^(?:def|async def|class) |^from \.\S* import |^action\b"),
    _parses,
)


class PythonStyle(Style):
    form = "Python"
    platform = "the standard library"
    args_kind = "a mapping with the keys"
    calls_note = "Their options are a dict. `async def` works too; in a plain `def` they need no `await`."
    sample_body = ":\n    return width * height"

    def function_head(self, name: str, *, is_async: bool = False) -> str:
        return f"def {name}"

    def action_head(self, fields: Sequence[str]) -> str:
        return f"def {ACTION}(args)"

    def import_statement(self, specifier: str, names: Sequence[str], other: Style | None) -> str | None:
        if not isinstance(other, PythonStyle):
            return None
        module = "." + specifier.removeprefix("./").removesuffix(".py").replace("../", ".").replace("/", ".")
        return f"from {module} import {', '.join(names) or '*'}"

    def outline(self, source: str) -> str:
        if not _parses(source):
            return source
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                node.body = [*node.body[: ast.get_docstring(node) is not None], ast.Expr(ast.Constant(...))]
        try:
            return ast.unparse(tree)
        except RecursionError:
            return source

    def declared_packages(self, snapshot: Snapshot, folders: Iterable[str]) -> list[str]:
        from cskill.languages.python.requirements import declared_in

        return [name for folder in folders for name in sorted(declared_in(snapshot, folder))]

    def offered_names(self, source: str, names: list[str]) -> list[str]:
        """What a module takes from other packages is an attribute too, but not what it offers."""
        borrowed = " ".join(re.findall(r"(?m)^(?:import|from [^.\s]\S* import) (.*)", source))
        return [name for name in names if not has_word(borrowed, name)]


def style_of(snapshot: Snapshot, path: str) -> Style:
    return PythonStyle()
