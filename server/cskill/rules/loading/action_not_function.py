"""The entry exports an `action` that cannot be called.

The runtime calls `action(args)`. It refuses anything that is not a function, and a class throws when it is
called without `new`. So does a Python function that cannot take just one argument. Only values that are
certain from the text are reported. In CommonJS, it is a warning if other code might replace the export.

Make `action` a function.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.diagnostics import Severity
from cskill.rules.rule import Finding, rule


@rule("action-not-function", "error", __doc__, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    loading = context.loading
    if loading.action == "not-function":
        path, span = loading.action_place or (context.entry_path, None)
        message = f"`action` is {loading.action_value}, but the runtime needs a function to call with `args`."
        if loading.is_action_unproved:
            message += " Other code that runs may still replace it."
        severity: Severity | None = "warning" if loading.is_action_unproved else None
        yield Finding(message, path, span, severity=severity, is_unproved=loading.is_action_unproved)
