"""The commands that write files, and run nothing."""

import os

from cskill.check.fixes import write_fix
from cskill.diagnostics import Fix
from cskill.errors import UsageError
from cskill.ide.actions import find_fixes
from cskill.lsp.commands.call import Call, Json
from cskill.lsp.workspace import Workspace
from cskill.skill.scaffold import Language, create_skill
from cskill.text import Span


async def new_skill(call: Call) -> Json:
    roots, form = call.session.roots, call.choice("form", ("javascript", "spec", "python"))
    is_default = call.optional("folder", str) is None
    if is_default and not roots:
        raise UsageError("Open a folder first, or give `folder`: a new skill needs a place.")
    folder = roots[0] if is_default else call.path("folder")
    language: Language = "python" if form == "python" else "javascript"
    created = create_skill(folder, call.required("name", str), language=language, spec=form == "spec")
    call.session.report_changes([created.skill.folder])
    await call.tell(f"Created {created.skill.folder}.")
    paths = {"skill": created.skill.folder, "open": created.main_file}
    uris = await call.session.analysis.ask(
        lambda w: {key: w.convert.uri(path) for key, path in paths.items()}
    )
    return {"ok": True, **uris}


async def apply_fix(call: Call) -> Json:
    """For clients whose edits cannot move a file. The fix is worked out again, never trusted."""
    path, line, title = call.path("uri"), call.required("line", int), call.required("title", str)

    def find(workspace: Workspace) -> Fix | None:
        workspace.live.check_file(path)
        effects = (action.effect for action in find_fixes(workspace.live, path, Span(line, 0, line, 0)))
        return next((fix for fix in effects if isinstance(fix, Fix) and fix.title == title), None)

    fix = await call.session.analysis.ask(find)
    if fix is None:
        raise UsageError("This fix no longer applies.")
    if behind := call.session.differing_from_disk(fix.files):
        raise UsageError(f"Save {os.path.basename(behind[0])} first: this fix changes it on disk.")
    write_fix(fix)
    call.session.report_changes(fix.files)
    return {"ok": True}
