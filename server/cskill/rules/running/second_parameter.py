"""The action has a second parameter.

The runtime calls `action(args)` with one object. In `action(agent, prompt)`, `agent` is that object and
`prompt` is `undefined`. A second parameter with a default value is reported only after one for the agent.

Write `action({ promptText, llmAgent })`. An unsafe fix does, and changes the calls that skills make of
the function.
"""

from collections.abc import Iterator
from functools import partial

from cskill.analysis.context import Context
from cskill.rules.helpers.edits import rewrite
from cskill.rules.rule import Finding, rule


@rule("second-parameter", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    if facts and facts.second_parameter and context.loading.action != "not-function":
        agent = context.arguments_runtime.profiles[-1].agent_field or "llmAgent"
        join = partial(context.language.fixes.join_parameters, context.code, facts, agent)
        message = (
            "The runtime calls `action` with one argument, so this parameter gets nothing. "
            "The prompt is the first argument's `promptText`."
        )
        finding = Finding(message, facts.path, facts.second_parameter)
        yield rewrite(context, "Take them from one object", join).with_finding(finding)
