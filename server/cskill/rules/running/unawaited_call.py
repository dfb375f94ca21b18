"""The promise of an async function, a model call or a skill call is used as if it were the result.

Its members are `undefined`, it is always true, and in text it reads `[object Promise]`. A promise that is
returned, stored, passed on or chained with `then` is not reported. In Python, this holds inside an `async
def`.

Add `await`. An unsafe fix does, where the function is async.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, loading_code, rule


@rule("unawaited-call", "warning", __doc__, applies_to=loading_code, rests_on_contract=False)
def check(context: Context) -> Iterator[Finding]:
    for fault in context.faults("unawaited-call"):
        yield Finding.of(fault._replace(fixes=context.language.fixes.add_await(context.code, fault)))
