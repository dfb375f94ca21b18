"""An ES module uses `require`, `__dirname` or another CommonJS name in code that may run later.

These names do not exist in an ES module. The skill loads, and throws a ReferenceError when that line is
reached. Files that test for them with `typeof` are not reported.

Use `import`, `createRequire(import.meta.url)` or `import.meta.dirname`.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, loading_code, rule


@rule("commonjs-global", "warning", __doc__, applies_to=loading_code)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "commonjs-global")
