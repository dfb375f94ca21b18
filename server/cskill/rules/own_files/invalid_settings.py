"""`cskill.toml` has a key or a value that cskill does not understand.

The runtime never reads this file. The editor shows the problem and applies the rest of the settings;
commands stop with exit code 2, so that CI does not pass on settings that were misread.

Correct the line that is named.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import no_kind, rule


@rule("invalid-settings", "warning", __doc__, applies_to=no_kind)
def check(context: Context) -> tuple[()]:
    """Applies to no kind of skill: the checker reports it for the settings file."""
    return ()
