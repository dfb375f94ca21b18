"""How to fix a JavaScript entry that exports no `action`."""

from cskill.base.diagnostics import Edit, Fix
from cskill.contract import ACTION
from cskill.languages.interface import (
    Remedy,
    SkillCode,
)
from cskill.languages.javascript.checks.module_faults import bom_advice
from cskill.languages.javascript.facts.definitions import COMMONJS_ACTION
from cskill.languages.javascript.facts.summary import DEFAULT_BINDING, FUNCTION
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules, modules_of
from cskill.languages.javascript.imports.resolution import Resolution
from cskill.languages.loading import (
    Loading,
)
from cskill.languages.shared_fixes import append_line, exporting, likeliest_action


def fix_missing_action(code: SkillCode, loading: Loading) -> Remedy:
    modules = modules_of(code)
    entry = modules.get(loading.files[0])
    return (_commonjs if entry.verdict.format == "commonjs" else _es_module)(modules, entry, loading)


def _es_module(modules: Modules, entry: Module, loading: Loading) -> Remedy:
    found = likeliest_action(loading, exported=True)
    if found is None:
        sample = Remedy("Add `export async function action({ promptText }) { … }`.")
        return _nameless_default(modules, entry, loading) or sample
    name, declaration = found
    line = "export { action };" if name == ACTION else f"export {{ {name} as action }};"
    fixes = exporting(modules.snapshot, entry.path, name, line)
    start = declaration.span._replace(column=0, end_line=declaration.span.line, end_column=0)
    before = modules.snapshot.lines(entry.path).line(start.line)[: declaration.span.column]
    if name == ACTION and not declaration.exported_as and before in ("function ", "async function "):
        fixes = (fixes[0]._replace(edits=(Edit(entry.path, start, "export "),)),)
    lead = "A default export does not count. " if "default" in declaration.exported_as else ""
    return Remedy(f"{lead}Add `{line}`.", declaration.span, fixes)


def _nameless_default(modules: Modules, entry: Module, loading: Loading) -> Remedy | None:
    export = entry.summary.exports.get("default")
    if export is None:
        return None
    span = entry.locator.span(export.place)
    fix = Remedy("A default export does not count. Export a function named `action`.", span)
    is_function = export.name == DEFAULT_BINDING and entry.definition(export.name).value == FUNCTION
    if not is_function or ACTION in loading.declarations:
        return fix
    edits = (
        Edit(entry.path, span, "const action ="),
        append_line(modules.snapshot, entry.path, "export default action;"),
    )
    return fix._replace(fixes=(Fix("Export the default function as `action`", False, edits),))


def _commonjs(modules: Modules, entry: Module, loading: Loading) -> Remedy:
    if advice := bom_advice(Linker(modules), Resolution("file", entry.path), ACTION):
        return Remedy(advice.strip())
    found = likeliest_action(loading, exported=False)
    scanned = "Node finds the exports of CommonJS by scanning its text."
    if (found is None or found[0] != ACTION) and entry.definition(COMMONJS_ACTION).value == FUNCTION:
        line = "0 && (module.exports = { action }); // Never runs: it shows Node the export's name."
        fixes = exporting(modules.snapshot, entry.path, ACTION, line)
        return Remedy(f"{scanned} Write `module.exports.action = …`.", None, fixes)
    if found is None:
        return Remedy(f"{scanned} Write `exports.action = …`, or `export function action`.")
    name, declaration = found
    line = f"module.exports.action = {name};"
    return Remedy(
        f"{scanned} Add `{line}`.", declaration.span, exporting(modules.snapshot, entry.path, name, line)
    )
