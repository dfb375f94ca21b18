"""How far a module's load is understood. What is not listed here might do anything.

Inert code defines no global, writes no file, hooks nothing, and neither ends the process nor waits for ever.
It may throw, as the load then fails all the same. It also makes no getter and no method that the language
calls by itself, so for as long as all code has been inert, reading and converting values is inert too.
"""

from typing import NamedTuple

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.javascript.facts.evaluation import (
    EVALUATE_ALL_PARTS,
    NAMES,
    Step,
    evaluate,
    is_await_in_disguise,
)
from cskill.languages.javascript.facts.load_time import built_in, request_of
from cskill.languages.javascript.facts.summary import Request
from cskill.languages.javascript.syntax.places import Place
from cskill.languages.javascript.syntax.scopes import Scopes, bound_names
from cskill.languages.javascript.syntax.source import (
    ACCESSES,
    FUNCTION_DECLARATIONS,
    FUNCTION_VALUES,
    FUNCTIONS,
    arguments,
    has_token,
    operator,
    parts,
    unwrapped,
)

IMPLICIT_MEMBERS = frozenset(("then", "toJSON", "toString", "valueOf", "__proto__", "prototype"))
"""The language calls these by itself, or they lead to members that it does."""

_SYNTAX = (EVALUATE_ALL_PARTS - {"using_declaration", "computed_property_name"}) | {
    *FUNCTION_VALUES,
    *("program", "statement_block", "empty_statement", "comment", "hash_bang_line", "variable_declarator"),
    *("import_statement", "export_clause", "namespace_export", "meta_property", "import", "optional_chain"),
    *("if_statement", "else_clause", "switch_statement", "switch_body", "switch_case", "switch_default"),
    *("try_statement", "catch_clause", "finally_clause", "break_statement", "continue_statement"),
    *("binary_expression", "ternary_expression", "class", "class_declaration", "identifier", "this"),
    *("array_pattern", "object_pattern", "rest_pattern", "assignment_pattern", "object_assignment_pattern"),
    *("string", "string_fragment", "escape_sequence", "number", "regex", "true", "false", "null"),
    "undefined",
}
_KEYS = ("property_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_WRITES = (
    "assignment_expression",
    "augmented_assignment_expression",
    "update_expression",
    "for_in_statement",
)
_OWN_OBJECTS = FUNCTIONS | {"object", "class", "class_declaration"}
_CALLS = lazy_pattern(
    r"(Weak)?(Map|Set)|(Type|Range)?Error|RegExp|Date(\.now)?|URL|Text(En|De)coder|Symbol(\.for)?|String"
    r"|Number(\.is[A-Z]\w+)?|Boolean|BigInt|parse(Int|Float)|Math\.[a-z]\w+|Array\.isArray|Object\.(freeze|keys|values|entries)"
    r"|console\.(log|info|warn|error|debug)|process\.cwd|path\.[a-z]\w+|os\.(homedir|tmpdir|platform)"
    r"|url\.(URL|fileURLToPath|pathToFileURL)|module\.createRequire|util\.promisify"
    r"|fs\.(exists|readFile|readdir)Sync|fs\.promises\.(readFile|readdir)"
)
"""None of these calls a function that it is given."""
_CALLS_WITH_ONE_ARGUMENT = ("JSON.parse", "JSON.stringify")
_METHODS_OF_LITERALS = ("join", "trim", "split", "slice", "includes", "toLowerCase", "toUpperCase")


class Trace(NamedTuple):
    steps: tuple[Place | Request, ...] = ()
    """The names, members and `throw`s that inert code leads to, and what it loads between them."""
    is_whole: bool = False
    """All of the module's own load is inert."""


def trace(scopes: Scopes, *, may_wait: bool) -> Trace:
    """While a module waits, others run, so only the last to run `may_wait`."""
    if scopes.has_escaped_names:
        return Trace()
    judge, found = _Judge(scopes, may_wait), list[Place | Request]()
    node = None
    for step in evaluate(scopes, direct_only=False):
        node = step.node
        if step.is_direct and (request := request_of(scopes, node)):
            is_awaited = node.parent is not None and node.parent.type == "await_expression"
            if request.kind == "dynamic" and not (may_wait and is_awaited):
                return Trace(tuple(found))
            found.append(request)
        elif not judge.is_inert(step):
            return Trace(tuple(found))
        elif step.is_direct and node.type in NAMES:
            found.append(node.byte_range)
        elif step.is_direct and node.type in ACCESSES and (member := scopes.source.member_name(node)):
            found.append(member[1])
        elif step.is_direct and node.type == "throw_statement":
            return Trace((*found, node.children[0].byte_range), True)
    return Trace(tuple(found), node == scopes.source.root)


