"""What loading a module certainly evaluates, in order."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.languages.javascript.syntax.control import (
    EVALUATES_ALL_PARTS,
    EVALUATES_ONE_PART,
    SHORT_CIRCUITS,
    is_awaited,
    is_optional_chain,
    own_statements,
)
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import (
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    arguments,
    has_token,
    operator,
    parts,
    unwrapped,
)

_MAX_NODES = 5000
_MAX_CALLS_FOLLOWED = 3
_CLASSES = ("class", "class_declaration")


class Evaluated(NamedTuple):
    node: Node
    """An identifier that is read or assigned, or a `throw`."""
    moment: int
    """How far the top level has come: the node's own offset, or that of the call which leads to it."""


def evaluated_at_load(scopes: Scopes) -> list[Evaluated]:
    """It stops at the first `throw`, and gives up on a very long top level."""
    found: list[Evaluated] = []
    followed: set[int] = set()
    pending: list[tuple[Node, int | None, int]] = [(scopes.source.root, None, 0)]
    for _ in range(_MAX_NODES):
        if not pending:
            break
        node, moment, depth = pending.pop()
        kind = node.type
        if kind in ("identifier", "shorthand_property_identifier", "throw_statement"):
            found.append(Evaluated(node, node.start_byte if moment is None else moment))
            if kind == "throw_statement":
                break
            continue
        function = _function_run_by(scopes, node) if kind == "call_expression" else None
        body = function.child_by_field_name("body") if function is not None else None
        if body is not None and body.id not in followed and depth < _MAX_CALLS_FOLLOWED:
            followed.add(body.id)
            pending.append((body, node.start_byte if moment is None else moment, depth + 1))
        pending += ((part, moment, depth) for part in reversed(_evaluated_parts(scopes, node, kind)))
    return found


def _evaluated_parts(scopes: Scopes, node: Node, kind: str) -> list[Node]:
    if kind in ("program", "statement_block"):
        return list(_until_a_return(scopes, node))
    if kind in ("variable_declarator", "pair"):
        return [part for part in [node.child_by_field_name("value")] if part is not None]
    if kind in _CLASSES:
        return [part for part in node.named_children if part.type == "class_heritage"]
    if kind == "augmented_assignment_expression" and operator(node)[:-1] in SHORT_CIRCUITS:
        return []
    if kind in ("augmented_assignment_expression", "update_expression", "array_pattern"):
        return node.named_children
    if kind in EVALUATES_ONE_PART:
        return [part for part in [node.child_by_field_name(EVALUATES_ONE_PART[kind])] if part is not None]
    if kind == "binary_expression":
        return parts(node)[:1] if operator(node) in SHORT_CIRCUITS else node.named_children
    if kind in ("call_expression", "subscript_expression") and is_optional_chain(node):
        return parts(node)[:1]
    return node.named_children if kind in EVALUATES_ALL_PARTS else []


def _until_a_return(scopes: Scopes, block: Node) -> Iterator[Node]:
    for statement in block.named_children:
        kind = statement.type
        if kind in FUNCTION_DECLARATIONS or kind in ("import_statement", "comment"):
            continue
        yield statement
        may_return = scopes.source.data.find(b"return", *statement.byte_range) >= 0
        if may_return and kind != "export_statement" and own_statements(statement, ("return_statement",)):
            return


def _function_run_by(scopes: Scopes, call: Node) -> Node | None:
    callee = unwrapped(call.child_by_field_name("function"))
    # The grammar takes `await (f)()` for a call of what `await(f)` gives.
    is_after_await = (
        callee is not None
        and callee.type == "call_expression"
        and scopes.source.text(parts(callee)[0]) == "await"
    )
    if callee is not None and is_after_await:
        callee = unwrapped(next(iter(arguments(callee)), None))
    function = scopes.follow(callee) if callee is not None and callee.type != "member_expression" else None
    if function is None or function.type not in FUNCTIONS or has_token(function, "*"):
        return None
    return (
        function if not has_token(function, "async") or is_after_await or is_awaited(scopes, call) else None
    )
