"""Node cannot resolve an import on this machine.

An ES module must name a file exactly: with its extension, in its letter case, and never as a folder. A
package must be installed, and its `exports` must offer the subpath. A `require` or `await import` at the top
level counts too, unless it is inside a `try` or behind a condition; it is a warning if code that runs before
might supply the module. A file that a spec would generate is only a warning, except on the main runtime,
which does not generate it. Also warnings: an `import()` of a missing file that runs later, and a path that
only a fork or an early commit of the library could export. Any other path that the library does not export is
an error even before it is installed.

In a script that a `SKILL.md` runs it is a warning. There it also covers a Python import, a JavaScript import
or a shell's `source` of a file that lies outside the skill and its plugin, and so is not installed with it.

Correct the specifier, or list it under `host-imports` if your host supplies it. Where exactly one file of
the project fits, a fix points at it. That is safe if only the extension or the letter case was wrong, or the
number of `../` before a folder, and the file exports every name that is imported. No fix is offered for a
file that is yet to be made: one that git ignores, or that has its TypeScript source or a template beside it.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit
from cskill.contract.runtime import BY_NAME
from cskill.languages.loading import Fault
from cskill.rules.helpers.edits import fixed_by
from cskill.rules.helpers.ungenerated import awaiting_generation
from cskill.rules.rule import Finding, rule, running_code


@rule("unresolved-import", "error", __doc__, applies_to=running_code)
def check(context: Context) -> Iterator[Finding]:
    for fault in context.faults("unresolved-import"):
        if finding := awaiting_generation(context, fault):
            yield finding
        elif not fault.chain and (moved := _moved(context, fault)):
            yield moved
        elif not fault.chain and (remedy := context.language.fixes.fix_import(context.code, fault)):
            yield Finding.of(fault.with_advice(remedy.advice)._replace(fixes=remedy.fixes))
        else:
            yield Finding.of(fault)
    for fault in context.faults("uninstalled-dependency"):
        if not fault.chain and not context.runtime.may_export(fault.subject):
            where = "No known version" if context.runtime.is_any else f"No {context.runtime.name} version"
            message = f"{where} of the library exports `{fault.subject}`, so installing it will not help."
            is_certain = not context.runtime.is_any and _is_of_another_version(fault.subject)
            fault = fault._replace(message=message, severity=fault.severity if is_certain else "warning")
            yield _moved(context, fault) or Finding.of(fault)


def _is_of_another_version(specifier: str) -> bool:
    return any(runtime.may_export(specifier) for runtime in BY_NAME.values() if not runtime.is_any)


def _moved(context: Context, fault: Fault) -> Finding | None:
    package, _, path = fault.subject.partition("/")
    moved = context.runtime.profiles[-1].moved_paths
    if package not in contract.LIBRARY_NAMES or path not in moved:
        return None
    specifier = f"{package}/{moved[path]}".rstrip("/")
    inside = fault.span._replace(column=fault.span.column + 1, end_column=fault.span.end_column - 1)
    fixes = fixed_by(f"Import `{specifier}`", (Edit(fault.path, inside, specifier),))
    return Finding.of(fault.with_advice(f"`{specifier}` has the same names.")._replace(fixes=fixes))
