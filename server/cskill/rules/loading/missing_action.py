"""The entry exports no `action`.

The runtime imports the entry and calls its named export `action`. A default export does not count. Of a
CommonJS entry, Node sees only the names that a scan of its text finds: `exports.action = …` and
`module.exports = { action }` work, but an inline function or a variable that holds the object does not.
In Python, it is a warning if loading runs code that might supply the name.

Export a function under that name. Exporting an existing `action` is a safe fix; giving another function
that name is an unsafe one.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("missing-action", "error", __doc__, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    loading, path = context.loading, context.entry_path
    if loading.action == "ambiguous":
        yield Finding(
            "Two `export *` lines each bring an `action`, so the entry exports neither and the runtime "
            "refuses it. Choose one: `export { action } from '…'`.",
            path,
        )
    elif loading.action == "missing":
        advice, span, fixes = context.language.fixes.fix_missing_action(context.code, loading)
        lead = f"The entry {context.language.action_verb} no `action`, so the runtime refuses it."
        finding = Finding(f"{lead} {advice}", path, span, fixes=fixes)
        if loading.is_action_unproved:
            message = f"{lead} Other code that runs may still supply it. {advice}"
            finding = finding._replace(message=message, severity="warning", is_unproved=True)
        yield finding
