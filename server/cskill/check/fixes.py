"""Applies fixes: first in a snapshot, until they settle, and only then on disk."""

import codecs
import os
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic, Fix, Move
from cskill.base.errors import UsageError
from cskill.base.paths import is_in_package
from cskill.base.text import LineIndex, Span, decode
from cskill.check.checker import Checker
from cskill.check.fix_guard import FixGuard
from cskill.contract import CODE_SUFFIXES
from cskill.files.snapshot import Snapshot
from cskill.files.writing.atomic_file import Content
from cskill.files.writing.edit_log import EditLog
from cskill.files.writing.journal import ChangedMeanwhile, remove_empty_folders
from cskill.skills.discovery import discover, outermost_root
from cskill.skills.model import Skill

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
        # A target keeps its own name, which may differ from the source's only in letter case.
        targets = {
            source: paths.join(snapshot.real(os.path.dirname(target)), os.path.basename(target))
            for source, target in fix.moves
        }
        earlier = {path: self._change(path) for path in (*edited, *targets)}
        later = {
            path: change._replace(
                target=targets.get(path) or snapshot.real(path), after=edited.get(path) or change.after
            )
            for path, change in earlier.items()
        }
        self._replace(earlier.values(), later.values())
        is_applied = is_harmless()
        if not (is_applied and keep):
            self._replace(later.values(), earlier.values())
        return is_applied

    def write(self, log: EditLog) -> None:
        # The library generates anew any code that is older than its spec, so code is written last.
        changes = sorted(self.files.values(), key=lambda change: change.target.endswith(CODE_SUFFIXES))
        moves = [Move(source, target) for source, target, *_ in changes if source != target]
        expected: dict[str, bytes | None] = {change.source: change.before for change in changes}
        for source, *_ in changes:
            if os.path.exists(source) and not os.access(source, os.W_OK):
                raise UsageError(f"{source} is read-only. Nothing was written.")
        # A disk that ignores letter case finds the source under the target's name.
        expected |= {target: None for source, target in moves if source.lower() != target.lower()}
        try:
            if changes:
                log.write(
                    {change.target: Content(change.after) for change in changes},
                    expected=expected,
                    moves=moves,
                )
                remove_empty_folders(_emptied_by(moves))
        except ChangedMeanwhile as changed:
            raise UsageError(
                f"{changed.path} changed while it was being fixed. Nothing was written."
            ) from None
        except OSError as error:
            raise UsageError(
                f"Cannot write {error.filename}: {error.strerror}. Nothing was written."
            ) from None

    def _replace(self, old: Iterable[FileChange], new: Iterable[FileChange]) -> None:
        for before, after in zip(old, new, strict=True):
            self.files.pop(before.target, None)
            if before.target != after.target:
                self._snapshot.remove(before.target)
            self._snapshot.set_buffer(after.target, after.after)
            if (after.source, after.before) != (after.target, after.after):
                self.files[after.target] = after

    def _change(self, path: str) -> FileChange:
        real, data = self._snapshot.real(path), self._snapshot.read(path)
        assert isinstance(data, bytes)
        return self.files.get(real) or FileChange(real, real, data, data)

    def _can_move(self, source: str, target: str) -> bool:
        snapshot = self._snapshot
        is_free = os.path.basename(target) not in snapshot.names(os.path.dirname(target))
        return is_free and isinstance(snapshot.read(source), bytes) and not snapshot.is_link(source)


def settle(
    checker: Checker,
    find_skills: Callable[[], list[Skill]],
    *,
    unsafe: bool,
    is_wanted: Callable[[Diagnostic], bool] = lambda found: True,
) -> Changes:
    """Fix until nothing is left to fix. A fix can rename a descriptor, so the skills are found anew."""
    snapshot = checker.snapshot
    changes = Changes(snapshot)
    tried: set[Fix] = set()
    for _ in range(_MAX_ROUNDS):
        skills = find_skills()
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
            if not changes.apply(_joined(batch), guard):
                batch = _harmless_part(changes, guard, [], batch)
                if batch:
                    changes.apply(_joined(batch))
            changes.applied += (offers[fix] for fix in batch)
    return changes


def _emptied_by(moves: list[Move]) -> set[str]:
    return {
        folder
        for source, target in moves
        for folder in paths.ancestors(os.path.dirname(source))
        if not paths.is_within(target, folder)
    }


def write_fix(fix: Fix, log: EditLog) -> None:
    log.recover(fix.files)
    changes = Changes(Snapshot())
    if not changes.apply(fix):
        raise UsageError("This fix no longer applies.")
    changes.write(log)


def _batches(snapshot: Snapshot, fixes: Iterable[Fix]) -> list[list[Fix]]:
    """Fixes that can be made in one round: no two batches share a file, and no two edits touch."""
    batches: list[list[Fix]] = []
    claimed: set[str] = set()
    open_batches: dict[str, tuple[list[Fix], list[Span]]] = {}
    for fix in fixes:
        files = set(map(snapshot.real, fix.files))
        is_local = len(files) == 1 and not (fix.moves or fix.unmarks)
        if claimed.isdisjoint(files):
            claimed |= files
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


def _touches(sorted_spans: list[Span], span: Span) -> bool:
    at = bisect_left(sorted_spans, span)
    return any(
        other[:2] <= span[2:] and span[:2] <= other[2:] for other in sorted_spans[max(at - 1, 0) : at + 1]
    )


def _joined(fixes: list[Fix]) -> Fix:
    return fixes[0]._replace(edits=tuple(edit for fix in fixes for edit in fix.edits))


def _harmless_part(changes: Changes, guard: FixGuard, kept: list[Fix], refused: list[Fix]) -> list[Fix]:
    """`kept`, and those of a refused group that can join it. Halving finds a few culprits in a few trials."""
    if len(refused) == 1:
        return kept
    for half in (refused[: len(refused) // 2], refused[len(refused) // 2 :]):
        if changes.apply(_joined(kept + half), guard, keep=False):
            kept = kept + half
        else:
            kept = _harmless_part(changes, guard, kept, half)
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