class _Judge:
    """Of each step in turn. Its parts were judged before it."""

    def __init__(self, scopes: Scopes, may_wait: bool) -> None:
        self._scopes = scopes
        self._source = scopes.source
        self._may_wait = may_wait
        self._owns_exports = True

    def is_inert(self, step: Step) -> bool:
        node = step.node
        kind, field = node.type, node.child_by_field_name
        if kind == "await_expression" or is_await_in_disguise(self._scopes, node):
            return self._may_wait
        if kind in ("call_expression", "new_expression"):
            return self._is_inert_call(node, step.entered)
        if kind in _WRITES:
            return not has_token(node, "await") and self._is_inert_write(node)
        if kind in _KEYS:
            return self._is_plain_key(node)
        if kind in ("pair", "pair_pattern", "subscript_expression"):
            key = field("key") or field("index")
            return key is not None and key.type != "identifier" and self._is_plain_key(key)
        if kind == "method_definition":
            return self._is_plain_member(node)
        if kind == "class_body":
            return all(map(self._is_inert_in_class, parts(node)))
        if kind in FUNCTION_DECLARATIONS:
            # Outside strict mode, one in a block replaces a function around it.
            block = node.parent
            is_in_a_function = (
                block is not None and block.parent is not None and block.parent.type in FUNCTIONS
            )
            return is_in_a_function or (block is not None and block.type in ("program", "export_statement"))
        return kind in _SYNTAX and operator(node) != "delete"

    def _is_plain_key(self, key: Node) -> bool:
        name = self._source.name(key)
        is_constant = key.type in (*_KEYS, "private_property_identifier", "string", "number")
        return is_constant and name not in IMPLICIT_MEMBERS and "\\" not in name

    def _is_plain_member(self, member: Node) -> bool:
        key = member.child_by_field_name("name") or member.child_by_field_name("property")
        is_accessor = any(has_token(member, word) for word in ("get", "set", "static get"))
        return key is not None and self._is_plain_key(key) and not is_accessor

    def _is_inert_in_class(self, member: Node) -> bool:
        """Inert code makes no instance, so only what is static can run."""
        if member.type == "class_static_block":
            return True
        if has_token(member, "static") or has_token(member, "static get"):
            return self._is_plain_member(member)
        return not has_token(member, "computed_property_name")

    def _is_inert_call(self, call: Node, entered: Node | None) -> bool:
        if entered is not None:
            # Among the promises of `Promise.all`, others run while it waits.
            is_joined = call.parent is not None and call.parent.type == "array"
            return not (has_token(entered, "async") and (is_joined or not self._may_wait))
        callee = call.child_by_field_name("function") or call.child_by_field_name("constructor")
        name = built_in(self._scopes, callee)
        if name in _CALLS_WITH_ONE_ARGUMENT:
            return [part.type != "spread_element" for part in arguments(call)] == [True]
        if callee is not None and callee.type == "member_expression":
            owner, method = self._scopes.follow(parts(callee)[0]), self._source.text(parts(callee)[-1])
            if owner is not None and owner.type in ("array", "string", "template_string"):
                return method in _METHODS_OF_LITERALS
        return bool(_CALLS.fullmatch(name))

    def _is_inert_write(self, write: Node) -> bool:
        """To a declared variable, or to an object that the module made."""
        target = unwrapped(parts(write)[0])
        if target is None or target.type not in ACCESSES:
            is_plain = target is not None and all(part.type == "identifier" for part in parts(target))
            is_declaration = write.child_by_field_name("kind") is not None
            return is_declaration or (is_plain and all(map(self._scopes.scope_of, bound_names(target))))
        if built_in(self._scopes, target) == "module.exports":
            self._owns_exports &= write.type == "assignment_expression" and self._is_own(parts(write)[-1])
            return write.type != "for_in_statement"
        owner = parts(target)[0]
        is_export = built_in(self._scopes, owner) in ("exports", "module.exports")
        return self._owns_exports if is_export else self._is_own(owner)

    def _is_own(self, expression: Node) -> bool:
        value = self._scopes.follow(expression)
        return value is not None and value.type in _OWN_OBJECTS
