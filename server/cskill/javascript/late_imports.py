"""`require` and `import()` resolve while code runs, and that code can write files or register hooks."""

import os
import re
from collections.abc import Iterable

from cskill.javascript.load_time import CHANGES_THE_OUTCOME
from cskill.javascript.modules import Module, Modules, is_in_package
from cskill.javascript.resolution import resolve
from cskill.skill.loading import Fault

_AVOIDABLE = ("unresolved-import", "module-format")
_LITERAL_REQUEST = re.compile(rb"""(require|import|from)\s*+\(?\s*+(['"`])([^'"`\s]{1,200})\2""")


def possibly_loaded(modules: Modules, starts: Iterable[str], *, packages: bool = True) -> dict[str, bytes]:
    """These files and all that they seem to ask for, under any condition. Found by text, so generously."""
    pending, found = list(starts), {}
    seen = set(pending)
    for path in pending:
        data = modules.snapshot.read(path)
        if not isinstance(data, bytes) or len(data) > modules.limits.file_size:
            continue
        found[path] = data
        for word, _, specifier in (
            _LITERAL_REQUEST.findall(data) if len(seen) < modules.limits.modules else ()
        ):
            text, is_require = specifier.decode("utf-8", "replace"), word == b"require"
            target = resolve(modules.snapshot, os.path.dirname(path), text, require=is_require)
            is_wanted = target.kind == "file" and (packages or not is_in_package(target.target))
            if is_wanted and target.target not in seen:
                seen.add(target.target)
                pending.append(target.target)
    return found


def in_doubt(fault: Fault) -> Fault:
    message = f"{fault.message} It may still load, as code that can run before it may change that."
    return fault._replace(message=message, severity="warning")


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
    if not late or not any(map(CHANGES_THE_OUTCOME.search, possibly_loaded(modules, loaded).values())):
        return faults
    linked = _linked_before_any_code_runs(modules, loaded, entry)

    def is_avoidable(fault: Fault) -> bool:
        origin = fault.chain[-1] if fault.chain else fault
        return fault.rule in _AVOIDABLE and (origin.path not in linked or (origin.path, origin.span) in late)

    return [in_doubt(fault) if is_avoidable(fault) and not fault.severity else fault for fault in faults]


def _linked_before_any_code_runs(modules: Modules, loaded: dict[str, Module], entry: str) -> set[str]:
    pending, linked = [entry], {entry}
    while pending:
        module = loaded[pending.pop()]
        for request, target in zip(module.summary.requests, modules.targets(module), strict=True):
            if request.kind == "import" and target.target in loaded and target.target not in linked:
                linked.add(target.target)
                pending.append(target.target)
    return linked
