"""What a CommonJS file leaves in `module.exports.action`, where plain assignments say it all."""

from tree_sitter import Node

from cskill.contract import ACTION
from cskill.languages.javascript.syntax.control import own_statements
from cskill.languages.javascript.syntax.source import FUNCTIONS, Source, parts

_UNKNOWN = None, False


def commonjs_action(source: Source) -> tuple[Node | None, bool]:
    """The action's expression; or, with True, the object that replaced `exports` and has no action."""
    if own_statements(source.root, ("return_statement",)):
        return _UNKNOWN
    action = replacement = None
    explained = 0
    for statement in source.root.named_children:
        assignment = next(iter(parts(statement)), None) if statement.type == "expression_statement" else None
        if assignment is None or assignment.type != "assignment_expression":
            continue
        left, right = parts(assignment)[0], parts(assignment)[-1]
        target = source.text(left)
        if target.startswith(("exports.", "module.exports")):
            explained += 1 + target.startswith("module")
        if target == "module.exports":
            members = _members(source, right)
            if members is None:
                return _UNKNOWN
            action, replacement = members.get(ACTION), right
        elif target == f"module.exports.{ACTION}" or (target == f"exports.{ACTION}" and replacement is None):
            action = right
        elif target.startswith("module.exports["):
            return _UNKNOWN
    # Any other mention could change the outcome.
    if explained != sum(_is_code(token) for word in ("exports", "module") for token in source.tokens(word)):
        return _UNKNOWN
    if any(
        _is_the_modules_own(source, token) for word in ("this", "arguments") for token in source.tokens(word)
    ):
        return _UNKNOWN
    return (action, False) if action is not None or replacement is None else (replacement, True)


def _is_code(token: Node) -> bool:
    """A string can reach `exports` only as an index of `module`, which is itself a mention."""
    return token.type != "string_fragment"


def _is_the_modules_own(source: Source, token: Node) -> bool:
    """Outside functions and classes, `this` and `arguments[0]` are `exports`."""
    owners = (FUNCTIONS - {"arrow_function"}) | {"class_body"}
    is_word = token.type in ("this", "identifier")
    return is_word and not any(around.type in owners for around in source.ancestors(token))


def _members(source: Source, literal: Node) -> dict[str, Node] | None:
    if literal.type != "object":
        return None
    members = {}
    for member in parts(literal):
        key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
        if key.type in ("spread_element", "computed_property_name"):
            return None
        members[source.name(key)] = member.child_by_field_name("value") or member
    return members
