"""What a module's top-level names hold, as far as can be told without running it."""

from collections.abc import Mapping

from tree_sitter import Node

from cskill.base.text import Locator
from cskill.contract import ACTION
from cskill.languages.javascript.facts.commonjs import commonjs_action
from cskill.languages.javascript.facts.summary import DEFAULT_BINDING, FUNCTION, Definition, Export
from cskill.languages.javascript.syntax.control import place_of_empty_result
from cskill.languages.javascript.syntax.places import as_node_reads
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import FUNCTIONS, Source, has_token, operator, parameters
from cskill.languages.loading import ActionFacts

COMMONJS_ACTION = "*exports.action*"
"""Stands for what a CommonJS file assigns to `exports.action`."""

_BODIES = ("statement_block", "class_body", "formal_parameters", "arguments", "template_string")
_VALUES = {
    **dict.fromkeys(FUNCTIONS, FUNCTION),
    **dict.fromkeys(("string", "template_string"), "a string"),
    **dict.fromkeys(("true", "false"), "a boolean"),
    **dict.fromkeys(("class", "class_declaration"), "a class"),
    **dict.fromkeys(("undefined", "variable_declarator"), "undefined"),
    "number": "a number",
    "null": "null",
    "object": "an object",
    "array": "an array",
    "regex": "a regular expression",
    "unary_expression": "the result of an operator",
}


def define(
    scopes: Scopes, name: str, imports: Mapping[str, Export], path: str, locator: Locator
) -> Definition:
    is_lost = False
    if name == COMMONJS_ACTION:
        start, is_lost = commonjs_action(scopes.source)
    else:
        start = starting_point(scopes, name)
    if start is None:
        return Definition((0, 0))
    place = start.byte_range if start.type == "identifier" else (start.start_byte, start.start_byte + 1)
    if is_lost:
        return Definition(place, "undefined once this object replaces `exports`")
    node = scopes.follow(start)
    if node is None:
        return Definition(place)
    if node.type == "identifier" and scopes.scope_of(node) == scopes.source.root:
        return Definition(place, alias_of=imports.get(scopes.source.text(node)))
    value = value_of(node) if not scopes.source.root.has_error or node.type in FUNCTIONS else None
    if value != FUNCTION:
        # Code in a string can reassign anything, and a module can have an `undefined` of its own.
        is_unsure = (
            any(scopes.identifiers("eval")) or scopes.has_escaped_names or "undefined" in scopes.top_level
        )
        return Definition(place, None if is_unsure else value)
    try:
        return Definition(place, value, facts=_shape_of(scopes, node, path, locator))
    except RecursionError:
        return Definition(place, value)


def _shape_of(scopes: Scopes, function: Node, path: str, locator: Locator) -> ActionFacts:
    """What the action does with `args` is added once its imports are known."""
    declared = parameters(function)
    # With a default, it is usually meant for tests. But `action(agent, prompt = '')` has the former form.
    is_former = bool(declared) and scopes.source.text(declared[0]).lower().endswith("agent")
    optional = ("rest_pattern",) if is_former else ("assignment_pattern", "rest_pattern")
    second = next((it for it in declared[1:2] if it.type not in optional), None)
    empty = place_of_empty_result(scopes, function)
    name = function.child_by_field_name("name") or function.children[0]
    return ActionFacts(
        path,
        locator.span(name.byte_range),
        second_parameter=locator.span(second.byte_range) if second is not None else None,
        returns_nothing=locator.span(empty.byte_range) if empty is not None else None,
    )


def defines_action(data: bytes) -> bool:
    """Of a file that may have any extension, such as a TypeScript one that parses only in part."""
    source = Source(as_node_reads(data))
    for token in source.tokens(ACTION):
        around = source.ancestors(token)
        if "identifier" not in token.type or any(node.type in _BODIES for node in around) or len(around) < 2:
            continue
        if source.text(around[-2]).startswith(("export ", "export{", "exports.", "module.exports")):
            return True
    return False


def value_of(node: Node | None) -> str | None:
    if node is not None and node.type == "binary_expression" and operator(node) not in ("||", "&&", "??"):
        return "the result of an operator"
    return _VALUES.get(node.type) if node is not None else None


def default_export(scopes: Scopes) -> Node | None:
    """The expression after `export default`."""
    for statement in scopes.source.root.named_children:
        if statement.type == "export_statement" and has_token(statement, "default"):
            return statement.child_by_field_name("value")
    return None


def starting_point(scopes: Scopes, name: str) -> Node | None:
    if name == DEFAULT_BINDING:
        return default_export(scopes)
    return next(iter(scopes.top_level.get(name, ())), None)
