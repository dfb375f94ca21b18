"""Code actions: the fixes of diagnostics, and the commands that suit a file."""

import os
from collections.abc import Iterator

from cskill.base.diagnostics import Diagnostic, Fix
from cskill.base.text import Span, one_line
from cskill.changes.model import GENERATIONS, ChangeSet
from cskill.check.fix_guard import FixGuard
from cskill.check.fixes import AppliedFixes
from cskill.check.live import LiveCheck
from cskill.contract.runtime import ANY
from cskill.files.snapshot import Snapshot
from cskill.ide import commands
from cskill.ide.example_keys import examples_owner
from cskill.ide.lenses import is_main_file, owns_its_runs, ways_to_run, ways_to_test
from cskill.ide.model import Action, Invocation
from cskill.settings.user import UserSettings
from cskill.skills.discovery import skills_in
from cskill.skills.examples import read_examples
from cskill.skills.freshness import SpecModule, find_modules
from cskill.skills.library import find_entry
from cskill.skills.model import Skill

_FIXED_BY_GENERATING = ("entry-not-generated", "stale-code", "will-be-overwritten")
_SIGNS_OF_AGE = (
    *("former-descriptor", "former-folder", "ignored-module", "second-parameter", "prompt-field"),
    *("unavailable-field", "unavailable-option", "unavailable-method"),
)
_AS_A_DIFF = {"dryRun": True}


def find_fixes(live: LiveCheck, path: str, span: Span) -> list[Action]:
    shown = {(it.rule, it.path, it.span): it for it in _on_lines(live, path, span) if it.fixes}
    folders = dict.fromkeys(found.skill for found in shown.values())
    skills = [skill for folder in folders for skill in skills_in(live.snapshot, folder)]
    fixes = {
        fix: found
        for whole in live.checker.over(live.snapshot, is_fixing=True).check(skills)
        if (found := shown.get((whole.rule, whole.path, whole.span))) and found.skill == whole.skill
        for fix in whole.fixes
    }
    return [
        Action(
            fix,
            (found,),
            bool(fix.unmarks)
            or not _files_of(live.snapshot, fix).issuperset(it.source for it in changes.files),
        )
        for fix, found in fixes.items()
        if (changes := _tried(live, fix))
    ]


def find_commands(
    live: LiveCheck, path: str, span: Span, user: UserSettings, *, has_prompt_box: bool
) -> list[Action]:
    snapshot = live.snapshot
    if tested := examples_owner(live, path):
        return list(map(Action, (*_in_examples(snapshot, tested, span), *_ways_to_undo(tested, user))))
    skill = live.owner(path)
    if skill is None or not owns_its_runs(snapshot, skill):
        return []
    # Some editors have no lenses, so all that a lens offers is an action too.
    others: list[Invocation] = []
    if skill.traits.is_skill_md:
        from cskill.ide.agent_skills.lenses import command_actions

        others = command_actions(live.checker.context(skill), path, span, has_prompt_box=has_prompt_box)
    if not is_main_file(snapshot, skill, path):
        return list(map(Action, others))
    actions = list(_generation_actions(snapshot, skill, _on_lines(live, path, span)))
    others += [*ways_to_run(snapshot, skill, has_prompt_box=has_prompt_box), *ways_to_test(snapshot, skill)]
    if actions and _can_undo(skill, user):
        others.append(Invocation("Undo the last generation", commands.UNDO_GENERATE, skill))
    others += _ways_to_undo(skill, user)
    if not actions and skill.traits.has_code and find_entry(snapshot, skill):
        others.append(Invocation(commands.WRITE_SPECS_TITLE, commands.SPEC, skill, _AS_A_DIFF))
    if not skill.traits.is_skill_md and snapshot.real(path) == snapshot.real(skill.descriptor_path):
        others += _migrations(live, skill)
    return actions + [Action(invocation) for invocation in others]


def _in_examples(snapshot: Snapshot, skill: Skill, span: Span) -> Iterator[Invocation]:
    above = [example for example in read_examples(snapshot, skill).examples if example.span.line <= span.line]
    for example in above[-1:]:
        name, chosen = one_line(example.name), {"examples": [example.name]}
        yield Invocation(f"Run: {name}", commands.RUN, skill, {"example": example.name})
        yield Invocation(f"Test: {name}", commands.TEST, skill, chosen)
        yield Invocation(f"Update what it expects: {name}", commands.TEST, skill, {**chosen, "update": True})
    for whole in ways_to_test(snapshot, skill):
        yield whole
        if whole.command == commands.TEST:
            yield whole._replace(title="Test with coverage", arguments={"coverage": True})


