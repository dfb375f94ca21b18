"""What a skill's modules do that can fail later, or on another machine."""

import os
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.diagnostics import Fix
from cskill.files.letter_case import ignores_case, spelling_on_disk
from cskill.languages.javascript.checks.following import unawaited_calls
from cskill.languages.javascript.checks.graph import JavaScriptGraph, is_global, may_be_global
from cskill.languages.javascript.checks.module_faults import (
    GLOBAL_REPLACEMENTS,
    later_import_faults,
    live_requests,
)
from cskill.languages.javascript.checks.name_faults import missing_members, misuses
from cskill.languages.javascript.checks.undefined_names import undefined_names
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.imports.possibly_loaded import defines_global
from cskill.languages.loading import Fault, unawaited
from cskill.skills.model import Skill, start_folder


def find_risks(modules: Modules, graph: JavaScriptGraph, skill: Skill) -> Iterator[Fault]:
    disk_ignores_case = ignores_case(modules.snapshot, skill.folder)
    for module in graph.authored:
        yield from names_missing_later(modules, graph, module)
        yield from _missing_files(modules, module, skill)
        yield from _of_its_own(modules, module) if module in graph.own else _of_a_shared(modules, module.path)
        if disk_ignores_case:
            yield from _miscased_imports(modules, module)


def names_missing_later(modules: Modules, graph: JavaScriptGraph, module: Module) -> Iterator[Fault]:
    yield from _commonjs_globals(modules, graph, module)
    yield from _undefined_later(modules, graph, module)


def _of_its_own(modules: Modules, module: Module) -> list[Fault]:
    """Those that do not depend on which skill loads the module."""
    if module.verdict.fault:
        return []
    members = missing_members(modules, Linker(modules), module, at_load=False)
    return [
        *(throw.as_risk() for throw in misuses(module, at_load=False)),
        *(throw.as_risk("this is undefined") for throw in members),
        *later_import_faults(modules, module),
        *map(unawaited, module.summary.names.unawaited),
        *unawaited_calls(modules, module),
    ]


def _of_a_shared(modules: Modules, path: str) -> list[Fault]:
    return modules.snapshot.memo(
        ("risks", path, modules.key), lambda: _of_its_own(modules, modules.get(path))
    )


def _undefined_later(modules: Modules, graph: JavaScriptGraph, module: Module) -> Iterator[Fault]:
    later = [found for found in undefined_names(modules, module) if not found.at_load]
    for name in dict.fromkeys(found.name for found in later):
        if not is_global(modules, graph.modules, name) and not may_be_global(modules, graph.modules, name):
            yield from (found.throw(module.path).as_risk() for found in later if found.name == name)


def _commonjs_globals(modules: Modules, graph: JavaScriptGraph, module: Module) -> Iterator[Fault]:
    if not module.summary.globals or module.verdict.format != "module" or module.verdict.fault:
        return
    for name, place, at_load in module.summary.globals:
        if not at_load and not defines_global(modules, graph.modules, name):
            advice = GLOBAL_REPLACEMENTS[name]
            message = f"`{name}` does not exist in an ES module, so it throws if it is reached. {advice}"
            yield Fault("commonjs-global", message, module.path, module.locator.span(place))


def _missing_files(modules: Modules, module: Module, skill: Skill) -> Iterator[Fault]:
    for path, place in module.summary.load_reads:
        starts = paths.ancestors(start_folder(skill.folder))
        if any(modules.snapshot.kind(os.path.normpath(os.path.join(start, path))) for start in starts):
            continue
        where = "does not exist" if os.path.isabs(path) else "is not in the agent's working folder"
        shown = paths.relative(path, os.path.dirname(module.path)) if os.path.isabs(path) else path
        message = f"`{shown}` is read while this module loads, and {where}, so the skill may not load."
        yield Fault("missing-file", message, module.path, module.locator.span(place))


def _miscased_imports(modules: Modules, module: Module) -> Iterator[Fault]:
    for request, target in live_requests(modules, module):
        if target.kind != "file":
            continue
        start, written = os.path.dirname(module.path), request.specifier
        if not written.startswith("."):
            start = target.spelled.rpartition("node_modules")[0] + "node_modules"
        actual = spelling_on_disk(modules.snapshot, start, written)
        if actual != written:
            edit = module.replace_specifier(request.place, actual)
            yield Fault(
                "import-case",
                f"On disk this is `{actual}`. The import works here, but fails on Linux.",
                module.path,
                module.locator.span(request.place),
                fixes=(Fix(f"Import `{actual}`", True, (edit,)),) if edit else (),
            )
