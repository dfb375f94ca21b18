"""A loaded file is of the wrong kind for the way that it is loaded.

Node takes `.mjs` for an ES module and `.cjs` for CommonJS. For `.js` the nearest `package.json` decides,
and without a `type` there, the syntax. Loading fails on `import` or `export` in CommonJS; on `require`,
`module`, `exports`, `__dirname` or `__filename` reached while an ES module loads; on JSON imported without
`with { type: 'json' }`; and on any other extension, such as `.md`. What fails only once code has
run is a warning if that code might avert it.

Rename the file, change the package's `type`, or use the other module system's form.
"""

from cskill.rules.rule import rule_of_faults, running_code

# Found in languages/javascript/checks/module_faults.py: _format_problem, global_faults
# Found in languages/javascript/checks/entry.py: load_entry
# Found in agent_skills/javascript_scripts.py: script_faults
# Found in languages/javascript/imports/modules.py: _wrong_format, _goal
check = rule_of_faults("module-format", "error", __doc__, running_code)
