"""A name is neither declared, imported nor global.

It is an error only with proof: loading reaches the line, nothing catches the failure, and no code that runs
before could define the name. After a package or a call that cskill does not understand, or in code that runs
later, it is a warning. In JavaScript the globals are those of your own Node. Not reported: a name that the
file tests with `typeof` or lists in a `/* global */` comment, one that a loaded module or the set-up module
is seen to define, and, inside functions, a browser's.

In a script that a `SKILL.md` runs, and in the bundled modules that it imports, it is a warning at the name's
first use.

Import the name, or correct it. Unsafe fixes do either.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule, running_code

_MOST_FIXED = 20


@rule("undefined-name", "error", __doc__, applies_to=running_code)
def check(context: Context) -> Iterator[Finding]:
    for number, fault in enumerate(context.faults("undefined-name")):
        is_fixable = not fault.chain and number < _MOST_FIXED
        remedy = (
            context.language.fixes.fix_name(context.code, fault, context.loaded_files) if is_fixable else None
        )
        yield Finding.of(fault.with_advice(remedy.advice)._replace(fixes=remedy.fixes) if remedy else fault)
