"""Node cannot resolve an import on this machine.

An ES module must name a file exactly: with its extension, in its letter case, and never as a folder. A
package must be installed, and its `exports` must offer the subpath. A `require` or `await import` that
loading certainly reaches counts too; one inside a `try` or behind a condition does not. A file that a
spec would generate is only a warning, except on the main runtime, which does not generate it.

Correct the specifier. Where exactly one file fits, a fix does so. It is safe if only the extension or the
letter case was wrong, or the number of `../` to a file that exports every name that is imported.
"""

from collections.abc import Iterator

from cskill.diagnostics import Fix
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.rules.ungenerated import awaiting_generation


@rule("unresolved-import", "error", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for fault in context.load_faults("unresolved-import"):
        if finding := awaiting_generation(context, fault):
            yield finding
        elif fault.chain or context.is_python:
            yield Finding.of(fault)
        else:
            yield _with_correction(context, Finding.of(fault))


def _with_correction(context: Context, finding: Finding) -> Finding:
    from cskill.javascript.corrections import correct_import

    assert finding.path is not None and finding.span is not None
    correction = correct_import(context.modules, context.modules.get(finding.path), finding.span)
    if correction is None:
        return finding
    specifier, is_safe, edit = correction
    fix = Fix(f"Import `{specifier}`", is_safe, (edit,))
    return finding._replace(message=f"{finding.message} Did you mean `{specifier}`?", fixes=(fix,))
