"""The commands that write files, and run nothing."""

import asyncio
import os

from cskill.base.diagnostics import Fix
from cskill.base.errors import UsageError
from cskill.base.text import Span
from cskill.check.fixes import write_fix
from cskill.files.writing.edit_log import EditLog
from cskill.ide.actions import find_fixes
from cskill.languages.known import DEFAULT_LANGUAGE, LANGUAGES
from cskill.lsp.commands.call import CommandCall, Json
from cskill.lsp.workspace import Workspace
from cskill.operations.guide import guide, install_guide
from cskill.operations.new import create_skill, require_free_name


async def new_skill(call: CommandCall) -> Json:
    roots, form = call.session.roots, call.choice("form", (*LANGUAGES, "spec"))
    is_default = call.optional("folder", str) is None
    if is_default and not roots:
        raise UsageError("Open a folder first, or give `folder`: a new skill needs a place.")
    folder = roots[0] if is_default else call.path("folder")
    name, language = call.required("name", str), LANGUAGES.get(form or "", DEFAULT_LANGUAGE)
    if "\0" in name:
        raise call.refusal("name", "a name or a path")
    if call.flag("dryRun"):
        await asyncio.to_thread(require_free_name, folder, name, roots)
        return {"ok": True}
    user = call.session.settings.user
    created = await asyncio.to_thread(
        create_skill, folder, name, user, language=language, spec=form == "spec", workspace=roots
    )
    call.session.report_changes([created.skill.folder])
    await call.tell(f"Created {created.skill.folder}.")
    skill, main_file = await call.uris([created.skill.folder, created.main_file])
    return {"ok": True, "skill": skill, "open": main_file}


async def show_guide(call: CommandCall) -> Json:
    roots, is_default = call.session.roots, call.optional("folder", str) is None
    if is_default and not roots:
        raise UsageError("Open a folder first, or give `folder`.")
    folder = roots[0] if is_default else call.path("folder")
    if not call.flag("install"):
        return {"ok": True, "text": await asyncio.to_thread(guide, folder)}
    outcomes = await asyncio.to_thread(install_guide, folder, call.session.settings.user)
    call.session.report_changes(list(outcomes))
    uris = await call.uris(list(outcomes))
    files = [{"uri": uri, "status": outcome} for uri, outcome in zip(uris, outcomes.values(), strict=True)]
    return {"ok": "kept" not in outcomes.values(), "files": files}


async def apply_fix(call: CommandCall) -> Json:
    """For a fix that the client's own edits cannot make. The fix is worked out again, never trusted."""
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
    write_fix(fix, EditLog(call.session.settings.user.state_folder))
    call.session.report_changes(fix.files)
    return {"ok": True}
