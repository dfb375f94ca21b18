"""Names that are used too early, assigned though constant, or absent from a namespace."""

import os
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.text import did_you_mean
from cskill.languages.javascript.checks.module_faults import live_requests
from cskill.languages.javascript.facts.summary import Misuse
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.loading import Fault

_MISUSES = {
    "early": "`{}` is used before its declaration has run",
    "constant": "`{}` is a constant, and is assigned",
    "import": "`{}` is an import, and is assigned",
}
_ENTRY_COPY = ""
"""Stands for the entry as the runtime imports it, where that differs from the entry that a module imports."""


def misuses(module: Module, *, at_load: bool) -> Iterator[Fault]:
    found = module.summary.names.misuses if not module.verdict.fault else ()
    for kind, name, place, is_reached in found:
        if is_reached != at_load or (not at_load and Misuse(kind, name, place, True) in found):
            continue
        span = module.locator.span(place)
        if kind == "throw":
            yield Fault(
                "throws-on-load", "Loading reaches this `throw`, and nothing catches it.", module.path, span
            )
        elif at_load:
            yield Fault(
                "throws-on-load", f"{_MISUSES[kind].format(name)}, so loading throws.", module.path, span
            )
        else:
            message = f"{_MISUSES[kind].format(name)}, so this throws when it is reached."
            yield Fault("misused-name", message, module.path, span)


def missing_members(modules: Modules, linker: Linker, module: Module, *, at_load: bool) -> Iterator[Fault]:
    for request, name, place, throws_at_load in (
        module.summary.names.members if not module.verdict.fault else ()
    ):
        target = modules.targets(module)[request]
        if throws_at_load == at_load and linker.link(target, name).state == "missing":
            specifier = module.summary.requests[request].specifier
            effect = "so loading throws" if at_load else "so this is undefined"
            hint = did_you_mean(name, linker.names(target) or ())
            yield Fault(
                "missing-export",
                f"`{specifier}` does not export `{name}`, {effect}.{hint}",
                module.path,
                module.locator.span(place),
                severity=None if at_load else "warning",
                imported=target.target,
                subject=name,
            )


def cycle_faults(modules: Modules, loaded: dict[str, Module], entry: str, folder: str) -> Iterator[Fault]:
    """A module in a cycle runs before one that it imports, whose variables do not exist yet."""
    if not any(module.summary.names.imports_read_at_load for module in loaded.values()):
        return
    shared, copied = (list(_too_early(modules, loaded, entry, root, folder)) for root in (entry, _ENTRY_COPY))
    for fault in dict.fromkeys((*shared, *copied)):
        yield (
            fault if fault in shared and fault in copied else fault._replace(needs_entry_copy=fault in copied)
        )


def _too_early(
    modules: Modules, loaded: dict[str, Module], entry: str, root: str, folder: str
) -> Iterator[Fault]:
    def imports_of(path: str) -> Iterator[str]:
        module = loaded[path or entry]
        # A package does not import the authors' modules back.
        requests = live_requests(modules, module) if not module.in_package else ()
        return (it.target for request, it in requests if request.kind == "import" and it.target in loaded)

    waiting, visited, linker = {root: imports_of(root)}, {root}, Linker(modules)
    while waiting:
        path = next(reversed(waiting))
        if following := next((it for it in waiting[path] if it not in visited), None):
            visited.add(following)
            waiting[following] = imports_of(following)
            continue
        del waiting[path]
        module = loaded[path or entry]
        for request, name, place, _ in module.summary.names.imports_read_at_load if waiting else ():
            target = modules.targets(module)[request]
            link = linker.link(target, name) if target.kind == "file" else None
            home, variable = link.bindings[0] if link and link.state == "found" else (None, "")
            if home and home in waiting and variable in loaded[home].summary.names.late_variables:
                # Another skill may import a shared module first, and so turn the order round.
                is_certain = all(paths.is_within(it, folder) for it in (module.path, home))
                message = (
                    f"`{name}` does not exist yet, so loading {'throws' if is_certain else 'can throw'}: "
                    f"`{os.path.basename(home)}` defines it, but is in an import cycle with this "
                    f"module and runs after it."
                )
                span = module.locator.span(place)
                yield Fault(
                    "throws-on-load", message, module.path, span, severity=None if is_certain else "warning"
                )
