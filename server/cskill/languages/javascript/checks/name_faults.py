"""Names that are used too early, assigned though constant, or absent from a namespace."""

import os
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.text import did_you_mean
from cskill.languages.javascript.checks.proof import ENTRY_COPY, Proof, Throw
from cskill.languages.javascript.facts.summary import Misuse
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.loading import Fault

_MISUSES = {
    "early": "`{}` is used before its declaration has run",
    "constant": "`{}` is a constant, and is assigned",
    "import": "`{}` is an import, and is assigned",
    "throw": "Nothing catches this `throw`",
}


def misuses(module: Module, *, at_load: bool) -> Iterator[Throw]:
    found = module.summary.names.misuses if not module.verdict.fault else ()
    rule = "throws-on-load" if at_load else "misused-name"
    for kind, name, place, is_reached in found:
        if is_reached == at_load and (at_load or Misuse(kind, name, place, True) not in found):
            yield Throw(Fault(rule, _MISUSES[kind].format(name), module.path, module.locator.span(place)))


def missing_members(modules: Modules, linker: Linker, module: Module, *, at_load: bool) -> Iterator[Throw]:
    for request, name, place, throws_at_load in (
        module.summary.names.members if not module.verdict.fault else ()
    ):
        target = modules.targets(module)[request]
        if throws_at_load == at_load and linker.link(target, name).state == "missing":
            message = f"`{module.summary.requests[request].specifier}` does not export `{name}`"
            span = module.locator.span(place)
            fault = Fault("missing-export", message, module.path, span, imported=target.target, subject=name)
            yield Throw(fault, did_you_mean(name, linker.names(target) or ()))


def cycle_faults(
    modules: Modules, loaded: dict[str, Module], proof: Proof, entry: str, folder: str
) -> Iterator[Fault]:
    """A module in a cycle runs before one that it imports, whose variables do not exist yet."""
    if not any(module.summary.names.imports_read_at_load for module in loaded.values()):
        return
    shared, copied = (dict(_too_early(modules, loaded, proof, entry, root)) for root in (entry, ENTRY_COPY))
    for fault, home in (shared | copied).items():
        if fault not in shared or fault not in copied:
            fault = fault._replace(needs_entry_copy=fault in copied)
        name = os.path.basename(home)
        advice = f" `{name}` defines it, but is in an import cycle with this module and runs after it."
        if all(paths.is_within(it, folder) for it in (fault.path, home)):
            yield Throw(fault, advice).as_fault(proof.reaches(fault))
        else:  # Another skill may import a shared module first, and so turn the order round.
            yield Throw(fault._replace(severity="warning"), advice).as_fault(False)


def _too_early(
    modules: Modules, loaded: dict[str, Module], proof: Proof, entry: str, root: str
) -> Iterator[tuple[Fault, str]]:
    """Each with the module that defines the name."""
    linker = Linker(modules)
    for path, waiting in proof.running_order(root, set()):
        if path is None or not waiting:
            continue
        module = loaded[path or entry]
        for request, name, place, _ in module.summary.names.imports_read_at_load:
            target = modules.targets(module)[request]
            link = linker.link(target, name) if target.kind == "file" else None
            home, variable = link.bindings[0] if link and link.state == "found" else (None, "")
            if home and home in waiting and variable in loaded[home].summary.names.late_variables:
                span = module.locator.span(place)
                yield Fault("throws-on-load", f"`{name}` does not exist yet", module.path, span), home
