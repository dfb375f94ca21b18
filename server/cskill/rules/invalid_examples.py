"""`examples.toml` is malformed, so some or all of its examples cannot be run.

The runtime never reads this file, so the skill itself still works. But `cskill test` fails on it, and
`cskill generate` cannot verify new code against an example that it cannot read.

Each example starts with `[[example]]` and has a `name` of its own, a `prompt`, and what it expects:
`result`, `result_json`, `contains`, `matches` or `error`. `cskill run --save NAME` writes one for you.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cskill.rules.rule import Finding, rule
from cskill.skill.examples import read_examples

if TYPE_CHECKING:
    from cskill.rules.context import Context


@rule("invalid-examples", "warning", __doc__)
def check(context: "Context") -> Iterator[Finding]:
    examples = read_examples(context.snapshot, context.skill)
    for problem in examples.problems:
        yield Finding(problem.message, examples.path, problem.span)
