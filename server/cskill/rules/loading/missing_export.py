"""An import or re-export names something that its module does not export.

Node links all imports before it runs any code, and one missing name fails the whole import. A name that two
`export *` lines provide is exported by neither. A CommonJS module has only the names that Node's scan of
its text finds, and a JSON module has only `default`.

A member that a namespace lacks is `undefined`, so that is a warning unless loading provably calls it.

Correct the name, or export it. An unsafe fix corrects a misspelt one, with its uses.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.helpers.ungenerated import awaiting_generation
from cskill.rules.rule import Finding, rule, running_code

_MOST_FIXED = 20


@rule("missing-export", "error", __doc__, applies_to=running_code)
def check(context: Context) -> Iterator[Finding]:
    for number, fault in enumerate(context.faults("missing-export")):
        is_fixable = fault.subject and not fault.chain and number < _MOST_FIXED
        fixes = context.language.fixes.fix_export(context.code, fault) if is_fixable else ()
        yield awaiting_generation(context, fault) or Finding.of(fault._replace(fixes=fixes))
