"""What a module's top level does while it loads."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from cskill.languages.javascript.facts.effects import changes_resolution
from cskill.languages.javascript.facts.summary import GlobalUse, Request
from cskill.languages.javascript.syntax.control import is_awaited, runs_at_load
from cskill.languages.javascript.syntax.places import Place
from cskill.languages.javascript.syntax.scopes import Scopes, is_assigned
from cskill.languages.javascript.syntax.source import (
    arguments,
    call_of,
    operator,
    operator_on,
    parts,
)

COMMONJS_GLOBALS = ("require", "module", "exports", "__dirname", "__filename")
_READERS = ("readFileSync", "readdirSync", "readFile", "readdir")
_MAX_OCCURRENCES = 500
"""Of one name in one file. Only bundles have more, and each costs a climb up the tree."""
_MAX_STEPS = 100
_DYNAMIC_IMPORT = re.compile(rb"import\s*[(/]")


def commonjs_globals(scopes: Scopes) -> Iterator[GlobalUse]:
    """The undeclared uses that no `typeof` test and no `try` protects."""
    uses = [
        (name, node)
        for name in COMMONJS_GLOBALS
        for node in islice(scopes.identifiers(name), _MAX_OCCURRENCES)
        if scopes.scope_of(node) is None
    ]
    tests = [node for _, node in uses if node.parent is not None and operator(node.parent) == "typeof"]
    for name, node in uses:
        if operator_on(node) == "typeof":
            continue
        if runs_at_load(scopes, node):
            yield GlobalUse(name, node.byte_range, True)
        elif not tests and not is_in_outer_try(node):
            yield GlobalUse(name, node.byte_range, False)


def is_in_outer_try(node: Node) -> bool:
    """In a `try` at the top level, which is how authors probe for CommonJS."""
    while (parent := node.parent) is not None:
        if parent.type == "try_statement" and parent.parent is not None and parent.parent.type == "program":
            return True
        node = parent
    return False


def requests(scopes: Scopes) -> Iterator[Request]:
    """The `require('…')` and `await import('…')` that loading certainly reaches."""
    source = scopes.source
    callees = [
        node
        for node in islice(scopes.identifiers("require"), _MAX_OCCURRENCES)
        if _is_nodes_require(scopes, node)
    ]
    if any(map(is_assigned, callees)):
        callees = []
    if _DYNAMIC_IMPORT.search(source.data):
        callees += islice(source.tokens("import"), _MAX_OCCURRENCES)
    if not callees or changes_resolution(source):
        return
    for callee in callees:
        if callee.parent is not None and callee.parent.type == "import":
            callee = callee.parent
        if (call := call_of(callee)) is None:
            continue
        given = arguments(call)
        specifier = source.string(given[0]) if given else None
        is_dynamic = callee.type == "import"
        if (
            specifier is None
            or (is_dynamic and not is_awaited(scopes, call))
            or not runs_at_load(scopes, call)
        ):
            continue
        attributes: dict[str, str] | None = {} if len(given) == 1 else None
        yield Request(specifier, given[0].byte_range, "dynamic" if is_dynamic else "require", attributes)


def _is_nodes_require(scopes: Scopes, identifier: Node) -> bool:
    if scopes.scope_of(identifier) is None:
        return True
    value = scopes.constant_value(identifier)
    return value is not None and scopes.source.text(value).endswith("createRequire(import.meta.url)")


def reads(scopes: Scopes, path: str) -> Iterator[tuple[str, Place]]:
    """The constant paths that loading reads."""
    source = scopes.source
    may_read = b"readFile" in source.data or b"readdir" in source.data
    if not may_read or changes_resolution(source):
        return
    for name in _READERS:
        for token in islice(source.tokens(name), _MAX_OCCURRENCES):
            if (call := call_of(token.parent if token.type == "property_identifier" else token)) is None:
                continue
            is_own_function = token.type == "identifier" and scopes.constant_value(token) is not None
            if is_own_function or not (name.endswith("Sync") or is_awaited(scopes, call)):
                continue
            given = arguments(call)
            if given and runs_at_load(scopes, call) and (read := _Paths(scopes, path).value(given[0])):
                yield os.path.normpath(read), given[0].byte_range


class _Paths:
    """Evaluates the usual ways to spell a path. A file URL is represented by its path."""

    def __init__(self, scopes: Scopes, path: str) -> None:
        self._scopes = scopes
        self._source = scopes.source
        folder = os.path.dirname(path)
        self._known = {
            **dict.fromkeys(("__filename", "import.meta.url", "import.meta.filename"), path),
            **dict.fromkeys(("__dirname", "import.meta.dirname"), folder),
        }
        self._steps_left = _MAX_STEPS

    def value(self, expression: Node | None) -> str | None:
        node = self._scopes.follow(expression)
        self._steps_left -= 1
        if node is None or self._steps_left < 0:
            return None
        kind, text = node.type, self._source.text(node)
        if text in self._known and (kind != "identifier" or self._scopes.scope_of(node) is None):
            return self._known[text]
        if (literal := self._source.string(node)) is not None:
            return literal
        if kind == "template_string":
            pieces = [
                self.value(parts(part)[0])
                if part.type == "template_substitution"
                else self._source.text(part)
                for part in parts(node)
            ]
            return None if None in pieces or "\\" in text else "".join(filter(None, pieces))
        if kind == "member_expression" and text.endswith(".pathname"):
            return self.value(node.child_by_field_name("object"))
        is_sum = kind == "binary_expression" and operator(node) == "+"
        values = [self.value(part) for part in (parts(node) if is_sum else arguments(node))]
        known = [value for value in values if value is not None]
        if not known or len(known) < len(values):
            return None
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        return "".join(known) if is_sum else _apply(self._source.text(callee) if callee else "", known)


def _apply(callee: str, values: list[str]) -> str | None:
    function = callee.rpartition(".")[2]
    if function == "fileURLToPath":
        return values[0]
    if function == "dirname":
        return os.path.dirname(values[0].rstrip("/"))
    if function == "join" and not callee.startswith("["):
        return os.path.normpath("/".join(filter(None, values)))
    if function == "resolve" and callee not in ("require.resolve", "import.meta.resolve"):
        return os.path.normpath(os.path.join(*values))
    if function == "URL" and len(values) == 2 and not re.search("[%?#:]", values[0]):
        target = os.path.normpath(os.path.join(os.path.dirname(values[1]), values[0]))
        return target + os.sep if values[0].endswith(("/", ".")) else target
    return None
