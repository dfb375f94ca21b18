"""The descriptor, or a module that is loaded, cannot be read.

The runtime takes an unreadable descriptor for an empty one, and Node fails on an unreadable module. A named
pipe or a device in place of a module is a warning: cskill does not open it, and the runtime may block on it.

Fix the file's permissions.
"""

from cskill.rules.rule import every_kind, rule_of_faults

# Found in languages/loading.py: unreadable_fault
check = rule_of_faults("unreadable-file", "error", __doc__, every_kind)
