"""A module reads a file while it loads, and that file does not exist.

The read throws, so the import fails and the action is never called. Only constant paths are judged. A
relative one starts at the agent's working folder, which cskill takes to be the folder that holds `skills/`
or one above it. It is a warning because a build step may create the file.

Correct the path. `new URL('./file', import.meta.url)` finds a file beside the module.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, loading_code, rule


@rule("missing-file", "warning", __doc__, applies_to=loading_code)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "missing-file")
