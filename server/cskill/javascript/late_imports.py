"""`require` and `import()` resolve while code runs, and that code can write files or register hooks."""

from cskill.javascript.load_time import CHANGES_THE_OUTCOME
from cskill.javascript.modules import Module, Modules
from cskill.skill.loading import Fault

_AVOIDABLE = ("unresolved-import", "module-format")
_DOUBT = " It may still load, if another module writes files or registers hooks first."


def softened(modules: Modules, loaded: dict[str, Module], entry: str, faults: list[Fault]) -> list[Fault]:
    """The faults, with warnings in place of those that a loaded module might avert."""
    if not any(fault.rule in _AVOIDABLE for fault in faults):
        return faults
    late = {
        (module.path, module.locator.span(request.place))
        for module in loaded.values()
        for request in module.summary.requests
        if request.kind != "import"
    }
    if not late or not any(CHANGES_THE_OUTCOME.search(module.data) for module in loaded.values()):
        return faults
    linked = _linked_before_any_code_runs(modules, loaded, entry)

    def is_avoidable(fault: Fault) -> bool:
        origin = fault.chain[-1] if fault.chain else fault
        return fault.rule in _AVOIDABLE and (origin.path not in linked or (origin.path, origin.span) in late)

    return [
        fault._replace(message=fault.message + _DOUBT, severity="warning") if is_avoidable(fault) else fault
        for fault in faults
    ]


def _linked_before_any_code_runs(modules: Modules, loaded: dict[str, Module], entry: str) -> set[str]:
    pending, linked = [entry], {entry}
    while pending:
        module = loaded[pending.pop()]
        for request, target in zip(module.summary.requests, modules.targets(module), strict=True):
            if request.kind == "import" and target.target in loaded and target.target not in linked:
                linked.add(target.target)
                pending.append(target.target)
    return linked
