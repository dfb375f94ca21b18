"""The calls of async functions whose promise is taken for their result."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from cskill.base.text import Locator
from cskill.languages.flow import solve
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.syntax.control import constant_name
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import call_of
from cskill.languages.loading import Use

_NAMEABLE = ("function_declaration", "arrow_function", "function_expression")
_HANDED_ON = (b"await ", b"return ")


def async_functions(scopes: Scopes) -> Iterator[Node]:
    """The identifiers that always hold one."""
    for keyword in scopes.source.tokens("async"):
        function = keyword.parent
        if function and function.type in _NAMEABLE and (name := constant_name(scopes, function)):
            yield name


def bare_calls(scopes: Scopes, declaration: Node) -> Iterator[Node]:
    """Its references that may be calls, and that no `await` or `return` plainly takes care of."""
    data = scopes.source.data
    for reference in scopes.references(declaration):
        start, end = reference.byte_range
        if data.startswith((b"(", b"."), end) and not data.endswith(_HANDED_ON, 0, start):
            yield reference


def misused_promises(
    scopes: Scopes, path: str, locator: Locator, functions: Iterable[tuple[Node, str | None]]
) -> tuple[Use, ...]:
    """Each function is a declaration, with the member of it that is meant if it is a namespace."""
    calls = []
    for declaration, member in functions:
        for callee in bare_calls(scopes, declaration):
            if member and callee.parent is not None:
                callee = callee.parent
                if (scopes.source.member_name(callee) or [None])[0] != member:
                    continue
            if call_of(callee):
                calls.append((callee.parent, scopes.source.text(callee)))
    return solve(JavaScriptReader(scopes, path, locator), (), promises=calls).uses if calls else ()
