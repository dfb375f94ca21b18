"""A script that is started by its own path needs an execute bit, and a first line that names its language."""

import os
import re

from cskill.agent_skills.manual import Manual, Reference
from cskill.agent_skills.repeats import Occurrence
from cskill.base.diagnostics import Edit, Fix
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.skills.git import is_executable_in_a_clone
from cskill.skills.ignores import repository_root

_RUNNERS = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "bash", ".bash": "bash"}


def direct_run_fault(snapshot: Snapshot, manual: Manual, reference: Reference) -> Occurrence | None:
    launch, passage, written = reference.launch, reference.passage, reference.written
    if launch is None or launch.runner or passage.role == "grant":
        return None
    # In prose and in listings, `scripts/a.py --all` is short for a command.
    is_told = written.endswith(".sh") and "/" in written and manual.tells_to_run(reference.page, passage)
    is_spelled_out = written.startswith("./") or ((reference.target.start or is_told) and launch.arguments)
    if not (is_spelled_out or (passage.is_shell and "/" in written)):
        return None
    path, name = snapshot.real(reference.target.path), os.path.basename(reference.target.path)
    data, runner = snapshot.read(path), _RUNNERS.get(os.path.splitext(name)[1])
    if not isinstance(data, bytes) or not (runner or data.startswith(b"#!")):
        return None
    if not data.startswith(b"#!") and runner in ("python3", "node"):
        cause = "has no `#!` line, so the shell reads it as a shell script"
    elif manual.says(rf"chmod .{{0,200}}(?:\*|{re.escape(name)})"):
        return None
    elif is_executable_in_a_clone(snapshot, repository_root(snapshot, path), path) is False:
        cause = "has no execute bit, so the shell refuses it. Commit it with one (`git add --chmod=+x`)"
    else:
        return None
    line, column, *_ = reference.span
    column -= (
        snapshot.lines(reference.page).line(line)[:column].endswith(('"', "'")) and launch.script.is_quoted
    )
    edit = Edit(reference.page, reference.span._replace(column=column, end_column=column), f"{runner} ")
    fixes = (Fix(f"Run it with `{runner}`", False, (edit,)),) if runner else ()
    message = f"`{name}` is run directly, but {cause}."
    return Occurrence(
        Fault("not-executable", message, reference.page, reference.span, fixes=fixes), cause, name
    )
