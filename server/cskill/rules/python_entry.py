"""The only entry is `src/index.py`, which cskill runs and AchillesAgentLib does not.

The library loads only `src/index.mjs` and `src/index.js`. A Python skill works under `cskill run` and the
Python API. This is an error when the runtime is `recursive` or `main`.

Add a JavaScript entry, or set `runtime = "any"` if the skill is meant for cskill's own runtime.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract


@rule("python-entry", "info", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if not context.is_python:
        return
    path = context.skill.path(contract.PYTHON_ENTRY)
    if context.runtime == "any":
        yield Finding("cskill runs this Python entry, but AchillesAgentLib loads only JavaScript.", path)
    else:
        message = f"The {context.runtime} runtime loads only a JavaScript entry, so every call fails."
        yield Finding(message, path, severity="error")
