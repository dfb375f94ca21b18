"""The descriptor, or a module that is loaded, cannot be read.

The runtime takes an unreadable descriptor for an empty one, and Node fails on an unreadable module. A named
pipe or a device in place of a module is a warning: cskill does not open it, and the runtime may block on it.

Fix the file's permissions.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, every_kind, findings_of, rule


@rule("unreadable-file", "error", __doc__, applies_to=every_kind)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "unreadable-file")
