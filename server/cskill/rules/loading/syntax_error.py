"""The entry, or a module that it loads, does not compile.

Node compiles every statically imported module before it runs any, and one error fails the import. The
verdict is that of your own Node (for a Python entry, of the Python that runs cskill), so it includes
duplicate declarations, a misplaced `await` and bad regular expressions. Files that nothing imports are not
checked.
"""

from cskill.rules.rule import rule_of_faults, running_code

# Found in languages/javascript/imports/modules.py: verdict, _load, _json_fault
# Found in languages/python/modules.py: parse
# Found in agent_skills/python_scripts.py: _compile_faults
# Found in agent_skills/scripts.py: shell_faults
check = rule_of_faults("syntax-error", "error", __doc__, running_code)
