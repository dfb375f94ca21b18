"""An import or re-export names something that its module does not export.

Node links all imports before it runs any code, and one missing name fails the whole import. A name that two
`export *` lines provide is exported by neither. A CommonJS module has only the names that Node's scan of
its text finds, and a JSON module has only `default`.

Correct the name, or export it.
"""

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.rules.ungenerated import awaiting_generation


@rule("missing-export", "error", __doc__)
def check(context: Context) -> list[Finding]:
    faults = context.load_faults("missing-export")
    return [awaiting_generation(context, fault) or Finding.of(fault) for fault in faults]
