"""Follows the JSON of a prompt to its fields, and the fields to the tests that the code makes of them."""

from collections.abc import Callable, Hashable
from typing import Any

from cskill.languages.loading import Use, Value
from cskill.languages.prompt_facts import Choice, Demand, PromptFacts
from cskill.languages.steps import (
    GIVES_AN_ELEMENT,
    KEEPS_ELEMENTS,
    PASSES_ELEMENTS,
    Call,
    Element,
    Handle,
    Held,
    Operand,
    Parameter,
    Read,
    Reader,
    Same,
    Step,
    Tested,
    Text,
)

_MAX_KEYS = 4
_CALLS_BACK = {**PASSES_ELEMENTS, "then": (0,)}
_KEEPS_VALUE = (
    *(it for it in KEEPS_ELEMENTS if it != "values"),
    *GIVES_AN_ELEMENT,
    *("catch", "trim", "toLowerCase", "toUpperCase", "strip", "lower", "upper"),
)


def lost(value: Value) -> PromptFacts:
    """What must be assumed when a value goes where it cannot be followed."""
    value = value.innermost
    return PromptFacts(
        loses_text=value.owner in ("args", "prompt", "text"),
        loses_pieces=value.owner == "piece",
        escaped=frozenset([value.keys] if value.owner == "parsed" else ()),
    )


