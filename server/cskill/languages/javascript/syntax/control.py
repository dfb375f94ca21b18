"""Questions of control flow. In doubt, each is answered so that nothing is reported."""

from tree_sitter import Node

from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import (
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    has_token,
    operator,
    parts,
    unwrapped,
)

_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_MAX_CALLS_FOLLOWED = 3


def constant_name(scopes: Scopes, function: Node) -> Node | None:
    """The identifier that always holds this function."""
    holder = function if function.type in FUNCTION_DECLARATIONS else function.parent
    name = holder.child_by_field_name("name") if holder is not None else None
    return name if name and name.type == "identifier" and scopes.constant_value(name) == function else None


def own_statements(node: Node, kinds: tuple[str, ...]) -> list[Node]:
    """The statements of these kinds under a node, outside nested functions."""
    found, pending = [], [node]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in kinds:
            found.append(node)
        elif kind != "expression_statement" and kind.endswith(
            ("program", "_statement", "_block", "_clause", "switch_body", "switch_case", "switch_default")
        ):
            pending.extend(reversed(node.named_children))
    return found


def place_of_empty_result(scopes: Scopes, function: Node) -> Node | None:
    """Where a function can end with no value: a `return`, or its closing brace."""
    body = function.child_by_field_name("body")
    if body is None or body.has_error or has_token(function, "*"):
        return None
    if body.type != "statement_block":
        return body if _is_undefined(scopes, body) else None
    for statement in own_statements(body, ("return_statement",)):
        value = parts(statement)
        if not value or _is_undefined(scopes, value[0]):
            return statement
    return body.children[-1] if _completes(scopes, body, _MAX_CALLS_FOLLOWED) else None


def _is_undefined(scopes: Scopes, expression: Node) -> bool:
    node = unwrapped(expression) or expression
    if node.type == "call_expression":
        return scopes.source.data.startswith((b"console.log(", b"console.error("), node.start_byte)
    return node.type == "undefined" or (node.type == "unary_expression" and operator(node) == "void")


def _completes(scopes: Scopes, statement: Node | None, calls_left: int) -> bool:
    """Whether control can reach the end of a statement."""

    def completes(part: Node | None) -> bool:
        return _completes(scopes, part, calls_left)

    if statement is None:
        return True
    kind, field = statement.type, statement.child_by_field_name
    if kind in ("return_statement", "throw_statement"):
        return False
    if kind in ("statement_block", "else_clause"):
        return all(map(completes, reversed(parts(statement))))
    if kind in ("catch_clause", "finally_clause"):
        return completes(field("body"))
    if kind == "labeled_statement":
        return completes(field("body")) or bool(own_statements(statement, ("break_statement",)))
    if kind == "if_statement":
        return completes(field("consequence")) or completes(field("alternative"))
    if kind == "try_statement":
        handled = field("handler") is not None and completes(field("handler"))
        return (handled or completes(field("body"))) and completes(field("finalizer"))
    if kind == "switch_statement":
        cases = parts(field("body"))
        if not any(case.type == "switch_default" for case in cases) or _breaks_out(statement):
            return True
        return all(map(completes, cases[-1].children_by_field_name("body")))
    if kind in _LOOPS:
        return _loop_completes(scopes, statement, calls_left)
    return not (kind == "expression_statement" and _never_returns(scopes, statement, calls_left))


def _loop_completes(scopes: Scopes, loop: Node, calls_left: int) -> bool:
    if _breaks_out(loop):
        return True
    if loop.type == "do_statement" and not _completes(scopes, loop.child_by_field_name("body"), calls_left):
        return False
    condition = unwrapped(loop.child_by_field_name("condition"))
    if condition is not None and scopes.source.text(condition) in ("true", "1", ";"):
        return False
    # A retry loop returns, or throws on its last turn.
    exits = {found.type for found in own_statements(loop, ("return_statement", "throw_statement"))}
    return len(exits) < 2


def _breaks_out(statement: Node) -> bool:
    for jump in own_statements(statement, ("break_statement",)):
        target = jump.parent
        while target is not None and target.type not in (*_LOOPS, "switch_statement"):
            target = target.parent
        if target == statement and not parts(jump):
            return True
    return False


def _never_returns(scopes: Scopes, statement: Node, calls_left: int) -> bool:
    call = next(iter(parts(statement)), None)
    if call is not None and call.type == "await_expression":
        call = next(iter(parts(call)), None)
    callee = call.child_by_field_name("function") if call is not None else None
    if callee is None:
        return False
    if scopes.source.text(callee) in ("process.exit", "process.abort", "assert.fail"):
        return True
    function = scopes.follow(callee)
    if function is None or function.type not in FUNCTIONS:
        # An imported helper cannot be seen into, so go by its name.
        return scopes.source.text(callee).startswith(("throw", "fail", "raise", "unreachable", "assertNever"))
    body = function.child_by_field_name("body")
    if body is None or not calls_left or own_statements(body, ("return_statement",)):
        return False
    return not _completes(scopes, body, calls_left - 1)


def is_awaited(scopes: Scopes, call: Node) -> bool:
    """By itself, or as one of `Promise.all([…])`."""
    around = scopes.source.ancestors(call)
    if [node.type for node in around[:3]] == ["array", "arguments", "call_expression"]:
        is_joined = scopes.source.text(parts(around[2])[0]) == "Promise.all"
        return is_joined and is_awaited(scopes, around[2])
    return bool(around) and around[0].type == "await_expression"
