"""An ES module uses `require`, `__dirname` or another CommonJS name in code that may run later.

These names do not exist in an ES module. The skill loads, and throws a ReferenceError when that line is
reached. Files that test for them with `typeof` are not reported.

Use `import`, `createRequire(import.meta.url)` or `import.meta.dirname`.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule


@rule("commonjs-global", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if context.graph is None:
        return
    for module in context.graph.authored:
        if not module.summary.globals or module.verdict.format != "module" or module.verdict.fault:
            continue
        from cskill.javascript.module_faults import GLOBAL_REPLACEMENTS, defines_global

        loaded = [other.data for other in context.graph.modules.values()]
        for name, place, at_load in module.summary.globals:
            if not at_load and not defines_global(loaded, name):
                advice = GLOBAL_REPLACEMENTS[name]
                message = f"`{name}` does not exist in an ES module, so it throws if it is reached. {advice}"
                yield Finding(message, module.path, module.locator.span(place))
