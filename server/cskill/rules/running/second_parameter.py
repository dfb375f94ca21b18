"""The action has a second parameter.

The runtime calls `action(args)` with one object. In `action(agent, prompt)`, `agent` is that object and
`prompt` is `undefined`. A second parameter with a default value is not reported.

Write `action({ promptText, llmAgent })`.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.helpers.edits import fixed_by
from cskill.rules.rule import Finding, rule


@rule("second-parameter", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    if facts and facts.second_parameter and context.loading.action != "not-function":
        agent = context.arguments_runtime.profiles[-1].agent_field or "llmAgent"
        edits = context.language.fixes.join_parameters(
            context.code, facts.path, facts.second_parameter, agent
        )
        yield Finding(
            "The runtime calls `action` with one argument, so this parameter gets nothing. "
            "The prompt is the first argument's `promptText`.",
            facts.path,
            facts.second_parameter,
            fixes=fixed_by("Take them from one object", edits),
        )
