"""Follows what the runtime gives an action through variables, objects, helpers and modules.

A language only says what one expression does with a value, as `Step`s. What the value is, and what follows
from that, is decided here.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, reduce
from typing import Any, NamedTuple

from cskill.base.json_keys import Keys
from cskill.base.text import LineIndex, Span
from cskill.contract.runtime import ANY
from cskill.languages.loading import MEMBER_OWNERS, OPTION_ARGUMENTS, Entered, Owner, Position, Use, Value
from cskill.languages.prompt_facts import PromptFacts
from cskill.languages.prompt_flow import PromptFlow, lost
from cskill.languages.steps import (
    GIVES_AN_ELEMENT,
    KEEPS_ELEMENTS,
    PASSES_ELEMENTS,
    Call,
    Element,
    Exposed,
    Handle,
    Held,
    Operand,
    Passed,
    Read,
    Reader,
    Returned,
    Same,
    Step,
    Tested,
)

MAX_IMPORTS_FOLLOWED = 4
_MAX_CALLS_DEEP = 6
_MAX_NESTED_OBJECTS = 3
_MAX_STEPS = 20_000
_PASSED_FIELDS = frozenset(ANY.member_names("args"))
_RESULTS: dict[tuple[Owner, str], Owner] = {
    ("agent", "getSkillRecord"): "record",
    **{("agent", name): "records" for name in ("getSkills", "getUserSkills", "listSkillsByType")},
    **{("agent", name): "result" for name in ("executeSkill", "executeWithReviewMode")},
    ("agent", "executePrompt"): "answer",
    **{("records", name): "records" for name in KEEPS_ELEMENTS},
    **{("records", name): "record" for name in GIVES_AN_ELEMENT},
}
_CALLS_BACK: dict[tuple[Owner, str], tuple[Owner, tuple[int, ...]]] = {
    **{("records", name): ("record", positions) for name, positions in PASSES_ELEMENTS.items()},
    ("result", "then"): ("result", (0,)),
    ("answer", "then"): ("answer", (0,)),
}
"""What a method gives to its callback, and in which positions."""
_PROMISES = (
    *(("llm", name) for name in ("executePrompt", "complete")),
    *(("agent", name) for name in ("executePrompt", "executeSkill", "executeWithReviewMode")),
)
_PLAIN_DATA = ("record", "descriptor", "context", "result", "answer")
_WITH_MEMBERS = ("args", "agent", "llm", "prompt", *_PLAIN_DATA)
_FOLLOWED_AS_A_CHOICE = ("agent", "llm", "records", *_PLAIN_DATA)
_TEXTS = ("prompt", "text", "piece")
_CUTS_UP = ("split", "splitlines", "partition", "match", "matchAll")
_OF_A_PROMISE = ("then", "catch", "finally", "constructor", "close", "send", "throw")
"""With those of a Python coroutine."""


class Flow(NamedTuple):
    """What becomes of the values that enter a module."""

    uses: tuple[Use, ...] = ()
    expected_absent: frozenset[tuple[Owner, str | None]] = frozenset()
    """What the code tests for or falls back from. None stands for any member."""
    returned: frozenset[Value] = frozenset()
    loses_args: bool = False
    prompt: PromptFacts = PromptFacts()
    entered: frozenset[Entered] = frozenset()

    @property
    def judged_prompt(self) -> PromptFacts:
        """For an action, whose caller may read anything from a result."""
        results = (lost(value) for value in self.returned if value.innermost.owner == "parsed")
        return reduce(PromptFacts.joined, results, self.prompt)

    @property
    def judged_uses(self) -> tuple[Use, ...]:
        absent = self.expected_absent
        return tuple(
            use._replace(has_alternative=True)
            if (use.owner, use.name) in absent or (use.owner, None) in absent
            else use
            for use in sorted(set(self.uses), key=lambda use: (use.path, use.span))
        )


def unfollowed(entered: Entered) -> Flow:
    """For an imported function that cannot be read."""
    value = entered.value
    return Flow(
        loses_args=value.owner in ("args", "object"), prompt=lost(value), entered=frozenset([entered])
    )


FollowImport = Callable[[Any, Position, Value], Flow | None]


class OpenModule(NamedTuple):
    """A module in which any expression can be followed. Only a rename needs that."""

    reader: Reader
    lines: LineIndex
    entries: list[tuple[Handle, Position, Value]]
    follow_import: FollowImport
    calls: list[Handle]
    arguments: list[Handle]
    objects_with: Callable[[str], list[Handle]]
    """Those that are written out with this key."""
    strings: list[tuple[Handle, Handle]]
    """Each with the list that it is an item of, or else with itself."""


def solve(
    reader: Reader,
    entries: Iterable[tuple[Handle, Position, Value]],
    follow_import: FollowImport | None = None,
    promises: Iterable[tuple[Handle, str]] = (),
    known: Iterable[tuple[Handle, Value]] = (),
) -> Flow:
    """`entries` give values to functions, and `known` to expressions.

    `promises` are the calls of async functions, with their names.
    """
    solver = _Solver(reader, follow_import)
    for expression, value in known:
        solver.start(expression, value)
    for function, position, value in entries:
        solver.enter(Call(function), position, value)
    for call, name in promises:
        solver.start_promise(call, name)
    return solver.run()


class _Work:
    """Apart from the solver, so that no cycle keeps a syntax tree alive."""

    def __init__(self) -> None:
        self.pending: list[tuple[Handle, Value, Call | None]] = []
        self.seen: set[Hashable] = set()

    def add(self, handle: Handle, value: Value, within: Call | None) -> None:
        if handle is not None and (handle, value, within) not in self.seen:
            self.seen.add((handle, value, within))
            self.pending.append((handle, value, within))


class _Solver:
    def __init__(self, reader: Reader, follow_import: FollowImport | None) -> None:
        self._reader = reader
        self._follow_import = follow_import
        self._work = _Work()
        self._add = self._work.add
        self._uses: dict[tuple[str, Span, Owner, Keys], Use] = {}
        self._absent: set[tuple[Owner, str | None]] = set()
        self._fallbacks: list[tuple[Owner, str, Span]] = []
        self._read_at: list[Span] = []
        self._returned: set[Value] = set()
        self._entered: set[Entered] = set()
        self._loses_args = False
        self._prompt = PromptFlow(reader, self._add)

    def enter(self, call: Call, position: Position, value: Value) -> None:
        parameter = self._reader.parameter(call.function, position)
        if parameter is None or call.depth > _MAX_CALLS_DEEP:
            self._lose(value)
        else:
            self._add(parameter, value, call)

    def start(self, expression: Handle, value: Value) -> None:
        self._add(expression, value, None)

    def start_promise(self, call: Handle, name: str) -> None:
        self.start(call, Value("promise", name, origin=self._reader.span(call)))

    def run(self) -> Flow:
        while self._work.pending:
            handle, value, within = self._work.pending.pop()
            if len(self._work.seen) > _MAX_STEPS:
                self._lose(value)
            else:
                self._visit(handle, value, within)
        for use in self._prompt.uses:
            self._keep(use)
        # `agent.gone?.() || process.cwd()` hides a loss, but `a.mainAgent ?? a.recursiveAgent` serves both.
        for owner, name, other in self._fallbacks:
            is_own_field = owner == "args" and name not in _PASSED_FIELDS
            if is_own_field or any(other[:2] <= span[:2] < other[2:] for span in self._read_at):
                self._absent.add((owner, name))
        return Flow(
            tuple(self._uses_with_twins()),
            frozenset(self._absent),
            frozenset(self._returned),
            self._loses_args,
            self._prompt.facts,
            frozenset(self._entered),
        )

    def _visit(self, handle: Handle, value: Value, within: Call | None) -> None:
        if value.owner == "parsed":
            value = self._prompt.arrive(handle, value)
        elif value.owner in _TEXTS:
            self._prompt.compare(handle, value)
            if value.owner != "piece" and self._reader.conditions.is_not_json(handle):
                value = Value("piece")
        for step in self._reader.steps(handle):
            if value.owner == "promise":
                self._on_promise(step, value, within)
            elif value.owner != "parsed" or not self._prompt.take(handle, step, value, within):
                is_result = value.owner == "parsed" and isinstance(step, Returned)
                self._take(step, self._prompt.reaching(handle, value) if is_result else value, within)

    def _uses_with_twins(self) -> Iterator[Use]:
        uses = self._uses.values()

        @cache  # One name may be read very many times.
        def has_twin(name: str) -> bool:
            own = {use.span[:2] for use in uses if use.name == name and use.owner != "parsed"}
            return any(span[:2] not in own for span in self._reader.spelled(name))

        for use in uses:
            is_own_field = use.owner == "args" and use.name not in _PASSED_FIELDS
            yield (
                use._replace(has_twin=has_twin(use.name))
                if is_own_field and use.path == self._reader.path
                else use
            )

    def _lose(self, value: Value) -> None:
        self._loses_args |= value.innermost.owner == "args"
        self._prompt.lose(value)

    def _take(self, step: Step, value: Value, within: Call | None) -> None:
        is_text = value.owner in _TEXTS
        is_of_prompt = value.innermost.owner in (*_TEXTS, "parsed")
        match step:
            case Same(to, how):
                if how in ("plainly", "awaited") or (
                    how == "as a fallback" and value.owner in _FOLLOWED_AS_A_CHOICE
                ):
                    self._add(to, value, within)
                elif is_of_prompt:
                    self._add(to, value.as_text() if is_text else value.as_text()._replace(case=None), within)
                elif how == "reassigned":
                    self._lose(value)
                else:
                    self._prompt.lose(value)
            case Read():
                self._read(step, value, within)
            case Passed(call, position):
                self._pass(call, position, value, within)
            case Held(to, None, beside) if value.owner in ("args", "object"):
                self._add(to, value._replace(without=tuple(sorted({*value.without, *beside}))), within)
            case Held(to, str(key)) if value.nesting < _MAX_NESTED_OBJECTS:
                self._add(to, Value("object", fields=((key, value),)), within)
            case Element(to) if is_text or value.owner == "records":
                self._add(to, Value("piece") if is_text else Value("record", value.via), within)
            case Operand(to) if is_text or not is_of_prompt:
                self._add(to if is_text else None, value.as_text(), within)
            case Exposed():
                self._prompt.lose(value)
            case Tested(name):
                if name is not None or value.owner == "prompt":
                    self._absent.add((value.owner, name))
            case Returned(function) if within and within.function == function:
                if within.call is None:
                    self._returned.add(value)
                self._add(within.call, value, within.outer)
            case _:
                self._lose(value)

    def _read(self, read: Read, value: Value, within: Call | None) -> None:
        owner, name = value.owner, read.name
        if owner in _TEXTS:
            derived = Value("piece") if name in _CUTS_UP or not read.call else value.as_text()
            self._add(read.call or (read.to if name != "length" else None), derived, within)
            if read.call and self._reader.callback(read.call) is not None:
                self._lose(Value("piece"))
        elif owner in ("args", "object") and read.style == "attribute":
            self._lose(value)
        if name in value.without or (read.style == "attribute" and owner in ("args", "object", "prompt")):
            return
        if owner in _WITH_MEMBERS and not (read.style == "key" and owner in ("agent", "llm")):
            self._record(read, value)
        if member := MEMBER_OWNERS.get((owner, name)):
            self._add(read.to, Value(member, value.via or name), within)
        elif held := dict(value.fields).get(name):
            self._read_at += read.readers
            self._add(read.to, value.holding(held), within)
        if read.call is not None:
            self._call(read.call, name, value, within)

    def _keep(self, use: Use) -> None:
        """What comes by two fields of `args` belongs to neither."""
        key = use.path, use.span, use.owner, use.within
        self._uses[key] = use if self._uses.get(key, use).via == use.via else use._replace(via="")

    def _record(self, read: Read, value: Value) -> None:
        owner = value.owner
        self._keep(Use(owner, read.name, self._reader.path, read.span, value.via, read.is_called))
        # A missing field is a fault even behind a test; a missing method that is tested for is not.
        if read.is_supplied or (read.is_tested and owner not in ("args", *_PLAIN_DATA)):
            self._absent.add((owner, read.name))
        self._read_at += read.readers
        self._fallbacks += ((owner, read.name, other) for other in read.others)

    def _call(self, call: Handle, method: str, value: Value, within: Call | None) -> None:
        key, path = (value.owner, method), self._reader.path
        if key in OPTION_ARGUMENTS:
            owner, index = OPTION_ARGUMENTS[key]
            for name, span, literal in self._reader.options(call, index):
                self._keep(Use(owner, name, path, span, value.via, method=method, value=literal))
        if key in _PROMISES and self._reader.gives_promise(call):
            self.start_promise(call, method)
        if key in _RESULTS:
            self._add(call, Value(_RESULTS[key], value.via), within)
        given, positions = _CALLS_BACK.get(key, (value.owner, ()))
        for position in positions:
            if callback := self._reader.callback(call):
                self._add(self._reader.parameter(callback, position), Value(given, value.via), within)

    def _pass(self, call: Handle, position: Position, value: Value, within: Call | None) -> None:
        callee = self._reader.callee(call)
        # Helpers commonly take a string or an object.
        value = value.as_text()
        is_text = value.owner in _TEXTS
        if callee and callee.kind in ("local", "imported") and value.innermost.owner in ("text", "parsed"):
            value = self._prompt.passed(call, value)
        if callee is None:
            self._lose(value)
        elif callee.kind == "parser" and is_text:
            self._prompt.parse(call, value, within)
        elif callee.kind in ("parser", "converts"):
            self._add(call if is_text or value.keys else None, value, within)
            if not is_text:
                self._lose(value)
        elif callee.kind == "local" and callee.gets_other_things and value.owner in ("args", *_PLAIN_DATA):
            self._lose(value)  # It may read members that only those other things have.
        elif callee.kind == "local":
            if callee.gets_other_things and value.owner == "parsed" and not value.keys:
                value = value._replace(case=None)  # It may demand members of those other things.
            self.enter(Call(callee.target, call, within, within.depth + 1 if within else 1), position, value)
        elif callee.kind == "imported":
            flow = self._follow_import and self._follow_import(callee.target, position, value)
            self._join(flow, call, within) if flow else self._lose(value)

    def _join(self, flow: Flow, call: Handle, within: Call | None) -> None:
        for use in flow.uses:
            self._keep(use)
        self._absent |= flow.expected_absent
        self._entered |= flow.entered
        self._loses_args |= flow.loses_args
        self._prompt.join(flow.prompt, call, within)
        for value in flow.returned:
            self._add(call, value, within)

    def _on_promise(self, step: Step, value: Value, within: Call | None) -> None:
        match step:
            case Same(to, "plainly"):
                self._add(to, value, within)
                return
            case Read(name=name, is_supplied=is_supplied, is_tested=is_tested):
                is_misused = not (is_supplied or is_tested or name.startswith("_") or name in _OF_A_PROMISE)
            case Passed(call):
                callee = self._reader.callee(call)
                is_misused = callee is not None and callee.kind in ("parser", "converts")
            case _:
                is_misused = isinstance(step, Operand | Element) or (
                    isinstance(step, Held) and step.key is None
                )
        if is_misused and value.origin:
            path = self._reader.path
            self._uses[path, value.origin, "promise", ()] = Use("promise", value.via, path, value.origin)
