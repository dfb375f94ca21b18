"""Walks a skill's whole static import graph."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Related
from cskill.base.paths import is_in_package
from cskill.base.text import FILE_START
from cskill.languages.javascript.checks.module_faults import (
    global_faults,
    is_followed,
    live_requests,
    module_faults,
)
from cskill.languages.javascript.checks.name_faults import cycle_faults, missing_members, misuses
from cskill.languages.javascript.checks.proof import Proof, Throw
from cskill.languages.javascript.checks.undefined_names import assigns_global, undefined_names
from cskill.languages.javascript.facts.load_time import COMMONJS_GLOBALS
from cskill.languages.javascript.facts.summary import Request
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.imports.possibly_loaded import (
    defines_global,
    may_define_global,
    possibly_loaded,
)
from cskill.languages.loading import Fault

_MAX_CHAIN = 12
_ECHO_LEADS = {
    "uninstalled-dependency": "needs a package that is not installed",
    "limit-exceeded": "was not wholly checked",
}


class ImportStep(NamedTuple):
    """The import through which a module was first reached."""

    importer: Module
    request: Request


class Reach(NamedTuple):
    """Everything that importing one module loads."""

    modules: dict[str, Module]
    steps: dict[str, ImportStep]
    faults: list[Fault]
    throws: list[Throw]
    exits: list[tuple[ImportStep, str]]
    """The imports that leave the folder which the walk kept to."""


class JavaScriptGraph(NamedTuple):
    own: list[Module]
    """The entry, and the modules in the skill's folder that it loads."""
    modules: dict[str, Module]
    faults: list[Fault]
    authored: list[Module]
    """The modules that the workspace's authors wrote: all but those of packages."""
    proof: Proof


def parse_ahead(modules: Modules, entry: str, folder: str) -> None:
    """Parse a skill's own modules and send them to Node, without waiting for its answers."""
    pending, visited = [entry], {entry}
    while pending and len(visited) < modules.limits.modules:
        for target in modules.targets(modules.get(pending.pop())):
            if target.kind == "file" and target.target not in visited and _is_own(target.target, folder):
                visited.add(target.target)
                pending.append(target.target)


def load_graph(modules: Modules, entry: str, folder: str) -> JavaScriptGraph:
    """Both paths are real. What lies outside the folder is walked once and shared between skills."""
    own = _walk(modules, entry, folder)
    shared = [(step, _shared_reach(modules, path)) for step, path in own.exits]
    loaded = dict(own.modules)
    for _, reach in shared:
        loaded.update(reach.modules)

    proof = Proof(modules, loaded, entry)

    def weighed(reach: Reach) -> list[Fault]:
        return [*map(proof.weighed, reach.faults), *_thrown(modules, loaded, proof, reach.throws)]

    faults = weighed(own)
    for step, reach in shared:
        if reach.faults or reach.throws:
            outside = [fault for fault in weighed(reach) if fault.path not in own.modules]
            faults += (fault for fault in outside if not modules.is_foreign(fault.path))
            faults += _echoes(step, reach, outside, folder)
    faults += cycle_faults(modules, loaded, proof, entry, folder)
    authored = [module for module in loaded.values() if not module.in_package]
    return JavaScriptGraph(list(own.modules.values()), loaded, list(dict.fromkeys(faults)), authored, proof)


def _thrown(
    modules: Modules, loaded: dict[str, Module], proof: Proof, throws: list[Throw]
) -> Iterator[Fault]:
    """With no proof, a name that some code is seen to define is not worth a warning."""
    unproved = {throw.global_name for throw in throws if not proof.reaches(throw.fault)}
    defined = {name for name in unproved if name and is_global(modules, loaded, name)}
    for throw in throws:
        if (is_proved := proof.reaches(throw.fault)) or throw.global_name not in defined:
            yield throw.as_fault(is_proved)


def is_global(modules: Modules, loaded: dict[str, Module], name: str) -> bool:
    """Whether a loaded module, or the host, puts this name on the global object."""
    return defines_global(modules, [*loaded, *modules.host.setup], name) or (
        name not in COMMONJS_GLOBALS and any(assigns_global(module, name) for module in loaded.values())
    )


def may_be_global(modules: Modules, loaded: dict[str, Module], name: str) -> bool:
    # An import that takes no name is there for its effects, which are unknown if it is not installed.
    has_unseen_effects = name not in COMMONJS_GLOBALS and any(
        not request.names and target.kind in ("uninstalled", "unknown")
        for module in loaded.values()
        for request, target in live_requests(modules, module)
    )
    return has_unseen_effects or may_define_global(
        modules, possibly_loaded(modules, [*loaded, *modules.host.setup]), name
    )


def _shared_reach(modules: Modules, path: str) -> Reach:
    return modules.snapshot.memo(("reach", path, modules.key), lambda: _walk(modules, path, None))


def _is_own(path: str, folder: str) -> bool:
    return paths.is_within(path, folder) and not is_in_package(path[len(folder) :])


def _walk(modules: Modules, start: str, folder: str | None) -> Reach:
    reach = Reach({start: modules.get(start)}, {}, [], [], [])
    linker = Linker(modules)
    pending = deque(reach.modules.values())
    while pending:
        module = pending.popleft()
        for request, target in live_requests(modules, module):
            path = target.target
            if not is_followed(request, target) or path in reach.modules:
                continue
            if folder is not None and not _is_own(path, folder):
                reach.exits.append((ImportStep(module, request), path))
            elif len(reach.modules) >= modules.limits.modules:
                message = (
                    "The imports of this file were not checked: it loads more than "
                    f"{modules.limits.modules:,} modules (the limit `modules`)."
                )
                return reach._replace(faults=[Fault("limit-exceeded", message, start, FILE_START)])
            else:
                reach.steps[path] = ImportStep(module, request)
                reach.modules[path] = modules.get(path)
                pending.append(reach.modules[path])
    for module in reach.modules.values():
        reach.faults.extend(module_faults(modules, linker, module))
        reach.throws.extend(misuses(module, at_load=True))
        reach.throws.extend(missing_members(modules, linker, module, at_load=True))
        reach.throws.extend(global_faults(module))
        reach.throws.extend(it.throw(module.path) for it in undefined_names(modules, module) if it.at_load)
    return reach


def _echoes(step: ImportStep, reach: Reach, faults: list[Fault], folder: str) -> Iterator[Fault]:
    """Shows faults outside the skill on the import line that leads to them: the first of each rule."""
    proved_first = sorted(faults, key=lambda fault: fault.is_unproved)
    first_of_rule = {fault.rule: fault for fault in reversed(proved_first)}
    for fault in first_of_rule.values():
        chain = [Related(fault.path, fault.span, fault.message)]
        while (earlier := reach.steps.get(chain[-1].path)) is not None:
            importer, request = earlier
            chain.append(
                Related(importer.path, importer.locator.span(request.place), f"imports `{request.specifier}`")
            )
        chain.reverse()
        chain[_MAX_CHAIN // 2 : -_MAX_CHAIN // 2] = []
        place = f"{_short(fault.path, folder)}:{fault.span.line + 1}"
        lead = _ECHO_LEADS.get(fault.rule, "may fail to load" if fault.is_unproved else "fails to load")
        message = f"`{step.request.specifier}` {lead}. In {place}: {fault.message}"
        span = step.importer.locator.span(step.request.place)
        yield fault.reworded(message)._replace(
            path=step.importer.path, span=span, chain=tuple(chain), is_echo=True
        )


def _short(path: str, folder: str) -> str:
    shown = paths.relative(path, folder)
    while shown.startswith("../"):
        shown = shown[3:]
    return shown
