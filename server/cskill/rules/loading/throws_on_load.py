"""Loading throws: a variable is used too early, a constant is assigned, or the top level throws or raises.

It is an error only with proof that loading reaches the line and that nothing catches the failure. After code
that cskill does not understand, it is a warning.

A `let`, a `const` or a class does not exist until its declaration has run. In an import cycle, one module
runs before another that it imports. The main runtime imports the entry under a URL of its own, so there a
module that imports the entry back gets a second copy, and the order differs. A cycle among shared modules
is only a warning, because another skill may enter it from the other side first.

Move the declaration up, or the use into a function.
"""

from cskill.rules.rule import rule_of_faults, running_code

# Found in languages/javascript/checks/name_faults.py: misuses, _too_early
# Found in languages/python/graph.py: _run, _name
# Found in languages/python/names.py: _undefined
check = rule_of_faults("throws-on-load", "error", __doc__, running_code)
