"""Generation as the fronts use it. A failure is an outcome with an error; only `UsageError` is raised.

Cancel a call by cancelling its task: nothing is written unless everything is.
"""

import asyncio
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from cskill import paths
from cskill.generation import bookkeeping
from cskill.generation.consent import keep_copies, require_consent
from cskill.generation.journal import (
    Journal,
    load_journal,
    read_data,
    remove_empty_folders,
    roll_back,
    write_together,
)
from cskill.generation.outcome import GenerationError, Outcome, Protected
from cskill.generation.plan import choose, usable_modules
from cskill.generation.request import Confirm, GenerateRequest
from cskill.generation.store import Store
from cskill.models.model import Model, ModelError
from cskill.settings.user import UserSettings
from cskill.skill import contract, record
from cskill.skill.freshness import fingerprint_of
from cskill.skill.model import Skill
from cskill.workspace.snapshot import Snapshot


async def generate_skill(request: GenerateRequest, *, user: UserSettings, model: Model | None) -> Outcome:
    """Brings a skill's code up to date. Raises `UsageError` if that needs a missing model or Node."""
    skill = request.skill
    outcome, store = Outcome(skill), Store(user, skill)
    with _reporting(outcome):
        # A skill that needs nothing must not need a writable state folder either.
        if store.has("journal") or await asyncio.to_thread(_has_work, request):
            from cskill.generation.job import Job

            async with store.locked(wait=request.wait):
                _recover(store, outcome)
                await Job(request, user, model, store, outcome).run()
        if not request.dry_run:
            try:
                _mend_times(outcome)
            except OSError as error:  # The code is right all the same, as in a read-only deployment.
                outcome.notes.append(f"Cannot correct a modification time for the library: {error.strerror}.")
    return outcome


def report_stale(skill: Skill, *, user: UserSettings) -> Outcome:
    """Fails if a generation has anything to do. It writes nothing and runs nothing."""
    outcome = Outcome(skill)
    with _reporting(outcome):
        modules = usable_modules(Snapshot(), skill)
        outcome.stale = [module.spec.target for module in modules if module.is_stale]
        if Store(user, skill).has("journal"):
            raise GenerationError("A write is unfinished. `cskill generate --undo` rolls it back.")
        if outcome.stale:
            raise GenerationError(f"Out of date: {', '.join(outcome.stale)}. Run `cskill generate`.")
    return outcome


def discard_preview(skill: Skill, *, user: UserSettings) -> None:
    """Call it when the user rejects a preview, or the next generation would apply it."""
    Store(user, skill).discard("preview")


def can_undo(skill: Skill, *, user: UserSettings) -> bool:
    store = Store(user, skill)
    try:
        return store.has("journal") or _undo_data(store) is not None
    except (GenerationError, OSError):
        return True  # Trying it tells the user what is wrong.


def last_generated(skills: Iterable[Skill], *, user: UserSettings) -> list[Skill]:
    """Those of the skills that the most recent generation wrote, or was writing when it was killed."""
    began = {}
    for skill in skills:
        store = Store(user, skill)
        journals = [load_journal(store, "journal"), _undo_data(store)]
        if times := [journal.generation for journal in journals if journal and journal.generation]:
            began[skill] = max(times)
    return [skill for skill in began if began[skill] == max(began.values())]


async def undo_generation(
    skill: Skill,
    *,
    user: UserSettings,
    force: bool = False,
    unsaved: Collection[str] = (),
    confirm: Confirm | None = None,
) -> Outcome:
    """Restores what the last generation replaced, or rolls back one that was killed while it wrote."""
    outcome, store = Outcome(skill), Store(user, skill)
    with _reporting(outcome):
        async with store.locked():
            if _recover(store, outcome):
                return outcome
            journal = _undo_data(store)
            if journal is None:
                raise GenerationError("There is no generation to undo.")
            entries = [entry for entry in journal.entries if not entry.is_as_before()]
            unsaved = {os.path.realpath(path) for path in unsaved}
            protected = [
                Protected(entry.path, target, "unsaved" if entry.path in unsaved else "edited")
                for entry in entries
                if (target := _code_name(store, entry.path))
                and (entry.path in unsaved or (os.path.exists(entry.path) and not entry.is_as_written()))
            ]
            expected = {entry.path: read_data(entry.path) for entry in entries}
            if not force:
                await require_consent(protected, confirm, outcome)
            copies = keep_copies(store, protected, expected)
            write_together(store, {entry.path: entry.before for entry in entries}, expected=expected)
            remove_empty_folders(journal.new_folders)
            store.discard("undo")
            store.discard("following-undo")
            outcome.notes += copies
            outcome.restored = [name for entry in entries if (name := _code_name(store, entry.path))]
    return outcome


