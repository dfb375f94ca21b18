"""What JavaScript code tests of a value, and whether it refuses one that fails the test."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Locator
from cskill.languages.javascript.facts.constants import Bound, Constants, Nodes, for_each
from cskill.languages.javascript.syntax.control import own_statements
from cskill.languages.javascript.syntax.scopes import Scopes, is_assigned
from cskill.languages.javascript.syntax.source import (
    ACCESSES,
    FUNCTIONS,
    call_of,
    has_token,
    inside_quotes,
    is_field,
    operator,
    parameters,
    parts,
    unwrapped,
)
from cskill.languages.steps import COMPLAINT, Absence, Comparison, Parameter, Text

_PARSER = b"JSON.parse"
_EQUAL, _UNEQUAL = ("===", "=="), ("!==", "!=")
_NOTHING = ("undefined", "null", "''", '""')
_TYPE_TEST = lazy_pattern(r"Array\.isArray|Number\.is(Finite|Integer|SafeInteger)|Boolean")
_NEEDS_ITS_ARGUMENT = lazy_pattern(
    r"(fs\w*(\.promises)?|path)\.\w+|(read|write)File(Sync)?|fetch|URL|encodeURIComponent"
)
_TESTS = ("if_statement", "ternary_expression", "while_statement", "do_statement", "switch_statement")


class JavaScriptConditions:
    def __init__(self, scopes: Scopes, locator: Locator) -> None:
        self._scopes = scopes
        self._source = scopes.source
        self._constants = Constants(scopes)
        self._locator = locator
        self._first_exits: dict[Node, int] = {}

    def texts(self, handle: Node) -> Sequence[Text | Parameter] | None:
        found: list[Text | Parameter] = []
        values = self._constants.values(handle)
        for node in values or ():
            function = self._scopes.function_at(node.start_byte)
            if node in parameters(function):
                found.append(Parameter(function, parameters(function).index(node)))
            elif text := self._text(node):
                found.append(text)
        return found if values is not None and len(found) == len(values) else None

    def absence(self, handle: Node | Bound) -> Absence | None:
        if isinstance(handle, Bound):
            return self._default(handle.pattern.child_by_field_name("right"))
        parent = handle.parent
        if parent is None:
            return None
        if parent.type in ACCESSES and is_field(parent, "object", handle):
            if not has_token(parent, "optional_chain"):
                return "breaks"
        elif parent.type == "ternary_expression" and not is_field(parent, "condition", handle):
            return self._default(next(it for it in parts(parent)[:0:-1] if it != handle))
        elif parent.type == "arguments" and parent.parent is not None:
            callee = self._source.text(parts(parent.parent)[0])
            if not _TYPE_TEST.fullmatch(callee):
                return (
                    "breaks" if _NEEDS_ITS_ARGUMENT.fullmatch(callee) and parts(parent)[0] == handle else None
                )
            handle = parent.parent
        elif parent.type in ("template_substitution", "spread_element") or operator(parent) in tuple("+-*/%"):
            return None if parent.parent and parent.parent.type == "object" else "breaks"
        elif operator(parent) == "of":
            return "breaks"
        elif operator(parent) in ("||", "??") and not self._is_condition(parent):
            return self._default(next(it for it in parts(parent) if it != handle))
        elif operator(parent) in ("||=", "??=") or is_assigned(handle):
            return "allowed"
        elif not (operator(parent) or self._is_condition(handle)):
            return None
        return "refused" if self._is_refused_if_missing(handle) else "allowed"

    def comparison(self, handle: Node | Bound) -> Comparison | None:
        parent = None if isinstance(handle, Bound) else handle.parent
        if parent is None or isinstance(handle, Bound):
            return None
        outer, sign = parent.parent, operator(parent)
        if parent.type == "switch_statement":
            cases = parts(parent.child_by_field_name("body"))
            labels = [label for case in cases if (label := case.child_by_field_name("value"))]
            default = next((case for case in cases if case.type == "switch_default"), None)
            is_left = default is None and not own_statements(parent, ("break_statement",))
            refuses = self._refuses(default) or (is_left and self._refuses(_next(parent)))
            return self._compared(for_each(labels, self._constants.values), refuses)
        if sign in (*_EQUAL, *_UNEQUAL):
            other = next(it for it in parts(parent) if it != handle)
            if other.type in ("undefined", "null", "number", "true", "false"):
                return None
            return self._compared(
                self._constants.values(other), self._is_refused(parent, sign in _UNEQUAL, handle)
            )
        if sign == "in" and parent.type == "binary_expression" and is_field(parent, "left", handle):
            return self._compared(
                self._constants.keys(parts(parent)[-1]), self._is_refused(parent, False, handle)
            )
        if parent.type == "subscript_expression" and is_field(parent, "index", handle):
            return (
                None
                if is_assigned(parent)
                else self._looked_up(parent, self._constants.keys(parts(parent)[0]))
            )
        if parent.type != "arguments" or outer is None:
            return None
        callee = parts(outer)[0]
        method = (self._source.member_name(callee) or [""])[0] if callee.type in ACCESSES else ""
        if method == "get":
            return self._looked_up(outer, self._constants.items(parts(callee)[0]))
        if method in ("has", "includes"):
            found = self._constants.items(parts(callee)[0])
        elif method in ("hasOwn", "hasOwnProperty", "call") and parts(parent)[-1] == handle:
            found = self._constants.keys(parts(callee if method == "hasOwnProperty" else parent)[0])
        else:
            is_test = self._is_condition(outer) and self._scopes.follow(callee) == callee
            is_test = is_test and not _TYPE_TEST.fullmatch(self._source.text(callee))
            return Comparison(None) if is_test or method == "indexOf" else None
        return self._compared(found, self._is_refused(outer, False, handle))

    def case(self, handle: Node | Bound) -> str | None:
        node, case = handle.pattern if isinstance(handle, Bound) else handle, ""
        own = node
        for parent in self._source.ancestors(node):
            field = parent.child_by_field_name
            if parent.type in FUNCTIONS:
                # Nothing tells when an inner function is called.
                return case if self._scopes.function_at(parent.start_byte - 1).type not in FUNCTIONS else None
            if self._tests_only(own, parent, node):
                pass
            elif parent.type == "statement_block" and self._first_exit(parent) < node.start_byte:
                return None
            elif parent.type in ("if_statement", "ternary_expression") and field("condition") != node:
                label = "" if self._parses_any_string(parent) else self._label(field("condition"))
                if label is None and not (
                    field("alternative") == node and self._refuses(field("consequence"))
                ):
                    return None
                case = case or (label if label and field("consequence") == node else "")
            elif parent.type == "switch_case":
                case = case or self._source.string(self._scopes.follow(field("value"))) or "?"
            elif self._is_side_path(parent, node):
                return None
            node = parent
        return case

    def is_not_json(self, handle: Node | Bound) -> bool:
        if isinstance(handle, Bound) or _PARSER not in self._source.data:
            return False
        node = handle
        for parent in self._source.ancestors(node):
            field = parent.child_by_field_name
            if node in (field("handler"), field("alternative")) and self._parses(
                field("body") or field("consequence")
            ):
                return True
            node = parent
        return False

    def _parses(self, node: Node | None) -> bool:
        return node is not None and self._source.data.find(_PARSER, *node.byte_range) >= 0

    def _parses_any_string(self, choice: Node) -> bool:
        """`if (typeof text === 'string') JSON.parse(text)`, whose test a prompt always passes."""
        test = re.fullmatch(
            r"""\(?typeof (\w+) ===? ['"]string['"]\)?""", self._source.text(parts(choice)[0])
        )
        return test is not None and f"JSON.parse({test[1]})" in self._source.text(parts(choice)[1])

    def _tests_only(self, value: Node, choice: Node, branch: Node) -> bool:
        """A test of the value itself, as in `name && name.trim()`, says nothing of the rest of the prompt."""
        is_choice = choice.type == "ternary_expression" or operator(choice) == "&&"
        if not is_choice or branch not in parts(choice)[1:2]:
            return False
        tested = re.sub(r"^typeof | [!=]==? \S+$", "", self._source.text(parts(choice)[0]))
        return f"{self._source.text(value)}.".startswith(f"{tested}.")

    def _is_side_path(self, parent: Node, node: Node) -> bool:
        handler = parent.child_by_field_name("handler")
        if handler is not None:
            return handler == node or not self._refuses(handler)
        return operator(parent) in ("&&", "??") and is_field(parent, "right", node)

    def _text(self, node: Node) -> Text | None:
        if (text := self._source.string(node)) is not None:
            return Text(text, self._locator.span(inside_quotes(node)))
        is_name = node.type in ("number", "property_identifier", "shorthand_property_identifier")
        return Text(self._source.text(node), self._locator.span(node.byte_range)) if is_name else None

    def _compared(self, nodes: Nodes, refuses_others: bool) -> Comparison:
        return Comparison.of([self._text(node) for node in nodes or ()], refuses_others)

    def _looked_up(self, access: Node, keys: Nodes) -> Comparison:
        """`table[value]`, which refuses other values if what it gives must be there."""
        holder = access.parent
        variable = parts(holder)[0] if holder is not None and holder.type == "variable_declarator" else None
        results = self._scopes.references(variable)[:1] if variable is not None else [access]
        refuses = any(call_of(it) or self.absence(it) == "refused" for it in results)
        return self._compared(keys, refuses)

    def _default(self, other: Node | None) -> Absence | None:
        return other and ("allowed" if self._source.text(other) in _NOTHING else "replaced")

    def _is_condition(self, node: Node) -> bool:
        while (parent := node.parent) is not None:
            if parent.type in _TESTS:
                return node in (parent.child_by_field_name("condition"), parent.child_by_field_name("value"))
            if parent.type != "parenthesized_expression" and operator(parent) not in ("&&", "||", "!"):
                break
            node = parent
        return False

    def _is_refused_if_missing(self, value: Node) -> bool:
        node, parent = value, value.parent
        while parent is not None and (is_field(parent, "object", node) or is_field(parent, "function", node)):
            node, parent = parent, parent.parent
        is_type = parent is not None and operator(parent) == "typeof"
        test = parent.parent if parent is not None and is_type else parent
        if test is None or operator(test) not in (*_EQUAL, *_UNEQUAL):
            return self._is_refused(node, False, value)
        other = next(it for it in parts(test) if it not in (node, parent))
        is_loosely_null = other.type == "null" and operator(test) in ("==", "!=")
        is_equal = self._source.name(other) == "undefined" or is_loosely_null
        return self._is_refused(test, is_equal == (operator(test) in _EQUAL), None)

    def _is_refused(self, test: Node, outcome: bool, subject: Node | None) -> bool:
        """Whether a test with this outcome leads to a refusal. Tests of `subject` may stand beside it."""
        while (parent := test.parent) is not None and parent.type != "if_statement":
            sign = operator(parent)
            if sign == "!":
                outcome = not outcome
            elif sign in ("&&", "||") and outcome != (sign == "||"):
                other = next(it for it in parts(parent) if it != test)
                if subject is None or self._variables_in(other) != {self._source.text(subject)}:
                    return False
            elif sign not in ("&&", "||") and parent.type != "parenthesized_expression":
                return False
            test = parent
        if parent is None:
            return False
        return (
            self._refuses(parent.child_by_field_name("consequence"))
            if outcome
            else self._rest_refuses(parent)
        )

    def _variables_in(self, test: Node) -> set[str]:
        words = re.findall(r"""[\w$.]+|'[^']*'|"[^"]*\"""", self._source.text(test))
        return {it for it in words if it[0] not in "'\"" and it not in ("typeof", "undefined", "null")}

    def _rest_refuses(self, choice: Node | None) -> bool:
        """Whether a chain of `if`s on a value ends in a refusal."""
        while choice is not None and choice.type == "if_statement":
            other = parts(choice.child_by_field_name("alternative"))
            if not other and _last(choice.child_by_field_name("consequence")).type != "return_statement":
                return False
            choice = other[0] if other else _next(choice)
            if choice is not None and choice.type == "if_statement" and not self._label(parts(choice)[0]):
                return False
        return self._refuses(choice)

    def _refuses(self, branch: Node | None) -> bool:
        if branch is None or (last := _last(branch)).type not in ("throw_statement", "return_statement"):
            return False
        if len(own_statements(branch, ("return_statement", "throw_statement", "if_statement"))) > 1:
            return False
        result = self._scopes.follow(next(iter(parts(last)), None)) or last
        return last.type == "throw_statement" or bool(COMPLAINT.search(self._source.text(result)))

    def _label(self, condition: Node | None) -> str | None:
        """The `add` in `operation === 'add'`, or the first of several."""
        test = unwrapped(condition)
        while test is not None and operator(test) == "||":
            test = unwrapped(parts(test)[0])
        if test is None or operator(test) not in _EQUAL or operator(parts(test)[0]) == "typeof":
            return None
        return next(filter(None, (self._source.string(self._scopes.follow(it)) for it in parts(test))), None)

    def _first_exit(self, block: Node) -> int:
        """The end of the first `if` that may leave with a result, and not for one case of a choice."""
        if block not in self._first_exits:
            exits = (
                statement.end_byte
                for statement in parts(block)
                if statement.type == "if_statement"
                and own_statements(statement, ("return_statement", "continue_statement"))
                and not (self._label(parts(statement)[0]) or self._refuses(parts(statement)[1]))
            )
            self._first_exits[block] = next(exits, block.end_byte)
        return self._first_exits[block]


def _last(branch: Node | None) -> Node:
    assert branch is not None
    while branch.type in ("statement_block", "catch_clause", "switch_default") and parts(branch):
        branch = parts(branch)[-1]
    return branch


def _next(statement: Node) -> Node | None:
    while statement.parent is not None and statement.parent.type == "else_clause" and statement.parent.parent:
        statement = statement.parent.parent
    following = statement.next_named_sibling
    while following is not None and following.is_extra:
        following = following.next_named_sibling
    return following
