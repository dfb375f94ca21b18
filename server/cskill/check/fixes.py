"""Applies fixes in a snapshot, until they settle, and gives their net effect as one change."""

import codecs
import os
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic, Fix, Move
from cskill.base.paths import is_in_package
from cskill.base.text import LineIndex, Span, decode
from cskill.changes.model import (
    ChangeSet,
    Command,
    FileChange,
    after_moves,
    folders_left,
    renames,
    reversed_moves,
)
from cskill.check.checker import Checker
from cskill.check.fix_guard import FixGuard
from cskill.check.still_ignored import with_ignore_patterns
from cskill.contract import CODE_SUFFIXES
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import discover, outermost_root, skills_in
from cskill.skills.model import Skill

_MAX_ROUNDS = 200


class AppliedFixes:
    """The fixes so far. The snapshot shows their effect, and the disk is untouched."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._files: dict[str, FileChange] = {}
        self.folder_moves: list[Move] = []
        self.applied: list[Diagnostic] = []
        """Each diagnostic whose first fix was applied."""

    def apply(self, fix: Fix, guard: FixGuard | None = None, *, keep: bool = True) -> bool:
        """False, with nothing changed, if the fix cannot be made or the guard objects."""
        snapshot = self._snapshot
        changed = {*(edit.path for edit in fix.edits), *fix.unmarks}
        edited = {path: _edited(snapshot, path, fix) for path in changed}
        if None in edited.values() or not all(self._can_move(*move) for move in fix.moves):
            return False
        is_harmless = guard.before(fix) if guard else lambda: True
        targets = {source: self._placed(target) for source, target in fix.moves}
        earlier = {path: self._change(path) for path in (*edited, *targets)}
        later = {
            path: change._replace(
                path=targets.get(path) or snapshot.real(path), after=edited.get(path) or change.after
            )
            for path, change in earlier.items()
        }
        self._replace(earlier.values(), later.values())
        is_applied = is_harmless()
        if not (is_applied and keep):
            self._replace(later.values(), earlier.values())
        else:
            self.folder_moves += (Move(*map(self._placed, move)) for move in fix.folder_moves)
        return is_applied

    def skills_now(self, skills: Iterable[Skill]) -> list[Skill]:
        """A fix can rename a descriptor, or a folder above it."""
        folders: dict[str, None] = {}
        for skill in skills:
            moved = after_moves(real := self._snapshot.real(skill.folder), self.folder_moves)
            folders[skill.folder if moved == real else moved] = None
        return [skill for folder in folders for skill in skills_in(self._snapshot, folder)]

    def as_change(self, command: Command) -> ChangeSet:
        moves = [Move(file.source, file.path) for file in self._files.values() if file.is_move]
        # An earlier fix may have made up a folder, which then moves only as the files in it.
        folders = [move for move in self.folder_moves if os.path.isdir(move.source)]
        # The library generates anew any code that is older than its spec, so code is written last.
        files = sorted(self._files.values(), key=lambda file: (file.path.endswith(CODE_SUFFIXES), file.path))
        skills = {after_moves(self._snapshot.real(it.skill), reversed_moves(folders)) for it in self.applied}
        left = folders_left(renames(folders, moves))
        changes = ChangeSet(command, files, sorted(filter(os.path.isdir, skills)), folders, emptied=left)
        return with_ignore_patterns(changes)

    def _replace(self, old: Iterable[FileChange], new: Iterable[FileChange]) -> None:
        for before, after in zip(old, new, strict=True):
            self._files.pop(before.path, None)
            if before.path != after.path:
                self._snapshot.remove(before.path)
            self._snapshot.set_buffer(after.path, after.after)
            if after.has_effect:
                self._files[after.path] = after

    def _change(self, path: str) -> FileChange:
        real, data = self._snapshot.real(path), self._snapshot.read(path)
        assert isinstance(data, bytes)
        return self._files.get(real) or FileChange(real, data, data, real)

    def _placed(self, path: str) -> str:
        """Real, but with its own name, which may differ from that on the disk only in letter case."""
        return paths.join(self._snapshot.real(os.path.dirname(path)), os.path.basename(path))

    def _can_move(self, source: str, target: str) -> bool:
        snapshot = self._snapshot
        is_free = os.path.basename(target) not in snapshot.names(os.path.dirname(target))
        return is_free and isinstance(snapshot.read(source), bytes) and not snapshot.is_link(source)


def settle(
    checker: Checker,
    skills: list[Skill],
    *,
    unsafe: bool,
    is_wanted: Callable[[Diagnostic], bool] = lambda found: True,
) -> AppliedFixes:
    """Fix until nothing is left to fix."""
    assert checker.is_fixing
    snapshot = checker.snapshot
    fixed, first = AppliedFixes(snapshot), skills
    tried: set[Fix] = set()
    for _ in range(_MAX_ROUNDS):
        skills = fixed.skills_now(first)
        # The rules that compare skills offer only unsafe fixes.
        offers = {
            it.fixes[0]: it for it in checker.check(skills, compare=unsafe) if it.fixes and is_wanted(it)
        }
        batches = _batches(snapshot, (fix for fix in offers if (fix.safe or unsafe) and fix not in tried))
        if not batches:
            break
        roots = {outermost_root(snapshot, skill) for skill in skills}
        everyone = {*skills, *(skill for root in roots for skill in discover(snapshot, root))}
        guard = FixGuard(checker, {skill: checker.context(skill).loaded_files for skill in everyone})
        for batch in batches:
            tried.update(batch)
            if not fixed.apply(_joined(batch), guard):
                batch = _harmless_part(fixed, guard, [], batch)
                if batch:
                    fixed.apply(_joined(batch))
            fixed.applied += (offers[fix] for fix in batch)
    return fixed


def _batches(snapshot: Snapshot, fixes: Iterable[Fix]) -> list[list[Fix]]:
    """Fixes that can be made in one round: no two batches share a file, and no two edits touch."""
    batches: list[list[Fix]] = []
    claimed: set[str] = set()
    renamings: list[Fix] = []
    """Of descriptors. Each trial of one has to index all skills anew, so they are tried together."""
    open_batches: dict[str, tuple[list[Fix], list[Span]]] = {}
    for fix in fixes:
        files = set(map(snapshot.real, fix.files))
        is_local = len(files) == 1 and not (fix.moves or fix.unmarks)
        if claimed.isdisjoint(files):
            claimed |= files
            if _renames_a_descriptor(fix):
                batches += [] if renamings else [renamings]
                renamings.append(fix)
                continue
            batches.append([fix])
            if is_local:
                open_batches[fix.edits[0].path] = batches[-1], sorted(edit.span for edit in fix.edits)
        elif is_local and fix.edits[0].path in open_batches:
            batch, spans = open_batches[fix.edits[0].path]
            if not any(_touches(spans, edit.span) for edit in fix.edits):
                batch.append(fix)
                for edit in fix.edits:
                    insort(spans, edit.span)
    return batches


def _renames_a_descriptor(fix: Fix) -> bool:
    return len(fix.files) == 2 and not fix.folder_moves and any(it.target.endswith(".md") for it in fix.moves)


def _touches(sorted_spans: list[Span], span: Span) -> bool:
    at = bisect_left(sorted_spans, span)
    return any(
        other[:2] <= span[2:] and span[:2] <= other[2:] for other in sorted_spans[max(at - 1, 0) : at + 1]
    )


def _joined(fixes: list[Fix]) -> Fix:
    edits, moves = (it for fix in fixes for it in fix.edits), (it for fix in fixes for it in fix.moves)
    return fixes[0]._replace(edits=tuple(edits), moves=tuple(moves))


def _harmless_part(fixed: AppliedFixes, guard: FixGuard, kept: list[Fix], refused: list[Fix]) -> list[Fix]:
    """`kept`, and those of a refused group that can join it. Halving finds a few culprits in a few trials."""
    if len(refused) == 1:
        return kept
    for half in (refused[: len(refused) // 2], refused[len(refused) // 2 :]):
        if fixed.apply(_joined(kept + half), guard, keep=False):
            kept = kept + half
        else:
            kept = _harmless_part(fixed, guard, kept, half)
    return kept


def _edited(snapshot: Snapshot, path: str, fix: Fix) -> bytes | None:
    """Keeps bytes that are not UTF-8, and the BOM unless the fix removes it."""
    data = snapshot.read(path)
    if not isinstance(data, bytes) or is_in_package(snapshot.real(path)):
        return None
    body = data.removeprefix(codecs.BOM_UTF8)
    text = body.decode("utf-8", "surrogateescape")
    if len(text) != len(decode(data)):
        return None  # Bad bytes decode to another length here than in the check, so its positions are wrong.
    lines, done = LineIndex(text), 0
    pieces: list[str] = []
    for edit in sorted((edit for edit in fix.edits if edit.path == path), key=lambda edit: edit.span):
        pieces += (text[done : lines.offset(*edit.span[:2])], edit.text)
        done = lines.offset(*edit.span[2:])
    mark = b"" if path in fix.unmarks else data[: len(data) - len(body)]
    return mark + "".join((*pieces, text[done:])).encode("utf-8", "surrogateescape")
