"""A file or an import graph is too large to check.

The runtime has no such limits and may well load it, so nothing is claimed about the part that was left out.
Everything else is still checked.

Raise the limit under `[limits]` in `cskill.toml`, or make the file smaller.
"""

from cskill.rules.rule import every_kind, rule_of_faults

check = rule_of_faults(
    "limit-exceeded",
    "warning",
    __doc__,
    every_kind,
    found_by=(
        "languages/loading.py:unreadable_fault",
        "languages/javascript/checks/graph.py:_walk",
        "languages/javascript/imports/modules.py:_too_deep",
        "languages/python/graph.py:__init__",
        "languages/python/modules.py:parse",
        "agent_skills/loading.py:read_header",
    ),
)
