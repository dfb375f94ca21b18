"""An imported package is expected, but not installed here.

The skill cannot load on this machine. It is only a warning because the package is AchillesAgentLib, which
hosts often link in, or because a `package.json` (for Python, `requirements.txt` or `pyproject.toml`) asks
for it, so it will probably be there in production. What is imported from it is not checked. This rule also
reports that a Python skill has no Python of 3.11 or later to run on.

Where installing cannot help, the import is an `unresolved-import` instead: a path that no version of the
library exports, a file that an installed package lacks, or a `file:` dependency whose folder is missing.

Install the dependencies.
"""

from cskill.rules.rule import loading_code, rule_of_faults

# Found in languages/javascript/checks/module_faults.py: _resolution_problem
# Found in languages/python/graph.py: _absolute
# Found in languages/python/entry.py: load_entry
check = rule_of_faults("uninstalled-dependency", "warning", __doc__, loading_code)
