"""Code actions: the fixes of diagnostics, and the commands that suit a file."""

import copy
from collections.abc import Iterator

from cskill.check.fixes import Changes, moves_a_loaded_file
from cskill.check.live import LiveCheck
from cskill.diagnostics import Diagnostic, Fix
from cskill.ide import commands
from cskill.ide.lenses import is_main_file, ways_to_run, ways_to_test
from cskill.ide.model import Action, Invocation
from cskill.settings.user import UserSettings
from cskill.skill.freshness import Module, find_modules
from cskill.skill.model import Skill
from cskill.text import Span
from cskill.workspace.snapshot import Snapshot

_MENDED_BY_GENERATING = ("entry-not-generated", "stale-code", "will-be-overwritten")


def find_fixes(live: LiveCheck, path: str, span: Span) -> list[Action]:
    fixes = {fix: found for found in _on_lines(live, path, span) for fix in found.fixes}
    return [Action(fix, (found,)) for fix, found in fixes.items() if _breaks_nothing(live, fix)]


def find_commands(
    live: LiveCheck, path: str, span: Span, user: UserSettings, *, has_prompt_box: bool
) -> list[Action]:
    snapshot, skill = live.snapshot, live.owner(path)
    if skill is None or not skill.is_code or not is_main_file(snapshot, skill, path):
        return []
    actions = list(_generation_actions(snapshot, skill, _on_lines(live, path, span)))
    # Some editors have no lenses, so all that a lens offers is an action too.
    others = [*ways_to_run(snapshot, skill, has_prompt_box=has_prompt_box), *ways_to_test(snapshot, skill)]
    if actions and _can_undo(skill, user):
        others.append(Invocation("Undo the last generation", commands.UNDO_GENERATE, skill))
    return actions + [Action(invocation) for invocation in others]


def _breaks_nothing(live: LiveCheck, fix: Fix) -> bool:
    """Tried as `check --fix` tries it, in a snapshot of its own."""
    if moves_a_loaded_file(live.snapshot, fix, live.loaded.values()):
        return False
    trial = copy.copy(live.checker)  # It shares the Node helper.
    trial.snapshot = Snapshot()
    for path in {*(edit.path for edit in fix.edits), *(move.source for move in fix.moves)}:
        if isinstance(data := live.snapshot.read(path), bytes):
            trial.snapshot.set_buffer(path, data)
    return Changes(trial.snapshot).apply(fix, trial.compiles)


def _can_undo(skill: Skill, user: UserSettings) -> bool:
    from cskill.generation.service import can_undo

    return can_undo(skill, user=user)


def _on_lines(live: LiveCheck, path: str, span: Span) -> list[Diagnostic]:
    diagnostics = live.diagnostics_in(live.snapshot.real(path))
    return [
        found
        for found in diagnostics
        if found.span.line <= span.end_line and span.line <= found.span.end_line
    ]


def _generation_actions(snapshot: Snapshot, skill: Skill, diagnostics: list[Diagnostic]) -> Iterator[Action]:
    modules = find_modules(snapshot, skill)
    if not modules:
        return
    mended = tuple(found for found in diagnostics if found.rule in _MENDED_BY_GENERATING)
    yield Action(Invocation("Generate from specs", commands.GENERATE, skill), mended)
    for found in diagnostics:
        for module in modules:
            if snapshot.real(found.path) in (snapshot.real(module.path), snapshot.real(module.spec.path)):
                yield from (Action(mend, (found,)) for mend in _mends(found.rule, skill, module))
    if any(module.is_stale and module.is_protected for module in modules):
        # For editors that cannot show the confirmation. The title says what it would have asked.
        title = "Generate, replacing edited code"
        targets = [module.spec.target for module in modules if module.is_stale]
        yield Action(Invocation(title, commands.GENERATE, skill, {"targets": targets, "force": True}))


def _mends(rule: str, skill: Skill, module: Module) -> Iterator[Invocation]:
    target = {"targets": [module.spec.target]}
    if rule == "stale-code" and module.spec_changed:
        yield Invocation("Mark the code as up to date", commands.ACCEPT_CODE, skill, target)
    elif rule == "edited-code":
        yield Invocation("Keep the edits", commands.ACCEPT_CODE, skill, target)
        yield Invocation("Generate this file again", commands.GENERATE, skill, target)
    elif rule == "will-be-overwritten" and not module.spec_changed:
        yield Invocation("Correct the modification time", commands.MEND_TIMES, skill)