async def accept_code(skill: Skill, *, user: UserSettings, targets: Collection[str] = ()) -> Outcome:
    """Records the code on disk as right for its present spec: all existing modules, or just `targets`."""
    outcome, store = Outcome(skill), Store(user, skill)
    with _reporting(outcome):
        async with store.locked():
            _recover(store, outcome)
            snapshot = Snapshot()
            made = {}
            for module in usable_modules(snapshot, skill):
                spec, code = snapshot.read(module.spec.path), snapshot.read(module.path)
                wanted = module.spec.target in targets or not targets
                differs = module.spec_changed or module.code in ("edited", "unrecorded")
                if wanted and differs and isinstance(spec, bytes) and isinstance(code, bytes):
                    made[module] = (spec, code)
            if made:
                write_together(store, bookkeeping.bookkeeping_files(skill, made, accepted=True), expected={})
            outcome.accepted = [module.spec.target for module in made]
        _mend_times(outcome)
    return outcome


def mend_times(skill: Skill) -> Outcome:
    """Keeps the library from overwriting code whose spec was only touched. No content changes."""
    outcome = Outcome(skill)
    with _reporting(outcome):
        _mend_times(outcome)
    return outcome


def _undo_data(store: Store) -> Journal | None:
    """Paths and inodes are both reused, so one alone counts only where the record matches too."""
    now = fingerprint_of(Snapshot(), paths.join(store.skill_folder, record.FILE_NAME))

    def wrote_the_record(journal: Journal | None) -> bool:
        return bool(journal and now and any(entry.after == now for entry in journal.entries))

    with suppress(GenerationError, OSError):
        if wrote_the_record(following := load_journal(store, "following-undo")):
            return following
    journal = load_journal(store, "undo")
    return journal if wrote_the_record(journal) or store.is_of_this_inode("undo") else None


def _has_work(request: GenerateRequest) -> bool:
    modules = usable_modules(Snapshot(), request.skill)
    return bool(request.preview or choose(modules, force=request.force, targets=request.targets))


def _mend_times(outcome: Outcome) -> None:
    for target in bookkeeping.mend_times(outcome.skill):
        if target not in outcome.written:
            outcome.notes.append(
                f"Set the modification time of {target}, so that the library leaves it alone."
            )


def _recover(store: Store, outcome: Outcome) -> bool:
    """Rolls back a write that was killed. Returns whether it was a generation's."""
    journal = load_journal(store, "journal")
    if journal is None:
        return False
    restored, changed = roll_back(store, journal)
    outcome.restored = [name for path in restored if (name := _code_name(store, path))]
    outcome.notes.append("Rolled back a write that was interrupted.")
    for path in changed:
        outcome.notes.append(f"Kept {paths.relative(path, store.skill_folder)}, which has changed since.")
    return journal.generation is not None


def _code_name(store: Store, path: str) -> str | None:
    """A written file's name within the skill; None for the record and the backup."""
    name = paths.relative(path, store.skill_folder)
    is_ours = name == record.FILE_NAME or name.startswith(
        f"{contract.SPECS_FOLDER}/{contract.BACKUP_FOLDER}/"
    )
    return None if is_ours else name


@contextmanager
def _reporting(outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except (GenerationError, ModelError) as error:
        outcome.error = str(error)
    except OSError as error:
        name = os.fsdecode(error.filename2 or error.filename or outcome.skill.folder)
        folder = os.path.realpath(outcome.skill.folder)
        shown = paths.relative(name, folder) if paths.is_within(name, folder) else name
        outcome.error = f"Cannot write {shown}: {error.strerror or error}."
