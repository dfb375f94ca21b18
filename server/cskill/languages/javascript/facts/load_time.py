"""What a module's top level does while it loads."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.javascript.facts.effects import seems_to_write_files
from cskill.languages.javascript.facts.evaluation import AtLoad
from cskill.languages.javascript.facts.summary import GlobalUse, Request
from cskill.languages.javascript.syntax.control import is_awaited
from cskill.languages.javascript.syntax.places import Place
from cskill.languages.javascript.syntax.scopes import Scopes, import_bindings, is_assigned
from cskill.languages.javascript.syntax.source import (
    arguments,
    operator,
    operator_on,
    parts,
)

COMMONJS_GLOBALS = ("require", "module", "exports", "__dirname", "__filename")
_READERS = ("fs.readFileSync", "fs.readdirSync", "fs.promises.readFile", "fs.promises.readdir")
_MAX_OCCURRENCES = 500
"""Of one name in one file. Only bundles have more, and each costs a climb up the tree."""
_MAX_STEPS = 100
_MAX_MEMBERS = 8
_KNOWN_MODULES = ("fs", "fs/promises", "module", "os", "path", "process", "url", "util")
_DYNAMIC_IMPORT = lazy_pattern(rb"import\s*[(/]")


def commonjs_globals(scopes: Scopes, at_load: AtLoad) -> Iterator[GlobalUse]:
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
        if node in at_load:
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


def requests(scopes: Scopes, at_load: AtLoad) -> Iterator[Request]:
    """The `require('…')` and `await import('…')` among the direct steps."""
    named = scopes.identifiers("require")
    if (named or _DYNAMIC_IMPORT.search(scopes.source.data)) and not any(map(is_assigned, named)):
        yield from filter(None, (request_of(scopes, step.node) for step in at_load.steps))


def request_of(scopes: Scopes, call: Node) -> Request | None:
    given = arguments(call) if call.type == "call_expression" else []
    specifier = scopes.source.string(given[0]) if given else None
    if specifier is None:
        return None
    callee = parts(call)[0]
    is_dynamic = callee.type == "import"
    if not (is_awaited(scopes, call) if is_dynamic else built_in(scopes, callee) == "require"):
        return None
    attributes: dict[str, str] | None = {} if len(given) == 1 else None
    return Request(specifier, given[0].byte_range, "dynamic" if is_dynamic else "require", attributes)


def built_in(scopes: Scopes, expression: Node | None, depth: int = 0) -> str:
    """Node's own name for what an expression holds, such as `path.join`, `JSON` or `require`. Else empty."""

    def of(part: Node | None, member: str = "") -> str:
        owner = built_in(scopes, part, depth + 1)
        return f"{owner}.{member}" if owner and member else owner

    source, node = scopes.source, scopes.follow(expression)
    if node is None or depth > _MAX_MEMBERS:
        return ""
    if node.type == "await_expression":
        return of(parts(node)[0])
    if node.type == "member_expression":
        return of(parts(node)[0], source.text(parts(node)[-1]))
    if node.type == "call_expression" and (given := arguments(node)):
        callee = "require" if parts(node)[0].type == "import" else of(parts(node)[0])
        if callee == "module.createRequire" and source.text(given[0]) == "import.meta.url":
            return "require"
        return _known_module(source.string(given[0])) if callee == "require" else ""
    if node.type != "identifier":
        return ""
    if scopes.scope_of(node) is None:
        return source.text(node)
    declaration = scopes.declaration_of(node)
    around = source.ancestors(declaration) if declaration is not None else []
    if declaration is None or len(around) < 3:
        return ""
    if around[-2].type == "import_statement":
        module = _known_module(source.string(around[-2].child_by_field_name("source")))
        taken = next(name for name, local in import_bindings(around[-2]) if local == declaration)
        return module if isinstance(taken, str) or not module else f"{module}.{source.name(taken)}"
    is_taken_apart = (around[0].type, around[1].type) == ("object_pattern", "variable_declarator")
    if is_taken_apart and not any(map(is_assigned, scopes.references(declaration))):
        return of(around[1].child_by_field_name("value"), source.text(node))
    return ""


def _known_module(specifier: str | None) -> str:
    name = (specifier or "").removeprefix("node:")
    return name.replace("/", ".") if name in _KNOWN_MODULES else ""


def reads(scopes: Scopes, at_load: AtLoad, path: str) -> Iterator[tuple[str, Place]]:
    """The constant paths that loading reads."""
    source = scopes.source
    for step in at_load.steps if b"readFile" in source.data or b"readdir" in source.data else ():
        given = arguments(step.node) if step.node.type == "call_expression" else []
        name = built_in(scopes, parts(step.node)[0]) if given else ""
        if name in _READERS and (name.endswith("Sync") or is_awaited(scopes, step.node)):
            read = _Paths(scopes, path).value(given[0])
            if read and not seems_to_write_files(source):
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
