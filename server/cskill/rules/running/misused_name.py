"""In code that runs later, a variable is used before its declaration, or a constant or an import is assigned.

The skill loads, and throws when that line is reached.

Move the declaration up, or declare the variable with `let`.
"""

from cskill.rules.rule import loading_code, rule_of_faults

# Found in languages/javascript/checks/name_faults.py: misuses
# Found in languages/python/names.py: _undefined
check = rule_of_faults("misused-name", "warning", __doc__, loading_code)
