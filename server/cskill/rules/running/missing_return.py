"""The action can end without a result.

The runtime logs `JSON.stringify(result).substring(…)`, so a result of `undefined` fails the call with an
unrelated TypeError, after the action has done its work.

Return a value on every path; `null` will do.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("missing-return", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    if facts and facts.returns_nothing:
        yield Finding(
            "`action` can end here with no result, and the runtime then crashes with a TypeError. "
            "Return a value, even if only `null`.",
            facts.path,
            facts.returns_nothing,
        )
