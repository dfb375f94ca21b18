"""What loading a module evaluates, in order."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from cskill.languages.javascript.syntax.control import is_awaited, own_statements
from cskill.languages.javascript.syntax.scopes import VARIABLES, Scopes
from cskill.languages.javascript.syntax.source import (
    ACCESSES,
    FUNCTIONS,
    arguments,
    has_token,
    operator,
    parameters,
    parts,
    unwrapped,
)

NAMES = ("identifier", "shorthand_property_identifier")
EVALUATE_ALL_PARTS = frozenset(
    (
        *VARIABLES,
        *("arguments", "array", "await_expression", "class_heritage", "export_statement"),
        *("expression_statement", "member_expression", "new_expression", "object", "pair"),
        *("parenthesized_expression", "return_statement", "sequence_expression", "spread_element"),
        *("template_string", "template_substitution", "throw_statement", "unary_expression"),
        *("update_expression", "computed_property_name"),
    )
)
_EVALUATED_FIRST = {
    **dict.fromkeys(("if_statement", "while_statement", "ternary_expression"), "condition"),
    **dict.fromkeys(("switch_statement", "variable_declarator"), "value"),
    "for_in_statement": "right",
}
_LEAVES = FUNCTIONS | {*NAMES, "import_statement", "export_clause", "string", "regex", "class_body"}
_SHORT_CIRCUITS = ("&&", "||", "??")
_MAX_NODES = 50_000
_MAX_CALLS_FOLLOWED = 3


class Step(NamedTuple):
    """A node whose parts have been evaluated. The body of a function comes after its call."""

    node: Node
    moment: int
    """How far the top level has come: the node's own offset, or that of the call which leads to it."""
    is_direct: bool
    """No condition guards it, and nothing catches its failure."""
    entered: Node | None = None
    """For a call: the function whose steps come next."""


class AtLoad:
    """The direct steps of a module. They run unless other code ends the load first."""

    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes

    @cached_property
    def steps(self) -> list[Step]:
        return list(evaluate(self._scopes, direct_only=True))

    @cached_property
    def _names(self) -> set[int]:
        return {step.node.start_byte for step in self.steps if step.node.type in NAMES}

    def __contains__(self, identifier: Node) -> bool:
        return identifier.start_byte in self._names


def evaluate(scopes: Scopes, *, direct_only: bool) -> Iterator[Step]:
    """The last step is the program, unless there is a direct `throw` or the top level is very long."""
    followed: set[int] = set()
    pending: list[tuple[Node, int | None, int, bool, bool]] = [(scopes.source.root, None, 0, True, False)]
    for _ in range(_MAX_NODES):
        if not pending:
            return
        node, caller, depth, is_direct, has_parts_done = pending.pop()
        kind = node.type
        if not has_parts_done and kind not in _LEAVES and node.named_child_count:
            direct, guarded = _parts_in_order(scopes, node, kind)
            pending.append((node, caller, depth, is_direct, True))
            if not direct_only:
                pending += [(part, caller, depth, False, False) for part in reversed(guarded)]
            pending += [(part, caller, depth, is_direct, False) for part in reversed(direct)]
            continue
        moment = node.start_byte if caller is None else caller
        is_followed = kind == "call_expression" and depth < _MAX_CALLS_FOLLOWED
        function = _function_run_by(scopes, node) if is_followed else None
        yield Step(node, moment, is_direct, function)
        if kind == "throw_statement" and is_direct:
            return
        if function is not None and not (direct_only and function.id in followed):
            followed.add(function.id)
            pending.append((parts(function)[-1], moment, depth + 1, is_direct, False))
            if not direct_only:
                pending += [(it, moment, depth + 1, False, False) for it in reversed(parameters(function))]


def _parts_in_order(scopes: Scopes, node: Node, kind: str) -> tuple[list[Node], list[Node]]:
    """Those that are evaluated whenever the node is, and then the others."""
    children = node.named_children
    count = 0
    if kind in EVALUATE_ALL_PARTS:
        count = len(children)
    elif kind in _EVALUATED_FIRST:
        first = node.child_by_field_name(_EVALUATED_FIRST[kind])
        return [part for part in children if part == first], [part for part in children if part != first]
    elif kind in ("program", "statement_block"):
        returning = (at for at, part in enumerate(children, 1) if _may_return(scopes, part))
        count = next(returning, len(children))
    elif kind in ("call_expression", "subscript_expression"):
        count = 1 if _is_optional_chain(node) else len(children)
    elif kind == "binary_expression":
        count = 1 if operator(node) in _SHORT_CIRCUITS else len(children)
    elif kind == "augmented_assignment_expression":
        count = 0 if operator(node)[:-1] in _SHORT_CIRCUITS else len(children)
    elif kind == "assignment_expression":
        # A variable is looked up only once its new value is there.
        target = unwrapped(children[0])
        return children if target is not None and target.type in ACCESSES else children[::-1], []
    elif kind == "array_pattern":
        count = len(children) if all(part.type == "identifier" for part in children) else 0
    elif kind in ("class", "class_declaration"):
        heritage = [part for part in children if part.type == "class_heritage"]
        body = parts(node)[-1]
        return [*heritage, body, *filter(None, map(_static_code, body.named_children))], []
    return children[:count], children[count:]


def _static_code(member: Node) -> Node | None:
    if member.type == "class_static_block":
        return member.child_by_field_name("body")
    is_static_field = member.type == "field_definition" and has_token(member, "static")
    return member.child_by_field_name("value") if is_static_field else None


def _may_return(scopes: Scopes, statement: Node) -> bool:
    has_the_word = scopes.source.data.find(b"return", *statement.byte_range) >= 0
    return has_the_word and bool(own_statements(statement, ("return_statement",)))


def _is_optional_chain(node: Node | None) -> bool:
    """Whether a `?.` in or before this call or access can skip its arguments."""
    while node is not None:
        if has_token(node, "optional_chain") or has_token(node, "?."):
            return True
        node = node.child_by_field_name("function") or node.child_by_field_name("object")
    return False


def is_await_in_disguise(scopes: Scopes, node: Node) -> bool:
    """The grammar takes `await (f)()` for a call of what `await(f)` gives, and `await` for a variable."""
    word = node.children[0] if node.type == "call_expression" else node
    return word.type == "identifier" and scopes.source.text(word) == "await" and not scopes.scope_of(word)


def _function_run_by(scopes: Scopes, call: Node) -> Node | None:
    """The function of this module whose failure would be the failure of the call."""
    callee = unwrapped(call.child_by_field_name("function"))
    is_after_await = callee is not None and is_await_in_disguise(scopes, callee)
    if callee is not None and is_after_await:
        callee = next(iter(arguments(callee)), None) if len(arguments(callee)) == 1 else None
    function = scopes.follow(callee)
    if function is None or function.type not in FUNCTIONS or has_token(function, "*"):
        return None
    # In CommonJS, a `var require` holds Node's own until it is assigned.
    if _is_optional_chain(call) or scopes.source.text(parts(call)[0]) == "require":
        return None
    if is_after_await and has_token(function, "async"):
        # The `await` is of the whole chain, as in `await (f)().catch(…)`.
        is_chained = call.parent is not None and call.parent.type in (*ACCESSES, "call_expression")
        return None if is_chained else function
    return function if not has_token(function, "async") or is_awaited(scopes, call) else None
