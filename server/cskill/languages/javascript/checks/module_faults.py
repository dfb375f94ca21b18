"""The faults of one module: of its own text, and of each thing that it imports."""

import os
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.paths import is_in_package
from cskill.base.text import did_you_mean
from cskill.contract import LIBRARY
from cskill.contract.runtime import ANY
from cskill.languages.javascript.checks.proof import Throw
from cskill.languages.javascript.facts.summary import Request
from cskill.languages.javascript.imports.linking import Link, Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.imports.packages import declaring_package
from cskill.languages.javascript.imports.resolution import BARE_BUILT_INS, REQUIRE_ENDINGS, Resolution
from cskill.languages.loading import Fault

GLOBAL_REPLACEMENTS = {
    "require": "Use `import`, or make one with `createRequire(import.meta.url)`.",
    "module": "Use `export`.",
    "exports": "Use `export`.",
    "__dirname": "Use `import.meta.dirname`.",
    "__filename": "Use `import.meta.filename`.",
}
_LIBRARY_OWNERS = lazy_pattern(r"(?i)\b(AssistOS-AI|OutfinityResearch)/")
_BUILT_INS = tuple(f"node:{name}" for name in sorted(BARE_BUILT_INS))


def live_requests(modules: Modules, module: Module) -> Iterator[tuple[Request, Resolution]]:
    """The requests that Node would act on."""
    if module.verdict.fault:
        return
    is_module = module.verdict.format == "module"
    lacks_require = is_module and any(use.name == "require" for use in module.summary.globals)
    for request, target in zip(module.summary.requests, modules.targets(module), strict=True):
        if not (request.kind == "require" and lacks_require) and (is_module or request.kind != "import"):
            yield request, target


def is_followed(request: Request, target: Resolution) -> bool:
    """`require` takes any extension, and packages guard their own `require` calls in too many ways."""
    if target.kind != "file":
        return False
    is_code = target.target.endswith((".js", ".cjs", ".mjs", ".json"))
    return request.kind != "require" or (is_code and not is_in_package(target.target))


def module_faults(modules: Modules, linker: Linker, module: Module) -> Iterator[Fault]:
    if module.verdict.fault:
        yield module.verdict.fault
    for request, target in live_requests(modules, module):
        if problem := _resolution_problem(modules, module, request, target) or _format_problem(
            modules, request, target
        ):
            span = module.locator.span(request.place)
            yield Fault(
                *problem, module.path, span, sought=_sought(request, target), subject=request.specifier
            )
            continue
        for name, place in request.names:
            link = linker.link(target, name) if name != "default" or target.kind == "file" else Link("found")
            if link.state in ("missing", "ambiguous", "circular"):
                message = _export_problem(modules, linker, request, target, name, link)
                yield Fault(
                    "missing-export",
                    message,
                    module.path,
                    module.locator.span(place),
                    imported=target.target,
                    subject=name,
                )


def later_import_faults(modules: Modules, module: Module) -> Iterator[Fault]:
    """A package may be optional, but the authors' own files and the library are not."""
    for request in module.summary.names.later_imports if not module.verdict.fault else ():
        if request.specifier.startswith((".", f"{LIBRARY}/")):
            target = modules.resolve(module.path, request.specifier, require=False)
            problem = _resolution_problem(modules, module, request, target)
            if problem and problem[0] == "unresolved-import":
                yield Fault(
                    problem[0],
                    f"{problem[1]} This throws when it is reached.",
                    module.path,
                    module.locator.span(request.place),
                    severity="warning",
                    sought=_sought(request, target),
                    subject=request.specifier,
                )


def global_faults(module: Module) -> Iterator[Throw]:
    """CommonJS names that an ES module reaches while it loads."""
    if not module.summary.globals or module.verdict.format != "module" or module.verdict.fault:
        return
    cause = "it has `import` or `export`"
    if module.path.endswith(".mjs"):
        cause = "its name ends in `.mjs`"
    elif module.package_path:
        cause = (
            f'`{paths.relative(module.package_path, os.path.dirname(module.path))}` says `"type": "module"`'
        )
    for name, place, at_load in module.summary.globals:
        if at_load:
            message = f"`{name}` does not exist in an ES module"
            fault = Fault("module-format", message, module.path, module.locator.span(place))
            yield Throw(
                fault, f" Node takes this file for one because {cause}. {GLOBAL_REPLACEMENTS[name]}", name
            )


def bom_advice(linker: Linker, target: Resolution, name: str) -> str:
    """A sentence to append, if a byte order mark is all that hides a CommonJS export."""
    if not linker.is_hidden_by_bom(target, name):
        return ""
    return " A byte order mark hides the statement after it from Node's scan: save the file without one."


