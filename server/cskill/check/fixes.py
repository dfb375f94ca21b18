"""Applies fixes: first in a snapshot, until they settle, and only then on disk."""

import codecs
import os
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from cskill.check.checker import Checker
from cskill.diagnostics import Edit, Fix
from cskill.errors import UsageError
from cskill.javascript.modules import is_in_package
from cskill.skill.model import Skill
from cskill.text import LineIndex, decode
from cskill.workspace.atomic_file import write_atomically
from cskill.workspace.snapshot import Snapshot

_MAX_ROUNDS = 200


class FileChange(NamedTuple):
    source: str
    target: str
    before: bytes
    after: bytes


class Changes:
    """The net effect of fixes on files. The snapshot shows it; the disk is untouched until `write`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.files: dict[str, FileChange] = {}
        self.count = 0

    def apply(self, fix: Fix, is_sound: Callable[[str], bool] = lambda _: True) -> bool:
        """False, with nothing changed, if the fix cannot be made or leaves a sound file unsound."""
        snapshot = self._snapshot
        edited = {edit.path: _edited(snapshot, edit.path, fix.edits) for edit in fix.edits}
        if None in edited.values() or not all(self._can_move(*move) for move in fix.moves):
            return False
        sound = [path for path in edited if is_sound(path)]
        earlier = {path: self._change(path) for path in edited}
        for path, data in edited.items():
            snapshot.set_buffer(path, data)
        if not all(map(is_sound, sound)):
            for path, change in earlier.items():
                snapshot.set_buffer(path, change.after)
            return False
        for path, change in earlier.items():
            self.files[change.target] = change._replace(after=edited[path] or b"")
        for source, target in fix.moves:
            change = self._change(source)
            self.files.pop(change.target, None)
            snapshot.remove(source)
            snapshot.set_buffer(target, change.after)
            self.files[snapshot.real(target)] = change._replace(target=snapshot.real(target))
        self.count += 1
        return True

    def write(self) -> None:
        current = Snapshot()
        for source, target, before, _ in self.files.values():
            if current.read(source) != before:
                raise UsageError(f"{source} changed while it was being fixed. Nothing was written.")
            if not os.access(source, os.W_OK):
                raise UsageError(f"{source} is read-only. Nothing was written.")
            if os.path.lexists(target) and not os.path.samefile(source, target):
                raise UsageError(f"{target} already exists. Nothing was written.")
        for source, target, before, after in self.files.values():
            try:
                if source != target:
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                    os.rename(source, target)
                if before != after:
                    write_atomically(target, after)
            except OSError as error:
                raise UsageError(f"Cannot write {target}: {error.strerror}.") from None

    def _change(self, path: str) -> FileChange:
        real, data = self._snapshot.real(path), self._snapshot.read(path)
        assert isinstance(data, bytes)
        return self.files.get(real) or FileChange(real, real, data, data)

    def _can_move(self, source: str, target: str) -> bool:
        snapshot = self._snapshot
        is_free = os.path.basename(target) not in snapshot.names(os.path.dirname(target))
        return is_free and isinstance(snapshot.read(source), bytes) and not snapshot.is_link(source)


def settle(checker: Checker, find_skills: Callable[[], list[Skill]], *, unsafe: bool) -> Changes:
    """Fix until nothing is left to fix. A fix can rename a descriptor, so the skills are found anew."""
    changes = Changes(checker.snapshot)
    tried: set[Fix] = set()
    for _ in range(_MAX_ROUNDS):
        touched: set[str] = set()
        skills = find_skills()
        # The rules that compare skills offer only unsafe fixes.
        for diagnostic in checker.check(skills, compare=unsafe):
            for fix in diagnostic.fixes[:1]:
                # A file takes one fix a round, as that makes the positions of the others stale.
                files = set(map(checker.snapshot.real, fix.files))
                if (fix.safe or unsafe) and fix not in tried and touched.isdisjoint(files):
                    tried.add(fix)
                    touched |= files
                    loaded = (checker.context(skill).loaded_files for skill in skills)
                    if not moves_a_loaded_file(checker.snapshot, fix, loaded):
                        changes.apply(fix, checker.compiles)
        if not touched:
            break
    return changes


def moves_a_loaded_file(snapshot: Snapshot, fix: Fix, loaded: Iterable[Collection[str]]) -> bool:
    """A move adjusts the imports of its own skill only, so it would break another that loads the file."""
    sources = {snapshot.real(move.source) for move in fix.moves}
    return bool(sources) and not all(map(sources.isdisjoint, loaded))


def write_fix(fix: Fix) -> None:
    changes = Changes(Snapshot())
    if not changes.apply(fix):
        raise UsageError("This fix no longer applies.")
    changes.write()


def _edited(snapshot: Snapshot, path: str, edits: tuple[Edit, ...]) -> bytes | None:
    """Keeps the BOM, and bytes that are not UTF-8."""
    data = snapshot.read(path)
    if not isinstance(data, bytes) or is_in_package(snapshot.real(path)):
        return None
    body = data.removeprefix(codecs.BOM_UTF8)
    text = body.decode("utf-8", "surrogateescape")
    if len(text) != len(decode(data)):
        return None  # Positions would not line up.
    lines = LineIndex(text)
    for edit in sorted((edit for edit in edits if edit.path == path), key=lambda e: e.span, reverse=True):
        start, end = lines.offset(*edit.span[:2]), lines.offset(*edit.span[2:])
        text = text[:start] + edit.text + text[end:]
    return data[: len(data) - len(body)] + text.encode("utf-8", "surrogateescape")
