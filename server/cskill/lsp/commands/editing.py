"""The commands that write files, and run nothing."""

import asyncio
import os
from dataclasses import dataclass
from typing import Annotated

from cskill.base.diagnostics import Fix
from cskill.base.errors import UsageError
from cskill.base.text import Span
from cskill.ide.actions import find_fixes
from cskill.languages.known import LANGUAGES
from cskill.lsp.commands.arguments import (
    Arguments,
    Check,
    Json,
    OfFolder,
    Path,
    one_of,
)
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.workspace import Workspace
from cskill.operations.fix import write_fix
from cskill.operations.guide import guide, install_guide
from cskill.operations.new import NEW_KINDS, create_skill, planned_skill, require_free_name


@dataclass(frozen=True, kw_only=True)
class NewArguments(OfFolder):
    name: Annotated[
        str, Check("a name or a path", lambda it: it if type(it) is str and "\0" not in it else None)
    ]
    form: Annotated[str, one_of(*LANGUAGES, "spec")] = ""
    kind: Annotated[str, one_of(*NEW_KINDS)] | None = None
    dry_run: bool = False


async def new_skill(call: CommandCall, arguments: NewArguments) -> Json:
    roots, name, form = call.session.roots, arguments.name, arguments.form
    folder, language = arguments.place(roots), LANGUAGES.get(form)
    if arguments.dry_run:
        await asyncio.to_thread(require_free_name, folder, name, arguments.kind, roots)
        return {"ok": True, "kind": planned_skill(folder, name, arguments.kind).kind}
    created = await asyncio.to_thread(
        create_skill,
        folder,
        name,
        call.user,
        kind=arguments.kind,
        language=language,
        spec=form == "spec",
        workspace=roots,
    )
    call.session.report_changes([created.skill.folder])
    await call.tell(" ".join([f"Created {created.skill.folder}.", *created.notes]))
    skill, main_file = await call.uris([created.skill.folder, created.main_file])
    return {"ok": True, "skill": skill, "open": main_file, "notes": created.notes}


@dataclass(frozen=True, kw_only=True)
class GuideArguments(OfFolder):
    install: bool = False


async def show_guide(call: CommandCall, arguments: GuideArguments) -> Json:
    folder = arguments.place(call.session.roots)
    if not arguments.install:
        return {"ok": True, "text": await asyncio.to_thread(guide, folder)}
    outcomes, _ = await asyncio.to_thread(install_guide, folder, call.user)
    call.session.report_changes(list(outcomes))
    uris = await call.uris(list(outcomes))
    files = [{"uri": uri, "status": outcome} for uri, outcome in zip(uris, outcomes.values(), strict=True)]
    return {"ok": "kept" not in outcomes.values(), "files": files}


@dataclass(frozen=True, kw_only=True)
class FixArguments(Arguments):
    uri: Path
    line: int
    title: str


async def apply_fix(call: CommandCall, arguments: FixArguments) -> Json:
    """For a fix that the client's own edits cannot make. The fix is worked out again, never trusted."""
    path, line, title = arguments.uri, arguments.line, arguments.title

    def find(workspace: Workspace) -> Fix | None:
        workspace.live.check_file(path)
        effects = (action.effect for action in find_fixes(workspace.live, path, Span(line, 0, line, 0)))
        return next((fix for fix in effects if isinstance(fix, Fix) and fix.title == title), None)

    fix = await call.session.analysis.ask(find)
    if fix is None:
        raise UsageError("This fix no longer applies.")
    if behind := call.session.differing_from_disk(fix.files):
        raise UsageError(f"Save {os.path.basename(behind[0])} first: this fix changes it on disk.")
    changed = await asyncio.to_thread(write_fix, fix, call.user, call.root_of(path), call.session.unsaved())
    call.session.report_changes([*fix.files, *changed])
    return {"ok": True}
