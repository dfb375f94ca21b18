"""Two questions of control flow. In doubt, both answer so that nothing is reported."""

from tree_sitter import Node

from cskill.languages.javascript.syntax.scopes import VARIABLES, Scopes
from cskill.languages.javascript.syntax.source import (
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    call_of,
    has_token,
    is_field,
    operator,
    parts,
    unwrapped,
)

EVALUATES_ALL_PARTS = frozenset(
    (
        *VARIABLES,
        *("arguments", "array", "assignment_expression", "await_expression", "call_expression"),
        *("computed_property_name", "export_statement", "expression_statement", "member_expression"),
        *("new_expression", "object", "pair", "parenthesized_expression", "return_statement"),
        *("sequence_expression", "spread_element", "subscript_expression", "template_string"),
        *("template_substitution", "unary_expression", "variable_declarator", "class_heritage"),
        *("class_declaration", "class", "class_body", "class_static_block"),
    )
)
EVALUATES_ONE_PART = {
    "if_statement": "condition",
    "while_statement": "condition",
    "ternary_expression": "condition",
    "switch_statement": "value",
    "for_in_statement": "right",
    "augmented_assignment_expression": "left",
}
SHORT_CIRCUITS = ("&&", "||", "??")
_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_MAX_CALLS_FOLLOWED = 3


def runs_at_load(scopes: Scopes, node: Node, calls_left: int = _MAX_CALLS_FOLLOWED) -> bool:
    """Whether loading the module certainly evaluates the node, with nothing to catch its failure."""
    while (parent := node.parent) is not None:
        kind = parent.type
        if kind in ("program", "statement_block"):
            if _may_leave_before(scopes, parent, node):
                return False
        elif kind in FUNCTIONS:
            return is_field(parent, "body", node) and _is_called_at_load(scopes, parent, calls_left)
        elif kind == "binary_expression":
            if operator(parent) in SHORT_CIRCUITS and not is_field(parent, "left", node):
                return False
        elif kind == "field_definition":
            if not has_token(parent, "static"):
                return False
        elif kind in EVALUATES_ONE_PART:
            if not is_field(parent, EVALUATES_ONE_PART[kind], node):
                return False
        elif kind not in EVALUATES_ALL_PARTS or (
            kind in ("call_expression", "subscript_expression")
            and node.start_byte > parent.start_byte
            and is_optional_chain(parent)
        ):
            return False
        node = parent
    return node.type == "program"


def is_optional_chain(node: Node | None) -> bool:
    """Whether a `?.` in or before this call or access can skip its arguments."""
    while node is not None:
        if has_token(node, "optional_chain") or has_token(node, "?."):
            return True
        node = node.child_by_field_name("function") or node.child_by_field_name("object")
    return False


def _may_leave_before(scopes: Scopes, block: Node, statement: Node) -> bool:
    if scopes.source.data.find(b"return", block.start_byte, statement.start_byte) < 0:
        return False
    earlier = (part for part in block.named_children if part.start_byte < statement.start_byte)
    return any(own_statements(part, ("return_statement",)) for part in earlier)


def constant_name(scopes: Scopes, function: Node) -> Node | None:
    """The identifier that always holds this function."""
    holder = function if function.type in FUNCTION_DECLARATIONS else function.parent
    name = holder.child_by_field_name("name") if holder is not None else None
    return name if name and name.type == "identifier" and scopes.constant_value(name) == function else None


def _is_called_at_load(scopes: Scopes, function: Node, calls_left: int) -> bool:
    if not calls_left or function.type == "method_definition" or has_token(function, "*"):
        return False
    name = constant_name(scopes, function)
    for callee in scopes.references(name) if name else [function]:
        while callee.parent is not None and callee.parent.type == "parenthesized_expression":
            callee = callee.parent
        if (call := call_of(callee)) is None:
            continue
        is_awaited = call.parent is not None and call.parent.type == "await_expression"
        if (is_awaited or not has_token(function, "async")) and runs_at_load(scopes, call, calls_left - 1):
            return True
    return False


def own_statements(node: Node, kinds: tuple[str, ...]) -> list[Node]:
    """The statements of these kinds under a node, outside nested functions."""
    found, pending = [], [node]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in kinds:
            found.append(node)
        elif kind != "expression_statement" and kind.endswith(
            ("_statement", "_block", "_clause", "switch_body", "switch_case", "switch_default")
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
