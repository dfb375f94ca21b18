"""Drafts examples for some skills, and writes them as one change."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import count, first_of
from cskill.changes.model import ChangeRefused
from cskill.changes.previews import preview_of, require_shown
from cskill.changes.transaction import Transaction
from cskill.drafting.commands import try_commands
from cskill.drafting.exploring import explore
from cskill.drafting.model import SkillDraft
from cskill.drafting.recording import change_for, confirm, reads_back
from cskill.drafting.runner import Runner, share_copies
from cskill.drafting.search import MOST_PROMPTS
from cskill.files.snapshot import Snapshot
from cskill.operations.test import has_something_to_run
from cskill.scratch.pool import ScratchPool
from cskill.settings.user import UserSettings
from cskill.skills.discovery import home_of, takes_commands
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill

BUDGET = (
    f"Trying at most {MOST_PROMPTS} prompts or commands a skill, "
    "in scratch copies with no network, model or secret."
)
CAUTION = "A draft records what the skill does, which may not be what it should do. Read each example."
OnProgress = Callable[[str], None]


class Draft(NamedTuple):
    skills: list[SkillDraft]
    patch: str | None = None
    """If it was only shown."""
    notes: Sequence[str] = ()

    @property
    def ok(self) -> bool:
        return not any(it.error for it in self.skills)

    @property
    def added(self) -> int:
        return sum(len(it.examples) for it in self.skills)

    def headline(self, skill: SkillDraft) -> str:
        if skill.error:
            return f"Not drafted. {skill.error}"
        verb = "Added" if self.patch is None else "Would add"
        added = f"{verb} {count(len(skill.examples), 'example')}" if skill.examples else "Nothing to add"
        lines = len(skill.own_lines)
        share = f"{skill.covered} of {count(lines, 'line')} ({100 * skill.covered // max(lines, 1)}%)"
        return f"{added}. The examples reach {share}." if lines else f"{added}."

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "skills": [_skill_json(it, cwd) for it in self.skills],
            **({} if self.patch is None else {"diff": self.patch}),
            "notes": [*self.notes, *([CAUTION] if self.added else [])],
        }


def _skill_json(draft: SkillDraft, cwd: str) -> dict[str, Any]:
    return {
        "path": paths.relative(draft.skill.folder, cwd),
        "examples": draft.names,
        "coverage": {"lines": len(draft.own_lines), "covered": draft.covered},
        "findings": [
            {
                "prompt": it.prompt,
                "message": it.message,
                "path": paths.relative(it.path, cwd),
                "line": it.line + 1,
            }
            for it in draft.findings
        ],
        "runs": draft.runs,
        "notes": draft.notes,
        "error": draft.error,
    }


def draftable(skills: Sequence[Skill]) -> list[Skill]:
    snapshot, chosen = Snapshot(), dict[str, Skill]()
    for skill in skills:
        has_scripts = takes_commands(snapshot, skill.folder) and has_something_to_run(snapshot, skill)
        if skill.traits.has_code or has_scripts:
            chosen.setdefault(home_of(snapshot, skill), skill)
    if chosen:
        return list(chosen.values())
    names = first_of([f"`{it.name}`" for it in skills], 3)
    raise UsageError(
        f"A draft needs an Input Format, or the scripts of a SKILL.md skill. There is neither in {names}."
        if skills
        else "There is no skill here."
    )


async def draft_examples(
    skills: Sequence[Skill], user: UserSettings, runtime: str | None, on_progress: OnProgress
) -> Draft:
    """It writes nothing."""
    snapshot = Snapshot()
    drafts = [SkillDraft(skill, read_examples(snapshot, skill).path) for skill in draftable(skills)]

    def count_run(draft: SkillDraft, doing: str) -> None:
        draft.runs += 1
        which = f" ({drafts.index(draft) + 1} of {len(drafts)})" if drafts[1:] else ""
        on_progress(f"{doing} {draft.skill.name}{which}: {count(draft.runs, 'run')}")

    def with_runners(pool: ScratchPool, doing: str) -> Iterable[tuple[Runner, SkillDraft]]:
        runners = [Runner(it.skill, user, runtime, pool, partial(count_run, it, doing)) for it in drafts]
        share_copies(runners, user)
        return zip(runners, drafts, strict=True)

    with ScratchPool() as pool:
        for runner, draft in with_runners(pool, "Trying"):
            try:
                await _draft(runner, draft)
            except UsageError as error:
                draft.error = str(error)
            draft.examples = [it for it in draft.examples if reads_back(draft, it)]
    # A skill that lists the project's files will find the new examples among them.
    with ScratchPool(change_for(drafts)) as pool:
        for runner, draft in with_runners(pool, "Testing"):
            await confirm(runner, draft)
    return Draft(drafts)


async def _draft(runner: Runner, draft: SkillDraft) -> None:
    for message, span in runner.examples.problems:
        raise UsageError(f"Fix {contract.EXAMPLES} first. Line {span.line + 1}: {message}")
    draft.own_lines = frozenset((file.path, line) for file in runner.coverage() for line in file.counts)
    await (try_commands if draft.skill.traits.is_skill_md else explore)(runner, draft)


def shown(draft: Draft, cwd: str) -> Draft:
    return draft._replace(patch=change_for(draft.skills).diff(cwd))


def write_draft(
    draft: Draft, user: UserSettings, cwd: str, unsaved: Collection[str] = (), preview: str | None = None
) -> Draft:
    """With the id of a `preview`, only if the change is still that one."""
    folders = [os.path.realpath(it.skill.folder) for it in draft.skills]
    with Transaction(user.state_folder, folders, cwd) as transaction:
        for skill in draft.skills:
            if not all(reads_back(skill, it) for it in skill.examples):
                raise ChangeRefused(
                    f"{transaction.name_of(skill.path)} has changed meanwhile. Nothing was written."
                )
        changes = change_for(draft.skills)
        require_shown(preview_of(changes), preview)
        transaction.require_writable(changes.files, unsaved)
        transaction.write(changes)
    return draft._replace(patch=None, notes=transaction.notes)
