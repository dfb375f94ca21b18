"""Whether a JavaScript script can start where its skill is installed, and whether its names exist."""

import re
from collections.abc import Callable, Iterator

from cskill.agent_skills.scripts import is_installed, left_behind, undeclared
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.paths import is_in_package
from cskill.languages.interface import SkillCode
from cskill.languages.javascript.checks.graph import load_graph
from cskill.languages.javascript.checks.module_faults import live_requests
from cskill.languages.javascript.checks.risks import names_missing_later
from cskill.languages.javascript.imports.modules import Module, Modules, modules_of
from cskill.languages.loading import Fault

_FOR_ANOTHER_RUNTIME = lazy_pattern(r"#!.*\b(bun|deno|zx|osascript|tsx)\b")
_SENDS_CODE_TO_A_PAGE = lazy_pattern(
    rb"\.(evaluate\w*|\$\$?eval|waitForFunction|addInitScript|execute(Async)?Script)\(|Runtime\.evaluate"
)
_OF_A_NEWER_NODE = lazy_pattern(
    r"node:(sqlite|sea)|\..*\.[cm]?ts|WebSocket|CloseEvent|navigator|Iterator|URLPattern|Float16Array|Temporal"
    r"|(Async)?DisposableStack|glob(Sync)?|styleText|parseEnv|loadEnvFile|registerHooks|\w*[zZ]std\w+"
)
"""Specifiers, globals and exports. The Node that runs a script need not be the one that checks it."""
_IN_A_BUILT_FOLDER = lazy_pattern(r"/(dist|build|node_modules)/")


def script_faults(code: SkillCode, path: str, is_mentioned: Callable[[str], bool]) -> Iterator[Fault]:
    if _FOR_ANOTHER_RUNTIME.match(code.snapshot.text(path) or ""):
        return
    modules, entry = modules_of(code), code.snapshot.real(path)
    graph = load_graph(modules, entry, code.snapshot.real(code.skill.folder))
    own = [it for it in graph.authored if is_installed(code, it.path)]
    faults = [it for it in graph.faults if not it.chain and (it.path == entry or is_installed(code, it.path))]
    faults += (fault for module in own for fault in _left_behind(code, modules, module))
    # A function that runs in a page may use whatever the page has.
    if not any(_SENDS_CODE_TO_A_PAGE.search(module.data) for module in own):
        faults += (fault for module in own for fault in names_missing_later(modules, graph, module))
    for fault in {(it.path, it.message): it for it in reversed(faults)}.values():
        if fault.rule == "unresolved-import" and re.match(r"[@\w][^:]*$", fault.subject):
            # A package is installed where the skill is used, so its absence here says nothing.
            name = "/".join(fault.subject.split("/")[: 1 + fault.subject.startswith("@")])
            yield from () if is_mentioned(name) else [undeclared(name, fault.path, fault.span)]
        elif not _may_be_supplied(fault, is_mentioned):
            yield fault._replace(rule="module-format") if fault.rule == "commonjs-global" else fault


def _left_behind(code: SkillCode, modules: Modules, module: Module) -> Iterator[Fault]:
    later = module.summary.names.later_imports
    targets = (modules.resolve(module.path, it.specifier, require=False) for it in later)
    for request, target in (*live_requests(modules, module), *zip(later, targets, strict=True)):
        is_authors = (
            target.kind == "file" and request.specifier.startswith(".") and not is_in_package(target.spelled)
        )
        if is_authors and not is_installed(code, target.spelled):
            yield left_behind(code, request.specifier, module.path, module.locator.span(request.place))


def _may_be_supplied(fault: Fault, is_mentioned: Callable[[str], bool]) -> bool:
    """By an install, a newer Node, a build, or a user who is told to write a file of settings."""
    if fault.sought:
        is_settings = fault.subject.endswith(".json") and is_mentioned(fault.subject.rpartition("/")[2])
        return is_settings or bool(_IN_A_BUILT_FOLDER.search(fault.subject))
    is_of_node = (fault.imported or "node:").startswith("node:")
    return fault.rule == "uninstalled-dependency" or bool(
        is_of_node and _OF_A_NEWER_NODE.fullmatch(fault.subject)
    )
