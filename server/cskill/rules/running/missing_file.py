"""A module reads a file while it loads, and that file does not exist.

The read throws, so the import fails and the action is never called. Only constant paths are judged. A
relative one starts at the agent's working folder, which cskill takes to be the folder that holds `skills/`
or one above it. It is a warning because a build step may create the file.

Correct the path. `new URL('./file', import.meta.url)` finds a file beside the module.
"""

from cskill.rules.rule import loading_code, rule_of_faults

# Found in languages/javascript/checks/risks.py: _missing_files
check = rule_of_faults("missing-file", "warning", __doc__, loading_code)