def _sought(request: Request, target: Resolution) -> tuple[str, ...]:
    if target.kind != "no-file":
        return ()
    endings = REQUIRE_ENDINGS if request.kind == "require" else ("",)
    return tuple(target.target.rstrip(os.sep) + ending for ending in endings)


def _resolution_problem(
    modules: Modules, module: Module, request: Request, target: Resolution
) -> tuple[str, str] | None:
    folder = os.path.dirname(module.path)
    reason = None
    is_unusual_built_in = target.kind == "builtin" and target.target not in _BUILT_INS
    if target.kind == "uninstalled" and _is_never_exported(modules, folder, request.specifier):
        reason = "no version of the library exports this path, so installing it will not help."
    elif target.kind == "uninstalled":
        return "uninstalled-dependency", (
            f"`{target.target}` is not installed here, and {target.reason}. "
            "The skill cannot load until it is, and what it imports from there was not checked."
        )
    elif target.kind == "refused" and not (request.kind == "require" and _is_global(modules, request)):
        reason = f"{target.reason}."
    elif target.kind == "no-file":
        shown = paths.relative(target.target, folder)
        is_as_written = shown == request.specifier.removeprefix("./")
        reason = (
            f"{target.reason or ('there is no such file' if is_as_written else f'there is no `{shown}`')}."
        )
    elif target.kind == "bad-package" and modules.refuses_package(target.target):
        reason = f"`{paths.relative(target.target, folder)}` is malformed ({target.reason})."
    elif is_unusual_built_in and modules.node_helper.fact("builtin", target.target) is False:
        reason = f"this Node has no such built-in module.{did_you_mean(target.target, _BUILT_INS)}"
    return ("unresolved-import", f"Node cannot resolve `{request.specifier}`: {reason}") if reason else None


def _is_never_exported(modules: Modules, folder: str, specifier: str) -> bool:
    """A fork of the library may export anything."""
    if ANY.may_export(specifier):
        return False
    name = specifier.partition("/")[0]
    package = declaring_package(modules.snapshot, folder, name)
    source = (package and package.wanted(name)) or ""
    return "/" not in source or _LIBRARY_OWNERS.search(source) is not None


def _is_global(modules: Modules, request: Request) -> bool:
    """`require` also looks in a few folders of Node's own, where some systems install packages."""
    name = request.specifier.partition("/")[0]
    folders = (modules.node_helper.fact("about") or {}).get("globalFolders", ())
    return any(modules.snapshot.kind(paths.join(folder, name)) for folder in folders)


def _format_problem(modules: Modules, request: Request, target: Resolution) -> tuple[str, str] | None:
    if request.kind == "require" or target.kind not in ("file", "builtin"):
        return None
    form = modules.get(target.target).verdict.format if target.kind == "file" else "builtin"
    if form == "other":
        suffix = os.path.splitext(target.target)[1]
        advice = "Compile it to JavaScript." if suffix.endswith(("ts", "x")) else "Read it with `fs` instead."
        return "module-format", f"This Node cannot import `{suffix}` files. {advice}"
    if request.attributes is None or form == "unknown":
        return None
    if unknown := sorted(request.attributes.keys() - {"type"}):
        return "module-format", f"Node knows no import attribute `{unknown[0]}`."
    declared = request.attributes.get("type")
    if form == "json" and declared is None:
        return "module-format", "Node imports JSON only with an attribute: add `with { type: 'json' }`."
    if declared is not None and (form, declared) != ("json", "json"):
        return "module-format", f"Node refuses `type: '{declared}'` for `{request.specifier}`."
    return None


def _export_problem(
    modules: Modules, linker: Linker, request: Request, target: Resolution, name: str, link: Link
) -> str:
    subject = f"`{request.specifier}`"
    if link.state == "circular":
        return f"`{name}` is re-exported in a circle through {subject}, and never defined."
    if link.state == "ambiguous":
        sources = " and ".join(sorted(f"`{os.path.basename(found.module)}`" for found in link.bindings[:2]))
        return f"{subject} gets `{name}` from both {sources} through `export *`, so it exports neither."
    form = modules.get(target.target).verdict.format if target.kind == "file" else "builtin"
    if form == "json":
        return f"A JSON module has only a default export. Import that, and read `{name}` from it."
    names = sorted((linker.names(target) or set()) - {"module.exports"})
    hint = did_you_mean(name, [other for other in names if other != "default"])
    if form == "commonjs":
        advice = hint or f" Import its default export and read `{name}` from that."
        advice = bom_advice(linker, target, name) or advice
        return f"Node sees no export `{name}` in the CommonJS module {subject}.{advice}"
    if not hint and 0 < len(names) <= 6:
        hint = " It exports " + ", ".join(f"`{other}`" for other in names) + "."
    missing = "has no default export" if name == "default" else f"does not export `{name}`"
    return f"{subject} {missing}.{hint}"