def _migrations(live: LiveCheck, skill: Skill) -> Iterator[Invocation]:
    """For a skill that is known to be on an older library, or whose diagnostics suggest that it was."""
    runtime = live.checker.context(skill).runtime
    looks_older = any(found.rule in _SIGNS_OF_AGE for found in live.diagnostics_of(skill))
    for profile in ANY.profiles:
        if profile.rewrites and (looks_older or profile not in runtime.profiles):
            arguments = {"to": profile.name, **_AS_A_DIFF}
            yield Invocation(f"Migrate to {profile.name}", commands.MIGRATE, skill, arguments)


def _tried(live: LiveCheck, fix: Fix) -> ChangeSet | None:
    """As `check --fix` tries it, in a snapshot of its own. None if it would break something."""
    trial = live.checker.over(Snapshot())
    for path in _files_of(live.snapshot, fix):
        if isinstance(data := live.snapshot.read(path), bytes):
            trial.snapshot.set_buffer(path, data)
    fixes = AppliedFixes(trial.snapshot)
    return fixes.as_change("check --fix") if fixes.apply(fix, FixGuard(trial, live.loaded)) else None


def _files_of(snapshot: Snapshot, fix: Fix) -> set[str]:
    return set(
        map(snapshot.real, (*(it.path for it in fix.edits), *fix.unmarks, *(it.source for it in fix.moves)))
    )


def _ways_to_undo(skill: Skill, user: UserSettings) -> list[Invocation]:
    """A generation has an action of its own."""
    from cskill.changes.undo import latest_command

    command = None if skill.is_agent else latest_command(user.state_folder, os.path.realpath(skill.folder))
    is_offered = command and command not in GENERATIONS
    return (
        [Invocation(f"Undo the last change (cskill {command})", commands.UNDO, skill)] if is_offered else []
    )


def _can_undo(skill: Skill, user: UserSettings) -> bool:
    from cskill.changes.undo import has_generation

    return has_generation(user.state_folder, os.path.realpath(skill.folder))


def _on_lines(live: LiveCheck, path: str, span: Span) -> list[Diagnostic]:
    diagnostics = live.diagnostics_in(live.snapshot.real(path))
    return [
        found
        for found in diagnostics
        if found.span.line <= span.end_line and span.line <= found.span.end_line
    ]


def _generation_actions(snapshot: Snapshot, skill: Skill, diagnostics: list[Diagnostic]) -> Iterator[Action]:
    modules = find_modules(snapshot, skill) if skill.traits.has_code else []
    if not modules:
        return
    fixed = tuple(found for found in diagnostics if found.rule in _FIXED_BY_GENERATING)
    yield Action(Invocation(commands.GENERATE_TITLE, commands.GENERATE, skill), fixed)
    for found in diagnostics:
        for module in modules:
            if snapshot.real(found.path) in (snapshot.real(module.path), snapshot.real(module.spec.path)):
                yield from (Action(fix, (found,)) for fix in _fixes(found.rule, skill, module))
    if untracked := [module.spec.target for module in modules if not module.is_tracked]:
        # Neither the spec nor the code is known to be ahead, so the author says which is right.
        chosen = {"targets": untracked}
        yield Action(Invocation(commands.MARK_TITLE, commands.ACCEPT_CODE, skill, chosen))
        yield Action(Invocation(commands.GENERATE_AGAIN_TITLE, commands.GENERATE, skill, chosen))
        yield Action(Invocation(commands.REPLACE_SPEC_TITLE, commands.SPEC, skill, {**chosen, **_AS_A_DIFF}))
    if any(module.is_stale and module.is_protected for module in modules):
        # For editors that cannot show the confirmation. The title says what it would have asked.
        title = "Generate, replacing edited code"
        targets = [module.spec.target for module in modules if module.is_stale]
        yield Action(Invocation(title, commands.GENERATE, skill, {"targets": targets, "force": True}))


def _fixes(rule: str, skill: Skill, module: SpecModule) -> Iterator[Invocation]:
    target = {"targets": [module.spec.target]}
    if rule == "stale-code" and module.spec_changed:
        yield Invocation(commands.MARK_TITLE, commands.ACCEPT_CODE, skill, target)
    elif rule == "edited-code":
        yield Invocation(commands.UPDATE_SPEC_TITLE, commands.SPEC, skill, {**target, **_AS_A_DIFF})
        yield Invocation(commands.KEEP_EDITS_TITLE, commands.ACCEPT_CODE, skill, target)
        yield Invocation(commands.GENERATE_AGAIN_TITLE, commands.GENERATE, skill, target)
    elif rule == "will-be-overwritten" and not module.spec_changed:
        yield Invocation("Correct the modification time", commands.CORRECT_TIMES, skill)
