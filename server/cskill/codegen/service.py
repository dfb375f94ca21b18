"""Generation as the fronts use it. A failure is an outcome with an error; only `UsageError` is raised.

Cancel a call by cancelling its task: nothing is written unless everything is.
"""

import asyncio
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from cskill import contract
from cskill.base import paths
from cskill.codegen import bookkeeping
from cskill.codegen.consent import keep_copies, require_consent
from cskill.codegen.journal import StoredWrite, load_write, require_inside, write_in_skill
from cskill.codegen.outcome import GenerationError, GenerationOutcome, Protected
from cskill.codegen.plan import choose, usable_modules
from cskill.codegen.request import Confirm, GenerateRequest
from cskill.codegen.store import Store
from cskill.files.snapshot import Snapshot
from cskill.files.writing.journal import read_data, remove_empty_folders, roll_back
from cskill.llm.model import Model, ModelError
from cskill.settings.user import UserSettings
from cskill.skills import record
from cskill.skills.freshness import find_modules, fingerprint_of
from cskill.skills.model import Skill


async def generate_skill(
    request: GenerateRequest, *, user: UserSettings, model: Model | None
) -> GenerationOutcome:
    """Brings a skill's code up to date. Raises `UsageError` if that needs a missing model or Node."""
    skill = request.skill
    outcome, store = GenerationOutcome(skill), Store(user, skill)
    with reporting(outcome):
        # A skill that needs nothing must not need a writable state folder either.
        if store.has("journal") or await asyncio.to_thread(_has_work, request):
            from cskill.codegen.job import Job

            async with store.locked(wait=request.wait):
                recover(store, outcome)
                await Job(request, user, model, store, outcome).run()
        if not request.dry_run:
            try:
                _correct_times(outcome)
            except OSError as error:  # The code is right all the same, as in a read-only deployment.
                outcome.notes.append(f"Cannot correct a modification time for the library: {error.strerror}.")
        note_untracked(outcome, user)
    return outcome


def report_stale(skill: Skill, *, user: UserSettings) -> GenerationOutcome:
    """Fails if a generation has anything to do. It writes nothing and runs nothing."""
    outcome = GenerationOutcome(skill)
    with reporting(outcome):
        modules = usable_modules(Snapshot(), skill)
        outcome.stale = [module.spec.target for module in modules if module.is_stale]
        note_untracked(outcome, user)
        if Store(user, skill).has("journal"):
            raise GenerationError(f"A write is unfinished. {user.wording.sentence('roll back')}.")
        if outcome.stale:
            raise GenerationError(
                f"Out of date: {', '.join(outcome.stale)}. {user.wording.sentence('generate')}."
            )
    return outcome


def discard_preview(skill: Skill, *, user: UserSettings) -> None:
    """Call it when the user rejects a preview, or the next generation would apply it."""
    Store(user, skill).discard("preview")
    Store(user, skill).discard("spec-preview")


def can_undo(skill: Skill, *, user: UserSettings) -> bool:
    store = Store(user, skill)
    try:
        return store.has("journal") or _undo_data(store) is not None
    except (GenerationError, OSError):
        return True  # Offer the undo anyway, because trying it tells the user what is wrong.


def last_generated(skills: Iterable[Skill], *, user: UserSettings) -> list[Skill]:
    """Those of the skills that the most recent generation wrote, or was writing when it was killed."""
    began = {}
    for skill in skills:
        store = Store(user, skill)
        writes = [load_write(store, "journal"), _undo_data(store)]
        if times := [write.generation for write in writes if write and write.generation]:
            began[skill] = max(times)
    return [skill for skill in began if began[skill] == max(began.values())]


async def undo_generation(
    skill: Skill,
    *,
    user: UserSettings,
    force: bool = False,
    unsaved: Collection[str] = (),
    confirm: Confirm | None = None,
) -> GenerationOutcome:
    """Restores what the last generation replaced, or rolls back one that was killed while it wrote."""
    outcome, store = GenerationOutcome(skill), Store(user, skill)
    with reporting(outcome):
        async with store.locked():
            if recover(store, outcome):
                return outcome
            last = _undo_data(store)
            if last is None:
                raise GenerationError("There is no generation to undo.")
            files = [file for file in last.journal.files if not file.is_as_before()]
            unsaved = {os.path.realpath(path) for path in unsaved}
            protected = [
                Protected(file.path, target, "unsaved" if file.path in unsaved else "edited")
                for file in files
                if (target := _code_name(store, file.path))
                and (file.path in unsaved or (os.path.exists(file.path) and not file.is_as_written()))
            ]
            expected = {file.path: read_data(file.path) for file in files}
            if not force:
                await require_consent(protected, confirm, outcome, user.wording)
            copies = keep_copies(store, protected, expected)
            _keep_backup_texts(store, expected)
            write_in_skill(store, {file.path: file.before for file in files}, expected=expected)
            remove_empty_folders(last.journal.new_folders)
            store.discard("undo")
            store.discard("following-undo")
            outcome.notes += copies
            outcome.restored = [name for file in files if (name := _code_name(store, file.path))]
    return outcome


