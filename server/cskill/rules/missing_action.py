"""The entry exports no `action`.

The runtime imports the entry and calls its named export `action`. A default export does not count. Of a
CommonJS entry, Node sees only the names that a scan of its text finds: `exports.action = …` and
`module.exports = { action }` work, but an inline function or a variable that holds the object does not.

Export a function under that name. Exporting an existing `action` is a safe fix; giving another function
that name is an unsafe one.
"""

from collections.abc import Iterator

from cskill.diagnostics import Edit, Fix
from cskill.rules.context import Context
from cskill.rules.edits import append_line
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.loading import Declaration
from cskill.text import Span


@rule("missing-action", "error", __doc__)
def check(context: Context) -> Iterator[Finding]:
    loading, path = context.loading, context.entry_path
    if loading.action == "ambiguous":
        yield Finding(
            "Two `export *` lines each bring an `action`, so the entry exports neither and the runtime "
            "refuses it. Choose one: `export { action } from '…'`.",
            path,
        )
    elif loading.action == "missing":
        form = "python" if context.is_python else context.modules.get(path).verdict.format
        advice, span, fixes = {"python": _python, "commonjs": _commonjs}.get(form, _module)(context)
        verb = "defines" if context.is_python else "exports"
        yield Finding(
            f"The entry {verb} no `action`, so the runtime refuses it. {advice}", path, span, fixes=fixes
        )


Advice = tuple[str, Span | None, tuple[Fix, ...]]


def _stand_in(context: Context, *, exported: bool) -> tuple[str, Declaration] | None:
    """The function that was most likely meant."""
    functions = {name: found for name, found in context.loading.declarations.items() if found.is_function}
    choices = (
        [name for name in functions if name == contract.ACTION]
        or [name for name in functions if name.lower() == contract.ACTION]
        or [name for name, found in functions.items() if "default" in found.exported_as]
        or [name for name, found in functions.items() if found.exported_as or not exported]
    )
    return (choices[0], functions[choices[0]]) if len(choices) == 1 else None


def _appending(context: Context, name: str, line: str) -> tuple[Fix, ...]:
    title = "Export `action`" if name == contract.ACTION else f"Export `{name}` as `action`"
    edit = append_line(context.snapshot, context.entry_path, line)
    return (Fix(title, name.lower() == contract.ACTION, (edit,)),)


def _python(context: Context) -> Advice:
    found = _stand_in(context, exported=True)
    if found is None:
        return "Add `def action(args):`.", None, ()
    name, declaration = found
    return (
        f"Rename `{name}`, or add `action = {name}`.",
        declaration.span,
        _appending(context, name, f"action = {name}"),
    )


def _module(context: Context) -> Advice:
    found = _stand_in(context, exported=True)
    if found is None:
        return _default_export(context) or (
            "Add `export async function action({ promptText }) { … }`.",
            None,
            (),
        )
    name, declaration = found
    line = "export { action };" if name == contract.ACTION else f"export {{ {name} as action }};"
    fixes = _appending(context, name, line)
    start = declaration.span._replace(column=0, end_line=declaration.span.line, end_column=0)
    before = context.snapshot.lines(context.entry_path).line(start.line)[: declaration.span.column]
    if name == contract.ACTION and not declaration.exported_as and before in ("function ", "async function "):
        fixes = (fixes[0]._replace(edits=(Edit(context.entry_path, start, "export "),)),)
    lead = "A default export does not count. " if "default" in declaration.exported_as else ""
    return f"{lead}Add `{line}`.", declaration.span, fixes


def _default_export(context: Context) -> Advice | None:
    """A function with no name of its own."""
    from cskill.javascript.summary import DEFAULT_BINDING, FUNCTION

    module = context.modules.get(context.entry_path)
    export = module.summary.exports.get("default")
    if export is None:
        return None
    span = module.locator.span(export.place)
    advice = "A default export does not count. Export a function named `action`."
    if export.name != DEFAULT_BINDING or module.definition(export.name).value != FUNCTION:
        return advice, span, ()
    if contract.ACTION in context.loading.declarations:
        return advice, span, ()
    edits = (
        Edit(module.path, span, "const action ="),
        append_line(context.snapshot, module.path, "export default action;"),
    )
    return advice, span, (Fix("Export the default function as `action`", False, edits),)


def _commonjs(context: Context) -> Advice:
    from cskill.javascript.definitions import COMMONJS_ACTION
    from cskill.javascript.linking import Linker
    from cskill.javascript.module_faults import bom_advice
    from cskill.javascript.resolution import Resolution
    from cskill.javascript.summary import FUNCTION

    module = context.modules.get(context.entry_path)
    if advice := bom_advice(Linker(context.modules), Resolution("file", module.path), contract.ACTION):
        return advice.strip(), None, ()
    found = _stand_in(context, exported=False)
    scanned = "Node finds the exports of CommonJS by scanning its text."
    if (found is None or found[0] != contract.ACTION) and module.definition(
        COMMONJS_ACTION
    ).value == FUNCTION:
        line = "0 && (module.exports = { action }); // Never runs: it shows Node the export's name."
        return (
            f"{scanned} Write `module.exports.action = …`.",
            None,
            _appending(context, contract.ACTION, line),
        )
    if found is None:
        return f"{scanned} Write `exports.action = …`, or `export function action`.", None, ()
    name, declaration = found
    line = f"module.exports.action = {name};"
    return f"{scanned} Add `{line}`.", declaration.span, _appending(context, name, line)
