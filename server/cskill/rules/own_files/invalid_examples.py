"""`examples.toml` has a mistake, so some or all of its examples cannot be run.

The runtime never reads this file, so the skill itself still works. But `cskill test` fails on it, and
`cskill generate` cannot verify new code against an example that it cannot read.

Each example starts with `[[example]]` and has a `name` of its own, a `prompt`, and something that it
expects, such as `result`, `contains` or `error`. `cskill run --save NAME` writes one for you.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.helpers.examples import examples_about
from cskill.rules.rule import Finding, rule


@rule("invalid-examples", "warning", __doc__, applies_to=lambda kind: kind.can_run)
def check(context: Context) -> Iterator[Finding]:
    for examples in examples_about(context):
        for problem in examples.problems:
            yield Finding(problem.message, examples.path, problem.span)
