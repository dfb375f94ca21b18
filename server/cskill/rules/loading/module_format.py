"""A loaded file is of the wrong kind for the way that it is loaded.

Node takes `.mjs` for an ES module and `.cjs` for CommonJS. For `.js` the nearest `package.json` decides,
and without a `type` there, the syntax. Loading fails on `import` or `export` in CommonJS; on `require`,
`module`, `exports`, `__dirname` or `__filename` reached while an ES module loads; on JSON imported without
`with { type: 'json' }`; and on any other extension, such as `.md`.

Rename the file, change the package's `type`, or use the other module system's form.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, rule, running_code


@rule("module-format", "error", __doc__, applies_to=running_code)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "module-format")
