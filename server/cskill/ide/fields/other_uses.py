"""What else the reads of a field serve, and a rename would break: other objects, and other uses of a key."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from cskill.analysis.context import Context
from cskill.base.paths import is_in_package
from cskill.ide.model import Place
from cskill.ide.probe import ways_in
from cskill.languages.flow import OpenModule, solve
from cskill.languages.loading import Use, Value
from cskill.languages.steps import (
    COMPLAINT,
    Element,
    Handle,
    Operand,
    Passed,
    Read,
    Reader,
    Returned,
    Same,
    Step,
    Tested,
)

_EMPTY = ("{}", "[]", "null", "undefined", "None", "dict()")


def read_modules(context: Context) -> list[OpenModule]:
    """Those that the action's arguments reach."""
    if (facts := context.loading.facts) is None:
        return []
    paths = dict.fromkeys([facts.path, *sorted(it.path for it in facts.entered)])
    read = context.language.completion.open_module
    return [read(context.code, path, *ways_in(context, path)) for path in paths if not is_in_package(path)]


class _Watched:
    """A module's reader, which notes where a flow goes."""

    def __init__(self, module: OpenModule, *, returns_to_all: bool = False) -> None:
        """`returns_to_all` is for a value that starts inside a function, and so came by no one call."""
        self._module, self._returns_to_all = module, returns_to_all
        self.reached: set[Handle] = set()
        self.keys: set[Handle] = set()
        """The expressions that name a member of the value."""
        self.is_returned = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module.reader, name)

    def steps(self, handle: Handle) -> Iterator[Step]:
        reader = self._module.reader
        self.reached.add(handle)
        for step in reader.steps(handle):
            yield step
            match step:
                case Element(index=key) | Tested(key=key):
                    self.keys.add(key)
                case Returned(function) if self._returns_to_all:
                    self.is_returned = True
                    callees = ((call, reader.callee(call)) for call in self._module.calls)
                    yield from (Same(call) for call, it in callees if it and it.target == function)

    def follow_arguments(self) -> "_Watched":
        solve(cast(Reader, self), self._module.entries, self._module.follow_import)
        return self

    def reads_of(self, starts: Iterable[Handle]) -> set[Place]:
        known = [(start, Value("parsed")) for start in starts]
        flow = solve(cast(Reader, self), (), self._module.follow_import, known=known)
        return {Place(use.path, use.span) for use in flow.uses}


def other_object(modules: list[OpenModule], reads: list[Use]) -> tuple[Place, Place] | None:
    """A read that also gets something other than the prompt, such as a default, and where that is made."""
    places = {Place(read.path, read.span) for read in reads}
    for module in modules if reads else ():
        reached, written = _Watched(module).follow_arguments().reached, module.objects_with(reads[0].name)
        unknown = (it for it in (*module.calls, *module.arguments) if it not in reached)
        for start in dict.fromkeys((*written, *unknown)):
            span = module.reader.span(start)
            if module.lines.text[module.lines.offset(*span[:2]) : module.lines.offset(*span[2:])] in _EMPTY:
                continue
            watched = _Watched(module, returns_to_all=start in written)
            found = watched.reads_of([start])
            for importer in modules if watched.is_returned else ():
                found |= _Watched(importer, returns_to_all=True).reads_of(_calls_into(importer, module))
            if found & places:
                return min(found & places), Place(module.reader.path, span)
    return None


def _calls_into(importer: OpenModule, module: OpenModule) -> Iterator[Handle]:
    for call in importer.calls:
        callee = importer.reader.callee(call)
        flow = (
            callee and callee.kind == "imported" and importer.follow_import(callee.target, 0, Value("text"))
        )
        if flow and any(it.path == module.reader.path for it in flow.entered):
            yield call


def other_use_of_key(modules: list[OpenModule], reads: list[Use]) -> tuple[Place, Place] | None:
    """A string that names the field, as in `saved[key] = input[key]`, and where it does something else."""
    for module in modules:
        reader, watched = module.reader, _Watched(module).follow_arguments()
        written_out = {
            step.span for it in watched.reached for step in reader.steps(it) if isinstance(step, Read)
        }
        for read in reads:
            if read.path != reader.path or read.span in written_out:
                continue
            holders = [it for string, it in module.strings if reader.span(string).holds(*read.span[:2])]
            other = _other_use(module, holders[-1], watched.keys) if holders else None
            if other is not None or not holders:
                span = read.span if other is None else reader.span(other)
                return Place(read.path, read.span), Place(read.path, span)
    return None


def _other_use(module: OpenModule, start: Handle, keys: set[Handle]) -> Handle:
    reader, handles = module.reader, [start]
    for handle in handles:
        for step in () if handle in keys else reader.steps(handle):
            match step:
                case Same(to) | Element(to) if to is not None:
                    pass
                case Passed(call, position) if (callee := reader.callee(call)) and callee.kind == "local":
                    to = reader.parameter(callee.target, position)
                case Passed(call) if (callee := reader.callee(call)) and callee.kind in ("imported", "shows"):
                    continue
                case Read(call=call) if call is not None and (callback := reader.callback(call)):
                    to = reader.parameter(callback, 0)
                case Operand(to) if to is not None and COMPLAINT.search(
                    module.lines.line(reader.span(to).line)
                ):
                    continue  # A message about the field should have its new name.
                case _:
                    to = None
            if to is None:
                return handle
            handles += [to] if to not in handles else []
    return None
