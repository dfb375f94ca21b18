"""Brings skills up to a version of the library, and has their examples vouch for it."""

import asyncio
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.base.errors import UsageError
from cskill.changes.consent import Consent
from cskill.changes.model import ChangeSet
from cskill.changes.previews import preview_of, require_shown
from cskill.changes.transaction import open_history
from cskill.changes.undo import View
from cskill.check.checker import Checker
from cskill.contract.runtime import ANY
from cskill.files.snapshot import Snapshot
from cskill.migration.plan import Plan, plan_migration
from cskill.migration.proof import Judged, Proof, compare_examples
from cskill.migration.runs import afterwards
from cskill.migration.steps import ManualStep, by_cause
from cskill.operations.check import CheckRequest, skills_to_check
from cskill.operations.fix import changing
from cskill.operations.select import Selector
from cskill.operations.test import Selection, choose_examples
from cskill.operations.undo import places_of, undo_latest
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings
from cskill.skills.library import find_library
from cskill.skills.model import Skill

MIGRATION_TARGETS = tuple(profile.name for profile in ANY.profiles if profile.rewrites)
_MOST_COMPARISONS = 2


class MigrateOptions(NamedTuple):
    write: bool
    run_examples: bool = True
    preview: str | None = None
    """Nothing is written unless the changes are those of this preview."""
    unsaved: Callable[[], Collection[str]] = tuple
    """Nor if it would change one of these files."""
    on_progress: Callable[[int, int], None] = lambda done, total: None


class Migration(NamedTuple):
    changed: Sequence[str]
    manual: list[ManualStep]
    applied: Sequence[Diagnostic] = ()
    patch: str | None = None
    notes: Sequence[str] = ()
    changes: ChangeSet | None = None
    """After a preview."""
    proof: Proof | None = None
    """None for an undo."""

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "ok": True,
            "changed": [paths.relative(path, cwd) for path in self.changed],
            "manual": [
                {
                    "path": paths.relative(it.path, cwd),
                    "line": it.line + 1,
                    "message": it.message,
                    "cause": it.cause,
                }
                for it in self.manual
            ],
            **({"examples": self.proof.to_json(cwd)} if self.proof else {}),
            **({} if self.patch is None else {"diff": self.patch}),
            "notes": self.notes,
        }


async def migrate(request: CheckRequest, user: UserSettings, options: MigrateOptions) -> Migration:
    """`request.runtime` is the version to go to.

    Examples take too long to hold the lock for, so the change is worked out again after them.
    """
    judged: list[Judged] | None = [] if options.run_examples else None
    compared = None
    for attempt in itertools.count(1):
        plan, (chosen, without_examples), notes, is_written = await asyncio.to_thread(
            _plan, request, user, options, options.unsaved(), compared
        )
        if is_written or not options.run_examples:
            break
        if attempt > _MOST_COMPARISONS:
            raise UsageError(
                "Nothing was changed, as the files to migrate kept changing while the examples ran."
            )
        try:
            judged = await compare_examples(plan, chosen, user, options.on_progress)
        except UsageError as error:
            if attempt < _MOST_COMPARISONS:
                continue  # Another command may have moved the skills while their examples ran.
            advice = user.wording.sentence("skip examples")
            raise UsageError(f"Nothing was changed, as the examples cannot run. {error} {advice}.") from None
        compared = preview_of(plan.changes).id
        if not (options.write and plan.changes.changed):
            break
    proof, changes = Proof(judged, [afterwards(plan, skill) for skill in without_examples]), plan.changes
    manual = [step for group in by_cause([*plan.manual, *proof.manual]) for step in group]
    done = Migration(changes.changed, manual, plan.applied, notes=notes, proof=proof)
    return done if options.write else done._replace(patch=changes.diff(request.cwd), changes=changes)


def undo_migration(request: CheckRequest, user: UserSettings, unsaved: Collection[str] = ()) -> Migration:
    selector = Selector(Snapshot(), request.cwd, user.wording)
    view = View(places_of(selector, request.arguments, open_history(user.state_folder)), ["migrate"])
    # It has no force, so it gives no advice on that.
    undone = undo_latest(view, request.cwd, user, Consent(agreed=()), unsaved)
    if undone.error:
        raise UsageError(undone.error if undone.command else "There is no migration to undo here.")
    return Migration(undone.restored, [], notes=undone.notes)


def _plan(
    request: CheckRequest,
    user: UserSettings,
    options: MigrateOptions,
    unsaved: Collection[str],
    compared: str | None,
) -> tuple[Plan, Selection, list[str], bool]:
    """It also writes, if no example is to run or these very changes were `compared`."""
    find_node(user)
    with changing(request, user, write=options.write) as (request, transaction):
        selector = Selector(Snapshot(), request.cwd, user.wording)
        with_skills = [it for it in request.arguments if selector.all([it])]
        selection = choose_examples(selector, with_skills, None) if with_skills else Selection({}, [])
        # No library runs the commands of a SKILL.md, so a migration cannot change them.
        selection = Selection(
            {it: names for it, names in selection.chosen.items() if not it.traits.is_skill_md},
            [it for it in selection.without_examples if not it.traits.is_skill_md],
        )
        with Checker(Snapshot(), user, request.runtime, is_fixing=True) as checker:
            skills = skills_to_check(checker.snapshot, request, user)[0]
            notes = list(_on_the_library(checker.snapshot, skills, request))
            plan = plan_migration(checker, skills)
        require_shown(preview_of(plan.changes), options.preview)
        if transaction is None:
            return plan, selection, notes, False
        transaction.require_writable(plan.changes.files, unsaved)
        has_examples = options.run_examples and selection.chosen
        if writes_now := not has_examples or preview_of(plan.changes).id == compared:
            transaction.write(plan.changes)
    return plan, selection, [*transaction.notes, *notes], writes_now


def _on_the_library(snapshot: Snapshot, skills: list[Skill], request: CheckRequest) -> Iterator[str]:
    libraries = {it.folder: it for it in (find_library(snapshot, skill) for skill in skills) if it}
    for folder, runtime in libraries.values():
        if runtime.name != request.runtime:
            yield (
                f"The library in {paths.shown_from(folder, request.cwd)} is not `{request.runtime}`. "
                "Update it, as migrated skills need that version."
            )
