"""The entry, or a module that it loads, does not compile.

Node compiles every statically imported module before it runs any, and one error fails the import. The
verdict is that of your own Node (for a Python entry, of the Python that runs cskill), so it includes
duplicate declarations, a misplaced `await` and bad regular expressions. Files that nothing imports are not
checked.
"""

from cskill.rules.rule import rule_of_faults, running_code

check = rule_of_faults(
    "syntax-error",
    "error",
    __doc__,
    running_code,
    found_by=(
        "languages/javascript/imports/modules.py:verdict",
        "languages/javascript/imports/modules.py:_load",
        "languages/javascript/imports/modules.py:_json_fault",
        "languages/python/modules.py:parse",
        "agent_skills/python_scripts.py:_compile_faults",
        "agent_skills/scripts.py:shell_faults",
    ),
)
