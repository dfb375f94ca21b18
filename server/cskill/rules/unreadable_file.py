"""The descriptor, or a module that is loaded, cannot be read.

The runtime takes an unreadable descriptor for an empty one, and Node fails on an unreadable module. A named
pipe or a device in place of a module is a warning: cskill does not open it, and the runtime may block on it.

Mend the file's permissions.
"""

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule


@rule("unreadable-file", "error", __doc__, kinds=None)
def check(context: Context) -> list[Finding]:
    return context.load_findings("unreadable-file")
