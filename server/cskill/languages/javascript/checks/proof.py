"""Decides between an error and a warning, for what fails only once code has begun to run.

An error needs proof that its place is reached, that nothing catches the failure, and that all code before it
is inert. The proof follows the load from the entry, and ends at the first thing that it does not understand.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.languages.javascript.facts.inert import IMPLICIT_MEMBERS, Trace, trace
from cskill.languages.javascript.facts.summary import Request
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.loading import Fault

ENTRY_COPY = ""
"""Stands for the entry as the runtime imports it, where that differs from the entry that a module imports."""

_WARNINGS = ("uninstalled-dependency", "limit-exceeded")
_SECOND_COPY = lazy_pattern(r".[?#]")
_MAX_NESTED_LOADS = 50


class Throw(NamedTuple):
    """What throws if it is reached, and no code has changed things."""

    fault: Fault
    """Its message is only the clause that says what is wrong."""
    advice: str = ""
    global_name: str = ""
    """It does not throw if there is a global of this name."""

    def as_fault(self, is_proved: bool) -> Fault:
        message = f"{self.fault.message}, so loading {'throws' if is_proved else 'may throw'}.{self.advice}"
        return self.fault._replace(message=message, is_unproved=not is_proved)

    def as_risk(self, effect: str = "this throws when it is reached") -> Fault:
        """In code that loading may not run."""
        return self.fault._replace(
            message=f"{self.fault.message}, so {effect}.{self.advice}", severity="warning"
        )


class Proof:
    """Worked out when a fault first needs it."""

    def __init__(self, modules: Modules, loaded: Mapping[str, Module], entry: str) -> None:
        self._modules = modules
        self._loaded = loaded
        self._entry = entry

    def reaches(self, fault: Fault) -> bool:
        """On each runtime where the fault can happen."""
        return all(
            (fault.path, fault.span) in run.places
            for is_copy, run in enumerate(self._runs)
            if fault.needs_entry_copy in (None, is_copy)
        )

    def is_all_inert(self) -> bool:
        return all(run.is_whole for run in self._runs)

    def weighed(self, fault: Fault) -> Fault:
        """A fault of a module's text or of a request. Node meets those of static imports before code runs."""
        if fault.rule in _WARNINGS or fault.severity:
            return fault
        request = self._loaded[fault.path].requests_by_span.get(fault.span)
        if request is not None and request.kind != "import":
            is_proved = self.reaches(fault)
        else:
            is_proved = fault.path in self._linked or all(fault.path in run.linked for run in self._runs)
        advice = "It may still load, as code that runs before may change that."
        return fault if is_proved else fault.with_advice(advice)._replace(is_unproved=True)

    def running_order(self, root: str, begun: set[str]) -> Iterator[tuple[str | None, Collection[str]]]:
        """Each module that importing `root` runs, with those that wait for it. None for what is not known."""
        begun.add(root)
        waiting = {root: self._imports_in_order(root)}
        while waiting:
            path = next(reversed(waiting))
            for following in waiting[path]:
                if following is None:
                    yield None, waiting
                elif following not in begun:
                    begun.add(following)
                    waiting[following] = self._imports_in_order(following)
                    break
            else:
                del waiting[path]
                yield path, waiting

    def _imports_in_order(self, path: str) -> Iterator[str | None]:
        module = self._loaded[path or self._entry]
        # A package does not import the authors' modules back.
        for request, target in self._static_imports(module) if not module.in_package else ():
            is_known = target in self._loaded and not _SECOND_COPY.search(request.specifier)
            yield target if is_known else None

    def _static_imports(self, module: Module) -> Iterator[tuple[Request, str]]:
        for request, target in zip(module.summary.requests, self._modules.targets(module), strict=True):
            if request.kind == "import" and target.kind != "builtin" and not module.verdict.fault:
                yield request, target.target

    def _link(self, start: str, linked: set[str]) -> set[str]:
        pending = [start]
        while pending:
            if (path := pending.pop()) in self._loaded and path not in linked:
                linked.add(path)
                pending += (target for _, target in self._static_imports(self._loaded[path]))
        return linked

    @cached_property
    def _linked(self) -> set[str]:
        return self._link(self._entry, set())

    @cached_property
    def _runs(self) -> list["_Run"]:
        """With the entry as a module imports it, and as a copy."""
        runs = [_Run(), _Run()]
        for run, root in zip(runs, (self._entry, ENTRY_COPY), strict=True):
            # A set-up module runs before the skill, and is called in ways that are not followed.
            run.is_whole = not self._modules.host.setup and self._follow(run, root, 0)
        return runs

    def _follow(self, run: "_Run", root: str, depth: int) -> bool:
        """Whether all that importing `root` runs is inert."""
        for path, waiting in self.running_order(root, run.begun):
            if path is None:
                return False
            module = self._loaded[path or self._entry]
            steps, is_whole = self._trace(module, may_wait=not waiting and not depth)
            for step in steps:
                place = step.place if isinstance(step, Request) else step
                run.places.add((module.path, module.locator.span(place)))
                if isinstance(step, Request) and not self._follow_request(run, module, step, depth):
                    return False
            if not is_whole:
                return False
        return True

    def _follow_request(self, run: "_Run", module: Module, request: Request, depth: int) -> bool:
        target = self._modules.resolve(module.path, request.specifier, require=request.kind == "require")
        if target.kind == "builtin":
            return True
        if target.target not in self._loaded or depth > _MAX_NESTED_LOADS:
            return False
        self._link(target.target, run.linked)
        if self._loaded[target.target].verdict.format != "module":
            return target.target in run.begun or self._follow(run, target.target, depth + 1)
        # Otherwise the modules of a cycle could run in another order, or wait for each other.
        is_new = target.target not in run.begun and not _SECOND_COPY.search(request.specifier)
        return request.kind == "dynamic" and is_new and self._follow(run, target.target, depth + 1)

    def _trace(self, module: Module, *, may_wait: bool) -> Trace:
        if module.verdict.format == "json":
            return Trace((), True)
        summary, modules, path = module.summary, self._modules, module.path
        if module.in_package or module.verdict.fault or not summary.is_exact:
            return Trace()
        if not IMPLICIT_MEMBERS.isdisjoint(summary.exports):
            return Trace()
        return modules.snapshot.memo(
            ("trace", path, may_wait, modules.key),
            lambda: trace(modules.get(path).scopes(), may_wait=may_wait),
        )


class _Run:
    """What the proof has covered of one load."""

    def __init__(self) -> None:
        self.places: set[tuple[str, Span]] = set()
        self.begun: set[str] = set()
        self.linked: set[str] = set()
        """The modules that a `require` or an `import()` has led to."""
        self.is_whole = False