async def accept_code(
    skill: Skill, *, user: UserSettings, targets: Collection[str] = ()
) -> GenerationOutcome:
    """Records the code on disk as right for its present spec: all existing modules, or just `targets`."""
    outcome, store = GenerationOutcome(skill), Store(user, skill)
    with reporting(outcome):
        async with store.locked():
            recover(store, outcome)
            snapshot = Snapshot()
            made = {}
            for module in usable_modules(snapshot, skill):
                spec, code = snapshot.read(module.spec.path), snapshot.read(module.path)
                wanted = module.spec.target in targets or not targets
                differs = module.spec_changed or module.code in ("edited", "unrecorded")
                if wanted and differs and isinstance(spec, bytes) and isinstance(code, bytes):
                    made[module] = (spec, code)
            if made:
                files = bookkeeping.bookkeeping_files(skill, made, accepted=True)
                _keep_backup_texts(store, files)
                write_in_skill(store, files, expected={})
            outcome.accepted = [module.spec.target for module in made]
        _correct_times(outcome)
    return outcome


def correct_times(skill: Skill) -> GenerationOutcome:
    """Keeps the library from overwriting code whose spec was only touched. No content changes."""
    outcome = GenerationOutcome(skill)
    with reporting(outcome):
        _correct_times(outcome)
    return outcome


def note_untracked(outcome: GenerationOutcome, user: UserSettings) -> None:
    changed = {change.path for change in outcome.changes}
    modules = [
        it for it in find_modules(Snapshot(), outcome.skill) if changed.isdisjoint((it.path, it.spec.path))
    ]
    outcome.untracked = [module.spec.target for module in modules if not module.is_tracked]
    if outcome.untracked:
        wording, name = user.wording, outcome.skill.name
        outcome.note(
            f"Nothing ties {', '.join(outcome.untracked)} to the spec, so they may not agree.",
            f"If they do, {wording.clause('mark up to date', name)}. "
            f"If the spec is right, {wording.clause('generate again', name)}. "
            f"If the code is right, {wording.clause('replace specs', name)}.",
        )


def _keep_backup_texts(store: Store, replaced: Iterable[str]) -> None:
    """For a write that cannot be undone: `specs/.backup/` may hold the only copy of a spec's text."""
    backup = paths.join(store.skill_folder, f"{contract.SPECS_FOLDER}/{contract.BACKUP_FOLDER}")
    for path in replaced:
        if paths.is_within(path, backup) and (data := read_data(path)) is not None:
            store.keep_copy(path, data)


def _undo_data(store: Store) -> StoredWrite | None:
    """Paths and inodes are both reused, so one alone counts only where the record matches too."""
    now = fingerprint_of(Snapshot(), paths.join(store.skill_folder, record.FILE_NAME))

    def wrote_the_record(write: StoredWrite | None) -> bool:
        return bool(write and now and any(file.after == now for file in write.journal.files))

    with suppress(GenerationError, OSError):
        if wrote_the_record(following := load_write(store, "following-undo")):
            return following
    last = load_write(store, "undo")
    return last if wrote_the_record(last) or store.is_of_this_inode("undo") else None


def _has_work(request: GenerateRequest) -> bool:
    modules = usable_modules(Snapshot(), request.skill)
    return bool(request.preview or choose(modules, force=request.force, targets=request.targets))


def _correct_times(outcome: GenerationOutcome) -> None:
    for target in bookkeeping.correct_times(outcome.skill):
        if target not in outcome.written:
            outcome.notes.append(
                f"Set the modification time of {target}, so that the library leaves it alone."
            )


def recover(store: Store, outcome: GenerationOutcome) -> bool:
    """Rolls back a write that was killed. Returns whether it was a generation's."""
    killed = load_write(store, "journal")
    if killed is None:
        return False
    require_inside(store, (file.path for file in killed.journal.files))
    restored, changed = roll_back(killed.journal)
    store.discard("journal")
    outcome.restored = [name for path in restored if (name := _code_name(store, path))]
    outcome.notes.append("Rolled back a write that was interrupted.")
    for path in changed:
        outcome.notes.append(f"Kept {paths.relative(path, store.skill_folder)}, which has changed since.")
    return killed.generation is not None


def _code_name(store: Store, path: str) -> str | None:
    """A written file's name within the skill; None for the record and the backup."""
    name = paths.relative(path, store.skill_folder)
    is_ours = name == record.FILE_NAME or name.startswith(
        f"{contract.SPECS_FOLDER}/{contract.BACKUP_FOLDER}/"
    )
    return None if is_ours else name


@contextmanager
def reporting(outcome: GenerationOutcome) -> Iterator[None]:
    try:
        yield
    except (GenerationError, ModelError) as error:
        outcome.error = str(error)
    except OSError as error:
        name = os.fsdecode(error.filename2 or error.filename or outcome.skill.folder)
        folder = os.path.realpath(outcome.skill.folder)
        shown = paths.relative(name, folder) if paths.is_within(name, folder) else name
        outcome.error = f"Cannot write {shown}: {error.strerror or error}."
