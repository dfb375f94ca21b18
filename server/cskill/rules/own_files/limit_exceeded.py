"""A file or an import graph is too large to check.

The runtime has no such limits and may well load it, so nothing is claimed about the part that was left out.
Everything else is still checked.

Raise the limit under `[limits]` in `cskill.toml`, or make the file smaller.
"""

from cskill.rules.rule import every_kind, rule_of_faults

# Found in languages/loading.py: unreadable_fault
# Found in languages/javascript/checks/graph.py: _walk
# Found in languages/javascript/imports/modules.py: _too_deep
# Found in languages/python/graph.py: __init__
# Found in languages/python/modules.py: parse
# Found in agent_skills/loading.py: read_header
check = rule_of_faults("limit-exceeded", "warning", __doc__, every_kind)
