"""What it takes to ask a model for JavaScript, and to find it in the reply."""

import os
import re
from collections.abc import Iterable, Sequence

from tree_sitter import Parser

from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract import ACTION
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import CALL_OR_ASSIGNMENT, ReplySyntax, Style
from cskill.languages.javascript.imports.packages import package_scope, read_package
from cskill.languages.javascript.syntax.grammar import LANGUAGE

_RUNTIME_DEPENDENCIES = ("dependencies", "peerDependencies", "optionalDependencies")
_PLAIN_VERSION = lazy_pattern(r"[~^>=]*\d[\w.-]*")


def _parses(text: str) -> bool:
    source = text.encode()
    root = Parser(LANGUAGE).parse(source).root_node
    # A fenced block is, by accident, a valid run of template strings.
    return not root.has_error and not any(source.startswith(b"``", node.start_byte) for node in root.children)


REPLY_SYNTAX = ReplySyntax(
    "JavaScript",
    ("js", "javascript", "mjs", "cjs", "jsx", "node", "nodejs", "ecmascript", "ts", "typescript"),
    re.compile(
        r"(?:import|export|const|let|var|class|function|async|await|if|for|while|try|throw)\b"
        rf"""|["']use strict|{CALL_OR_ASSIGNMENT}"""
    ),
    re.compile(r"//|/\*|#!"),
    re.compile(r"(?m)^[ \t]*export\b|\bmodule\.exports\b|^[ \t]*exports\."),
    _parses,
)


class _EsModule(Style):
    form = "an ES module"
    platform = "Node's built-in modules"
    args_kind = "an object with the fields"
    sample_body = " {\n  return width * height;\n}"

    def function_head(self, name: str, *, is_async: bool = False) -> str:
        return f"export {'async ' * is_async}function {name}"

    def action_head(self, fields: Sequence[str]) -> str:
        return f"{self.function_head(ACTION, is_async=True)}({{ {', '.join(fields)} }})"

    def outline(self, source: str) -> str:
        data, kept, at = source.encode(errors="replace"), [], 0
        pending = [Parser(LANGUAGE).parse(data).root_node]
        while pending:
            node = pending.pop()
            if node.type == "statement_block":
                kept += [data[at : node.start_byte], b"{ /* ... */ }"]
                at = node.end_byte
            else:
                pending += reversed(node.named_children)
        return b"".join([*kept, data[at:]]).decode()

    def declared_packages(self, snapshot: Snapshot, folders: Iterable[str]) -> list[str]:
        packages = filter(None, (read_package(snapshot, folder) for folder in folders))
        tables = (package.fields.get(key) for package in packages for key in _RUNTIME_DEPENDENCIES)
        # Anything but a plain version may be an address with a token in it.
        return [
            f"{name} {version}" if _PLAIN_VERSION.fullmatch(str(version)) else name
            for table in tables
            if isinstance(table, dict)
            for name, version in table.items()
        ]

    def import_statement(self, specifier: str, names: Sequence[str], other: Style | None) -> str | None:
        if other is None:
            return f"import data from '{specifier}' with {{ type: 'json' }};"
        if not isinstance(other, _EsModule):
            return None
        named = [name for name in names if name != "default"]
        default = ["main"] if "default" in names and not (named and isinstance(other, _CommonJs)) else []
        braces = [f"{{ {', '.join(named)} }}"] if named or not default else []
        return f"import {', '.join(default + braces)} from '{specifier}';"


class _CommonJs(_EsModule):
    form = "a CommonJS module"

    def function_head(self, name: str, *, is_async: bool = False) -> str:
        return f"exports.{name} = {'async ' * is_async}function"

    def import_statement(self, specifier: str, names: Sequence[str], other: Style | None) -> str | None:
        if other is not None and not isinstance(other, _EsModule):
            return None
        named = ", ".join(name for name in names if name != "default")
        return f"const {f'{{ {named} }}' if named else 'data'} = require('{specifier}');"


def style_of(snapshot: Snapshot, path: str) -> Style:
    package = package_scope(snapshot, os.path.dirname(snapshot.real(path))) if path.endswith(".js") else None
    is_commonjs = path.endswith(".cjs") or (package is not None and package.fields.get("type") == "commonjs")
    return _CommonJs() if is_commonjs else _EsModule()
