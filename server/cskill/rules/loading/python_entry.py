"""The only entry is `src/index.py`, which cskill runs and AchillesAgentLib does not.

The library loads only `src/index.mjs` and `src/index.js`. A Python skill works under `cskill run` and the
Python API. This is an error when the runtime is `recursive` or `main`.

Add a JavaScript entry, or set `runtime = "any"` if the skill is meant for cskill's own runtime.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("python-entry", "info", __doc__, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    if context.language.is_loaded_by_library:
        return
    path = context.skill.path(context.language.entry)
    if context.runtime.is_any:
        yield Finding("cskill runs this Python entry, but AchillesAgentLib loads only JavaScript.", path)
    else:
        message = f"The {context.runtime.name} runtime loads only a JavaScript entry, so every call fails."
        yield Finding(message, path, severity="error")
