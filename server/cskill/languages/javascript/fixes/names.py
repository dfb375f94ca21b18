"""Fixes for names: the import that is missing, the name that was meant, the `await` that is lacking."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tree_sitter import Node

from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import LineIndex, Span, closest, line_ending
from cskill.languages.interface import (
    Remedy,
    SkillCode,
)
from cskill.languages.javascript.checks.module_faults import live_requests
from cskill.languages.javascript.fixes.corrections import specifier_for
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules, modules_of
from cskill.languages.javascript.imports.resolution import Resolution
from cskill.languages.javascript.syntax.scopes import import_bindings
from cskill.languages.javascript.syntax.source import has_token, is_field, operator, parts
from cskill.languages.loading import (
    Fault,
)
from cskill.languages.shared_fixes import awaiting

_BUILT_IN_MODULES = (
    "assert",
    "child_process",
    "crypto",
    "fs",
    "http",
    "https",
    "os",
    "path",
    "readline",
    "util",
    "zlib",
)
_WITH_NAMED_EXPORTS = ("fs/promises", "fs", "path", "url", "os", "child_process", "crypto", "util", "module")
_TOO_COMMON = (
    "type",
    "types",
    "format",
    "parse",
    "open",
    "link",
    "constants",
    "log",
    "version",
    "release",
    "hash",
)
"""Exports of those whose names are more likely a variable that was meant."""


def fix_name(code: SkillCode, fault: Fault, loaded: Sequence[str]) -> Remedy | None:
    modules = modules_of(code)
    module, name = modules.get(fault.path), fault.subject
    node = node_at(module, fault.span)
    if node is None:
        return None
    fixes = list(islice(_imports(modules, module, name, loaded), 3))
    of_node = modules.node_helper.fact("globals") or () if not fixes else ()
    visible = module.scopes().visible_at(node.start_byte) | set(of_node)
    meant = closest(name, sorted(visible))
    if meant:
        text = f"{name}: {meant}" if node.type == "shorthand_property_identifier" else meant
        fixes.append(Fix(f"Change to `{meant}`", False, (Edit(fault.path, fault.span, text),)))
    if not fixes:
        return None
    return Remedy(
        f"Did you mean `{meant}`?" if meant and len(fixes) == 1 else f"{fixes[0].title}.", fixes=tuple(fixes)
    )


def fix_export(code: SkillCode, fault: Fault) -> tuple[Fix, ...]:
    """A misspelt import is corrected together with its uses."""
    modules = modules_of(code)
    module, name = modules.get(fault.path), fault.subject
    source = fault.imported or ""
    offered = (
        Linker(modules).names(Resolution("builtin" if source.startswith("node:") else "file", source))
        or set()
    )
    meant, node = closest(name, sorted(offered - {"default", name})), node_at(module, fault.span)
    if meant is None or node is None or node.parent is None or name == "default" or not meant.isidentifier():
        return ()
    holder, edits = node.parent, [Edit(fault.path, fault.span, meant)]
    if holder.type.endswith("_specifier") and holder.child_by_field_name("alias") is None:
        if holder.type == "import_specifier" and not module.scopes().identifiers(meant):
            edits += renamed_uses(module, node, meant)
        else:
            edits = [Edit(fault.path, fault.span, f"{meant} as {name}")]
    elif node.type == "shorthand_property_identifier_pattern":
        edits = [Edit(fault.path, fault.span, f"{meant}: {name}")]
    return (Fix(f"Change to `{meant}`", False, tuple(edits)),)


def renamed_uses(module: Module, declaration: Node, new: str) -> Iterator[Edit]:
    """Keys and exports keep their names."""
    scopes = module.scopes()
    old = scopes.source.text(declaration)
    for use in scopes.references(declaration):
        holder, text = use.parent, new
        if use.type.startswith("shorthand"):
            text = f"{old}: {new}"
        elif holder is not None and holder.type == "export_specifier" and len(parts(holder)) == 1:
            text = f"{new} as {old}"
        yield Edit(module.path, module.locator.span(use.byte_range), text)


def add_await(code: SkillCode, fault: Fault) -> tuple[Fix, ...]:
    module, span = modules_of(code).get(fault.path), fault.span
    call = node_at(module, span)
    if call is None or call.parent is None:
        return ()
    function = module.scopes().function_at(call.start_byte)
    if not (
        has_token(function, "async") or (function.type == "program" and module.verdict.format == "module")
    ):
        return ()
    return awaiting(
        fault, is_in_brackets=is_field(call.parent, "object", call) or operator(call.parent) == "**"
    )


def node_at(module: Module, span: Span) -> Node | None:
    lines = LineIndex(module.data.decode())
    start, end = (len(lines.text[: lines.offset(*at)].encode()) for at in (span[:2], span[2:]))
    return module.scopes().source.root.descendant_for_byte_range(start, end)


def _imports(modules: Modules, module: Module, name: str, loaded: Sequence[str]) -> Iterator[Fix]:
    if module.verdict.format != "module":
        return
    linker, folder = Linker(modules), os.path.dirname(module.path)
    imported = {
        request.specifier: target
        for request, target in live_requests(modules, module)
        if request.kind == "import"
    }
    beside = (
        paths.join(folder, it)
        for it in sorted(modules.snapshot.names(folder))
        if it.endswith((".mjs", ".js"))
    )
    others = {
        specifier_for(path, folder): Resolution("file", path)
        for path in islice(dict.fromkeys((*loaded, *beside)), 200)
        if path != module.path and not modules.is_foreign(path) and modules.snapshot.is_file(path)
    }
    built_in = {f"node:{it}": Resolution("builtin", f"node:{it}") for it in _WITH_NAMED_EXPORTS}
    if name in _BUILT_IN_MODULES:
        source = (
            "node:fs/promises"
            if name == "fs" and re.search(rb"await fs\.(?!promises)", module.data)
            else f"node:{name}"
        )
        yield _import(module, source, name, is_default=True)
        return
    for specifier, target in (imported | others | built_in).items():
        is_unlikely = target.kind == "builtin" and name in _TOO_COMMON
        if (
            not is_unlikely
            and name in (linker.names(target) or ())
            and not re.search(r"""['"\\#?%]""", specifier)
        ):
            yield _import(module, specifier, name, is_default=False)


def _import(module: Module, specifier: str, name: str, *, is_default: bool) -> Fix:
    source, title = module.scopes().source, f"Import `{name}` from `{specifier}`"
    statements = [node for node in source.root.named_children if node.type == "import_statement"]

    def inserted(offset: int, text: str) -> Fix:
        return Fix(title, False, (Edit(module.path, module.locator.span((offset, offset)), text),))

    for statement in statements if not is_default else ():
        listed = [local.parent for _, local in import_bindings(statement) if local.parent]
        if (
            source.string(statement.child_by_field_name("source")) == specifier
            and listed
            and listed[-1].type == "import_specifier"
        ):
            return inserted(listed[-1].end_byte, f", {name}")
    sample = source.text(statements[0]) if statements else "';"
    quote, ending = '"' if '"' in sample else "'", line_ending(source.data.decode())
    line = (
        f"import {name if is_default else f'{{ {name} }}'} from "
        f"{quote}{specifier}{quote}{';' * sample.endswith(';')}"
    )
    if statements:
        return inserted(statements[0].start_byte, line + ending)
    return inserted(module.data.find(b"\n") + 1 if module.data.startswith(b"#!") else 0, line + ending)
