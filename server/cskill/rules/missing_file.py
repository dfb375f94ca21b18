"""A module reads a file while it loads, and that file does not exist.

The read throws, so the import fails and the action is never called. Only constant paths are judged. A
relative one starts at the agent's working folder, which cskill takes to be the folder that holds `skills/`
or one above it. It is a warning because a build step may create the file.

Correct the path. `new URL('./file', import.meta.url)` finds a file beside the module.
"""

import os
from collections.abc import Iterator

from cskill import paths
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill.model import start_folder


@rule("missing-file", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for module in context.graph.authored if context.graph else ():
        for path, place in module.summary.load_reads:
            starts = paths.ancestors(start_folder(context.skill.folder))
            if any(context.snapshot.kind(os.path.normpath(os.path.join(start, path))) for start in starts):
                continue
            where = "does not exist" if os.path.isabs(path) else "is not in the agent's working folder"
            shown = paths.relative(path, os.path.dirname(module.path)) if os.path.isabs(path) else path
            message = f"`{shown}` is read while this module loads, and {where}, so the skill cannot load."
            yield Finding(message, module.path, module.locator.span(place))