class PromptFlow:
    """The solver's part for the prompt. `follow` goes on with a value at another expression."""

    def __init__(self, reader: Reader, follow: Callable[[Handle, Value, Call | None], None]) -> None:
        self._reader = reader
        self._follow = follow
        self.facts = PromptFacts()
        self.uses: list[Use] = []

    def note(self, **members: Hashable) -> None:
        """Adds each to the set of that name."""
        sets: dict[str, Any] = {name: getattr(self.facts, name) | {it} for name, it in members.items()}
        self.facts = self.facts._replace(**sets)

    def lose(self, value: Value) -> None:
        self.facts = self.facts.joined(lost(value))

    def parse(self, call: Handle, text: Value, within: Call | None) -> None:
        parsed = self.reaching(call, Value("parsed", case=text.case if text.owner == "text" else None))
        found = PromptFacts(
            is_parsed=True, is_always_parsed=parsed.case == "", parses_a_piece=text.owner == "piece"
        )
        self.facts = self.facts.joined(found)
        self._follow(call, parsed, within)

    def reaching(self, handle: Handle, value: Value) -> Value:
        """The value, with the condition on which the code gets to this expression."""
        case = None if value.case is None else self._reader.conditions.case(handle)
        return value if case == "" else value._replace(case=case)

    def passed(self, call: Handle, value: Value) -> Value:
        case = self._reader.conditions.case(call)
        if case == "":
            return value
        return value._replace(case=None if value.case is None else case, is_on_a_branch=True)

    def compare(self, handle: Handle, value: Value) -> None:
        conditions = self._reader.conditions
        if comparison := conditions.comparison(handle):
            values = None if comparison.texts is None else tuple(it.text for it in comparison.texts)
            refuses = comparison.refuses_others and not value.is_on_a_branch and conditions.case(handle) == ""
            keys = value.keys if value.owner == "parsed" else None
            self.note(choices=Choice(keys, self._reader.path, self._reader.span(handle), values, refuses))

    def arrive(self, handle: Handle, value: Value) -> Value:
        """Notes what is asked of a field at an expression. Gives the value that goes on from there."""
        if not value.keys:
            return value
        self.compare(handle, value)
        absence = self._reader.conditions.absence(handle)
        if absence in ("refused", "breaks") and (case := self.reaching(handle, value).case) is not None:
            self.note(demands=Demand(value.keys, absence == "refused", case))
        elif absence in ("allowed", "replaced"):
            self.note(tolerated=value.keys)
        return value._replace(case=None) if absence == "replaced" else value

    def take(self, handle: Handle, step: Step, value: Value, within: Call | None) -> bool:
        """False for a step that is the same for every value."""
        match step:
            case Same(to, "reassigned"):
                self.note(altered=value.keys)
                self._follow(to, value._replace(case=None), within)
            case Same(to, how):
                self._follow(to, self.reaching(handle, value) if how == "as a fallback" else value, within)
            case Held(to, None, beside):
                self._follow(to, value._replace(case=None) if beside else value, within)
            case Read(call=None) if step.style != "attribute":
                if step.name != "length" or not value.keys:
                    self._read(Text(step.name, step.span), step, self.reaching(step.to, value), within)
            case Read():
                self._call(handle, step, value, within)
            case Element(to, None) if to is not None and value.keys:
                self._follow(to, value, within)
            case Element(to, index) if index is not None:
                self.read_by(index, to, self.reaching(handle, value), within, within)
            case Tested(key=key) if key is not None:
                self.read_by(key, None, value, within, within, step.is_supplied)
            case Tested():
                pass
            case Operand():
                self.note(escaped=value.keys)  # Python prints all that a dictionary holds.
            case _:
                return False
        return True

    def read_by(
        self,
        key: Handle,
        to: Handle,
        value: Value,
        within: Call | None,
        scope: Call | None,
        supplies: bool = False,
    ) -> None:
        """Reads the members that `key` may name. `scope` is the call in which it has its value."""
        texts = None if key is None else self._reader.conditions.texts(key)
        if texts is None:
            self.note(escaped=value.keys)
        for text in texts or ():
            if not isinstance(text, Parameter):
                self._read(text, Read(text.text, text.span, to, is_supplied=supplies), value, within)
            elif scope is None or scope.function != text.function:
                self.note(escaped=value.keys)
            elif scope.call is None:
                self.note(keys_by_argument=(text.position, value.keys))
            else:
                given = self._reader.argument(scope.call, text.position)
                self.read_by(given, to, value, within, scope.outer, supplies)

    def join(self, facts: PromptFacts, call: Handle, within: Call | None) -> None:
        """Takes in what an imported function does."""
        self.facts = self.facts.joined(facts._replace(keys_by_argument=frozenset()))
        for position, keys in facts.keys_by_argument:
            known = len(self.uses)
            self.read_by(
                self._reader.argument(call, position), None, Value("parsed", keys=keys), within, within
            )
            for use in self.uses[known:]:
                self.note(escaped=use.keys, choices=Choice(use.keys, use.path, use.span, None))

    def _read(self, name: Text, read: Read, holder: Value, within: Call | None) -> None:
        keys = (*holder.keys, name.text)
        if name.text.isdigit():
            self._follow(read.to, holder._replace(case=None), within)
        elif len(keys) > _MAX_KEYS:
            self.note(escaped=holder.keys)
        else:
            has_other = bool(read.others) or read.is_supplied
            use = Use("parsed", name.text, self._reader.path, name.span, has_alternative=has_other)
            self.uses.append(use._replace(within=holder.keys))
            if read.is_supplied:
                self.note(tolerated=keys, altered=keys)
            self._follow(read.to, holder._replace(keys=keys), within)

    def _call(self, handle: Handle, read: Read, value: Value, within: Call | None) -> None:
        callback = read.call and read.name in _CALLS_BACK and self._reader.callback(read.call)
        for position in _CALLS_BACK[read.name] if callback else ():
            parameter = self._reader.parameter(callback, position)
            self._follow(parameter, value._replace(case=None), within)
            if parameter is None:
                self.note(escaped=value.keys)
        if read.name in _KEEPS_VALUE:
            self._follow(read.call, value, within)
        if not callback and (read.name in _CALLS_BACK or read.name not in _KEEPS_VALUE):
            self.note(escaped=value.keys)
            self.note(choices=Choice(value.keys, self._reader.path, self._reader.span(handle), None))
