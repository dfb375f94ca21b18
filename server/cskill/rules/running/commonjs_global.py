"""An ES module uses `require`, `__dirname` or another CommonJS name in code that may run later.

These names do not exist in an ES module. The skill loads, and throws a ReferenceError when that line is
reached. Files that test for them with `typeof` are not reported.

Use `import`, `createRequire(import.meta.url)` or `import.meta.dirname`.
"""

from cskill.rules.rule import loading_code, rule_of_faults

# Found in languages/javascript/checks/risks.py: _commonjs_globals
check = rule_of_faults("commonjs-global", "warning", __doc__, loading_code)
