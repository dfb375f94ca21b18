"""What a module's top-level names hold, as far as can be told without running it."""

from collections.abc import Mapping

from tree_sitter import Node

from cskill.javascript.commonjs import commonjs_action
from cskill.javascript.places import Locator
from cskill.javascript.scopes import Scopes
from cskill.javascript.source import FUNCTIONS, has_token, operator
from cskill.javascript.summary import DEFAULT_BINDING, FUNCTION, Definition, Export
from cskill.javascript.usage import action_facts

COMMONJS_ACTION = "*exports.action*"
"""Stands for what a CommonJS file assigns to `exports.action`."""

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
        start = _starting_point(scopes, name)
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
        # Code in a string can reassign anything.
        return Definition(place, None if any(scopes.identifiers("eval")) else value)
    try:
        return Definition(place, value, facts=action_facts(scopes, node, path, locator))
    except RecursionError:
        return Definition(place, value)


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


def _starting_point(scopes: Scopes, name: str) -> Node | None:
    if name == DEFAULT_BINDING:
        return default_export(scopes)
    return next(iter(scopes.top_level.get(name, ())), None)
