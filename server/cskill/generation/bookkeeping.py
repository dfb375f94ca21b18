"""Keeps the record, `specs/.backup/` and modification times true, for cskill and for the library."""

import os
import time
from collections.abc import Iterator, Mapping

from cskill import paths
from cskill.generation.journal import Content
from cskill.skill import contract, record
from cskill.skill.freshness import Module, backup_path, find_modules, looks_older_than_spec
from cskill.skill.model import Skill
from cskill.workspace import disk
from cskill.workspace.snapshot import Snapshot


def bookkeeping_files(
    skill: Skill, made: Mapping[Module, tuple[bytes, bytes]], *, accepted: bool = False
) -> dict[str, Content | None]:
    """The files to write or delete, by real path, once each module has the given spec and code."""
    snapshot = Snapshot()
    modules = find_modules(snapshot, skill)
    wanted: dict[str, bytes | None] = {
        snapshot.real(skill.path(record.FILE_NAME)): record_after(snapshot, skill, made, accepted=accepted)
    }
    if can_keep_backup(snapshot, skill):
        copies = _backup_copies(snapshot, skill, modules)
        copies.update({module.spec.name: spec for module, (spec, _) in made.items()})
        real_skill = Skill(snapshot.real(skill.folder))
        wanted.update({backup_path(real_skill, name): data for name, data in copies.items()})
    return {
        path: None if data is None else Content(data)
        for path, data in wanted.items()
        if snapshot.read(path) != data
    }


def record_after(
    snapshot: Snapshot, skill: Skill, made: Mapping[Module, tuple[bytes, bytes]], *, accepted: bool = False
) -> bytes:
    modules = find_modules(snapshot, skill)
    known = record.read_record(snapshot, skill).modules
    origins = {
        module.spec.target: known[module.spec.target] for module in modules if module.spec.target in known
    }
    for module, (spec, code) in made.items():
        origins[module.spec.target] = record.Origin(
            record.fingerprint(spec), record.fingerprint(code), accepted and module.is_protected
        )
    return record.format_record(origins)


def can_keep_backup(snapshot: Snapshot, skill: Skill) -> bool:
    """Not where a symlink would carry the copies elsewhere."""
    specs = skill.path(contract.SPECS_FOLDER)
    backup = paths.join(specs, contract.BACKUP_FOLDER)
    inside = [paths.join(backup, name) for name in _files_in(snapshot, backup)]
    return not any(snapshot.is_link(path) for path in (specs, backup, *inside))


def mend_times(skill: Skill) -> list[str]:
    """Makes up-to-date code no older than its spec, so that the library leaves it alone."""
    snapshot = Snapshot()
    mended = []
    for module in find_modules(snapshot, skill):
        is_inside = paths.is_within(snapshot.real(module.path), snapshot.real(skill.folder))
        if is_inside and not module.is_stale and looks_older_than_spec(snapshot, module):
            moment = max(time.time_ns(), snapshot.modified(module.spec.path) or 0)
            os.utime(module.path, ns=(moment, moment))
            mended.append(module.spec.target)
    return mended


def _backup_copies(snapshot: Snapshot, skill: Skill, modules: list[Module]) -> dict[str, bytes | None]:
    """Like the library, mirrors all of `specs/`; but a stale module keeps the text that it was made from."""
    specs = skill.path(contract.SPECS_FOLDER)
    backup = paths.join(specs, contract.BACKUP_FOLDER)
    copies: dict[str, bytes | None] = dict.fromkeys(_files_in(snapshot, backup))
    for name in _files_in(snapshot, specs):
        path = paths.join(specs, name)
        # A link may lead to a private file, which a copy would bring into the repository.
        is_foreign = not paths.is_within(snapshot.real(path), snapshot.real(skill.folder))
        if not is_foreign and isinstance(data := snapshot.read(path), bytes):
            copies[name] = data
        else:
            copies.pop(name, None)
    for module in modules:
        if module.is_stale:
            copies.pop(module.spec.name, None)
    return copies


def _files_in(snapshot: Snapshot, root: str, prefix: str = "") -> Iterator[str]:
    for name, entry in snapshot.names(paths.join(root, prefix[:-1]) if prefix else root).items():
        if prefix + name == contract.BACKUP_FOLDER:
            continue
        if entry == disk.DIRECTORY:
            yield from _files_in(snapshot, root, f"{prefix}{name}/")
        else:
            yield prefix + name
