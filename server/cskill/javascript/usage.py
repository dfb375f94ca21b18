"""Follows `args` through an action: whatever it is called, and however it is taken apart."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.javascript.flow import place_of_empty_result
from cskill.javascript.places import Locator, Place
from cskill.javascript.scopes import Scopes, is_assigned
from cskill.javascript.source import (
    FUNCTIONS,
    arguments,
    inside_quotes,
    is_field,
    operator,
    parameters,
    parts,
    unwrapped,
)
from cskill.skill.contract import ARGUMENTS
from cskill.skill.loading import MEMBER_OWNERS, OPTION_ARGUMENTS, ActionFacts, Owner, Use

_ACCESSES = ("member_expression", "subscript_expression")
_TRANSPARENT = ("parenthesized_expression", "await_expression")
_EMPTY_VALUES = (
    "null",
    "undefined",
    "object",
    "array",
    "string",
    "number",
    "true",
    "false",
    "new_expression",
)
_PASSED_FIELDS = frozenset(member.name for member in ARGUMENTS)
_CONDITIONS = ("if_statement", "ternary_expression", "while_statement")


class _Value(NamedTuple):
    owner: Owner
    via: str = ""


def action_facts(scopes: Scopes, function: Node, path: str, locator: Locator) -> ActionFacts:
    """The tree may have errors: half-typed code gives the uses that can still be seen."""
    tracker = _Tracker(scopes, path, locator)
    first, second, *_ = (*parameters(function), None, None)
    if first is not None and first.type != "rest_pattern":
        tracker.bind(first, _Value("args"))
    if second is not None and second.type in ("assignment_pattern", "rest_pattern"):
        second = None
    empty = place_of_empty_result(scopes, function)
    name = function.child_by_field_name("name") or function.children[0]
    return ActionFacts(
        path,
        locator.span(name.byte_range),
        tracker.uses(),
        tracker.passes_args_on,
        locator.span(second.byte_range) if second is not None else None,
        locator.span(empty.byte_range) if empty is not None else None,
    )


class _Tracker:
    def __init__(self, scopes: Scopes, path: str, locator: Locator) -> None:
        self._scopes = scopes
        self._source = scopes.source
        self._path = path
        self._locator = locator
        self._uses: dict[Place, Use] = {}
        self._bound: set[tuple[int, _Value]] = set()
        self._expected_absent: set[tuple[Owner, str]] = set()
        self._fallbacks: list[tuple[Owner, str, Place]] = []
        self._read_at: set[int] = set()
        self._tests_prompt_type = False
        self.passes_args_on = False

    def uses(self) -> tuple[Use, ...]:
        # `agent.gone?.() || process.cwd()` hides a loss, but `a.mainAgent ?? a.recursiveAgent` serves both.
        for owner, name, (start, end) in self._fallbacks:
            is_own_field = owner == "args" and name not in _PASSED_FIELDS
            if is_own_field or any(start <= offset < end for offset in self._read_at):
                self._expected_absent.add((owner, name))
        return tuple(
            use._replace(has_alternative=True)
            if (use.owner, use.name) in self._expected_absent
            or (use.owner == "prompt" and self._tests_prompt_type)
            else use
            for _, use in sorted(self._uses.items())
        )

    def bind(self, pattern: Node | None, value: _Value) -> None:
        """The value is given to a parameter or a declaration."""
        if pattern is None or (pattern.id, value) in self._bound:
            return
        self._bound.add((pattern.id, value))
        if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            self.bind(pattern.child_by_field_name("left"), value)
        elif pattern.type == "object_pattern":
            for part in parts(pattern):
                self._bind_property(part, value)
        elif pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            references = self._scopes.references(pattern)
            if any(map(self._is_replaced, references)):
                self._escape(value)
                return
            for reference in references:
                self._follow(reference, value)

    def _is_replaced(self, reference: Node) -> bool:
        """Assigned something other than a default, as in `args = args || {}`."""
        assignment = reference.parent
        if assignment is None or not is_assigned(reference):
            return False
        right = assignment.child_by_field_name("right")
        if right is not None and operator(right) in ("||", "??"):
            left = right.child_by_field_name("left")
            return left is None or self._source.text(left) != self._source.text(reference)
        return operator(assignment) not in ("||=", "??=")

    def _bind_property(self, part: Node, value: _Value) -> None:
        if part.type == "rest_pattern":
            if value.owner == "args":
                self.bind(next(iter(parts(part)), None), value)
            return
        key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
        target = part.child_by_field_name("value") or part
        if key.type == "computed_property_name":
            self._escape(value)
            return
        name = self._source.name(key)
        variable = target.child_by_field_name("left") or target
        default = target.child_by_field_name("right")
        references = self._scopes.references(variable) if variable.named_child_count == 0 else []
        self._record(value, name, key.byte_range, references)
        if default is not None and default.type not in _EMPTY_VALUES:
            self._fallbacks.append((value.owner, name, default.byte_range))
        if member := _member(value, name):
            self.bind(target, member)

    def _follow(self, node: Node, value: _Value) -> None:
        """The expression `node` evaluates to the value: see what is done with it."""
        parent = node.parent
        if parent is None:
            return
        self._read_at.add(node.start_byte)
        kind = parent.type
        if kind in _TRANSPARENT:
            self._follow(parent, value)
        elif kind in _ACCESSES and is_field(parent, "object", node):
            self._access(parent, value)
        elif kind == "variable_declarator":
            self.bind(parent.child_by_field_name("name"), value)
        elif kind == "binary_expression" and operator(parent) in ("||", "??"):
            if is_field(parent, "left", node) or value.owner in ("agent", "llm"):
                self._follow(parent, value)
        elif kind == "binary_expression" and operator(parent) == "in":
            tested = self._source.string(parent.child_by_field_name("left"))
            self._expected_absent.add((value.owner, tested or ""))
        elif kind == "unary_expression":
            self._tests_prompt_type |= value.owner == "prompt" and operator(parent) == "typeof"
        elif kind == "arguments":
            self._pass_to_call(parent, node, value)
        elif not (kind == "binary_expression" and is_field(parent, "left", node)):
            self._escape(value)

    def _access(self, access: Node, value: _Value) -> None:
        found = self._source.member_name(access)
        if found is None:
            self._escape(value)
            return
        name, place = found
        readers = [access]
        holder = access.parent
        if holder is not None and holder.type == "variable_declarator":
            variable = holder.child_by_field_name("name")
            if variable is not None and variable.type == "identifier":
                readers = self._scopes.references(variable)
        self._record(value, name, place, readers)
        if is_assigned(access):
            self._expected_absent.add((value.owner, name))
        if holder is not None and _is_callee(access):
            self._record_options(holder, value, name)
        if member := _member(value, name):
            self._follow(access, member)

    def _pass_to_call(self, argument_list: Node, node: Node, value: _Value) -> None:
        if value.owner == "prompt":
            return  # Helpers commonly take a string or an object.
        call = argument_list.parent
        callee = call.child_by_field_name("function") if call is not None else None
        function = self._scopes.follow(callee)
        # A helper that also gets other things may read members that only those have.
        if callee is not None and function is not None and function.type in FUNCTIONS:
            declaration = self._scopes.declaration_of(callee)
            is_only_call = declaration is not None and len(self._scopes.references(declaration)) == 1
            index, declared = parts(argument_list).index(node), parameters(function)
            if index < len(declared) and (is_only_call or value.owner in ("agent", "llm")):
                self.bind(declared[index], value)
                if declared[index].type != "rest_pattern":
                    return
        if callee is None or not self._source.text(callee).startswith("console."):
            self._escape(value)

    def _escape(self, value: _Value) -> None:
        self.passes_args_on |= value.owner == "args"

    def _record(self, value: _Value, name: str, place: Place, readers: list[Node]) -> None:
        known = self._uses.get(place)
        via = "" if known is not None and known.via != value.via else value.via
        called = any(map(_is_callee, readers))
        use = Use(value.owner, name, self._path, self._locator.span(place), via, called)
        self._uses[place] = use
        # A missing field is a fault even behind a test; a missing method that is tested for is not.
        if value.owner != "args" and any(map(_is_tested, readers)):
            self._expected_absent.add((value.owner, name))
        for reader in readers:
            self._read_at.add(reader.start_byte)
            self._fallbacks += ((value.owner, name, other.byte_range) for other in _other_choices(reader))

    def _record_options(self, call: Node, value: _Value, method: str) -> None:
        owner, index = OPTION_ARGUMENTS.get((value.owner, method), (None, 0))
        given = arguments(call)
        options = self._scopes.follow(given[index]) if owner and index < len(given) else None
        if owner is None or options is None or options.type != "object":
            return
        for part in parts(options):
            key = part.child_by_field_name("key") if part.type == "pair" else part
            if key is None or key.type in ("spread_element", "method_definition", "computed_property_name"):
                continue
            literal = self._source.string(self._scopes.follow(part.child_by_field_name("value") or part))
            place = inside_quotes(key) if key.type == "string" else key.byte_range
            span = self._locator.span(place)
            name = self._source.name(key)
            self._uses[place] = Use(owner, name, self._path, span, value.via, method=method, value=literal)


def _member(value: _Value, name: str) -> _Value | None:
    owner = MEMBER_OWNERS.get((value.owner, name))
    return _Value(owner, value.via or name) if owner else None


def _is_callee(node: Node) -> bool:
    return node.parent is not None and is_field(node.parent, "function", node)


def _other_choices(node: Node) -> Iterator[Node]:
    """The real alternatives to an expression, such as `c` in `a.b?.() ?? c`."""
    while (parent := node.parent) is not None:
        if parent.type == "binary_expression" and operator(parent) in ("||", "??"):
            other = unwrapped(
                parent.child_by_field_name("right" if is_field(parent, "left", node) else "left")
            )
            if other is not None and other.type not in (*_EMPTY_VALUES, "unary_expression"):
                yield other
        elif not (parent.type in _TRANSPARENT or _is_callee(node) or is_field(parent, "object", node)):
            return
        node = parent


def _is_tested(node: Node) -> bool:
    parent = node.parent
    while parent is not None and parent.type == "parenthesized_expression":
        node, parent = parent, parent.parent
    if parent is None:
        return False
    if parent.type in _CONDITIONS:
        return is_field(parent, "condition", node)
    return operator(parent) in ("typeof", "!", "&&", "instanceof")
