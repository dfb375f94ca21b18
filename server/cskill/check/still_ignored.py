"""Keeps what git ignored ignored when it moves, and what it did not ignore in its sight."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.text import line_ending
from cskill.changes.model import IGNORE_FILE, ChangeSet, FileChange, after_moves, reversed_moves
from cskill.files.atomic_file import read_data
from cskill.files.patterns import Patterns
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import git_ignores, repository_root


def with_ignore_patterns(changes: ChangeSet) -> ChangeSet:
    """The change, and what it takes in the ignore files.

    Old lines stay, as ignored files do not move in other checkouts.
    """
    if not (changes.folder_moves or any(file.is_move for file in changes.files)):
        return changes
    now, files = Snapshot(), {file.path: file for file in changes.files}
    for file in changes.files:
        if IGNORE_FILE.fullmatch(os.path.basename(file.path)):
            now.remove(file.source)
            if file.after is not None:
                now.set_buffer(file.path, file.after)
    # Each edit goes into the snapshot before the next is worked out.
    for path, data in _edits(now, changes):
        real = now.real(path)
        source = after_moves(real, reversed_moves(changes.folder_moves))
        earlier = files.get(real) or FileChange(real, read_data(source), None, source)
        files[real] = earlier._replace(after=data)
        now.set_buffer(real, data)
    return changes._replace(files=[*files.values()])


def _edits(now: Snapshot, changes: ChangeSet) -> Iterator[tuple[str, bytes]]:
    """An undo brings the old patterns back, and so needs lines only for the ignored files that are new."""
    before, is_undo = Snapshot(), changes.command == "undo"
    for renamed in () if is_undo else sorted(set(map(_renamed_part, changes.folder_moves))):
        yield from _twin_patterns(now, renamed)
    for source, target, is_folder in sorted(_moved(changes)):
        top = _top(before, source)
        was_ignored = bool(top and git_ignores(before, source, top, is_folder=is_folder))
        if top is None or was_ignored == git_ignores(now, target, top, is_folder=is_folder):
            continue
        if was_ignored:
            yield from _with_line(now, top, target, "{}/" if is_folder else "{}")
        elif not is_undo:
            # Git never looks into an ignored folder, so what it holds must be ignored in its place.
            for above in reversed(list(paths.ancestors(os.path.dirname(target)))):
                if git_ignores(now, above, top, is_folder=True):
                    yield from _with_line(now, top, above, "!{}/")
                    yield from _with_line(now, top, above, "{}/*")
            yield from _with_line(now, top, target, "!{}/" if is_folder else "!{}")


def _moved(changes: ChangeSet) -> Iterator[tuple[str, str, bool]]:
    """The old and the new path of all that moves, and whether it is a folder."""
    moves = changes.folder_moves
    targets = {file.source: file.path for file in changes.files if file.is_move}
    for folder, _, names in (found for source, _ in moves for found in os.walk(source)):
        yield folder, after_moves(folder, moves), True
        for path in (os.path.join(folder, name) for name in names):
            targets.setdefault(path, after_moves(path, moves))
    yield from ((source, target, False) for source, target in targets.items())


def _renamed_part(move: Move) -> Move:
    """The folders whose names differ, where what moves is a part of one that is merged into another."""
    source, target = move
    while os.path.basename(source) == os.path.basename(target):
        source, target = os.path.dirname(source), os.path.dirname(target)
    return Move(source, target)


def _twin_patterns(now: Snapshot, move: Move) -> Iterator[tuple[str, bytes]]:
    """Each pattern that names the folder gets a twin, which also covers files that do not exist yet."""
    naming = re.compile(rf"(!?)((?:.*/)?{re.escape(os.path.basename(move.source))})((?:/.*)?)")
    top, natives = _top(now, move.source), Snapshot().names(move.target)
    for folder in paths.ancestors(os.path.dirname(move.source)) if top else ():
        old, new = (paths.relative(end, folder) for end in move)
        for name in filter(IGNORE_FILE.fullmatch, list(now.names(folder))):
            text, lines = _text(now, path := paths.join(folder, name)) or "", []
            for line in re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix("\ufeff")):
                lines.append(line)
                found = naming.fullmatch(line.rstrip())
                if found and Patterns([found[2]]).matches(f"{old}/"):
                    twin = f"/{_literal(new)}{found[3]}"
                    # What is in the other folder already must not be hidden as a whole.
                    if not any(Patterns([twin]).matches(f"{new}/{native}/") for native in natives):
                        lines[-1] = _joined(line, found[1] + twin, line_ending(text))
            if (changed := "\ufeff" * text.startswith("\ufeff") + "".join(lines)) != text:
                yield path, changed.encode("utf-8", "surrogateescape")
        if folder == top:
            return


def _with_line(now: Snapshot, top: str, target: str, form: str) -> Iterator[tuple[str, bytes]]:
    """In the nearest `.gitignore`, which has the last word."""
    path = now.find_upward(os.path.dirname(target), ".gitignore")
    path = path if path and paths.is_within(path, top) else paths.join(top, ".gitignore")
    if (text := _text(now, path)) is not None:
        line = form.format("/" + _literal(paths.relative(target, os.path.dirname(path))))
        yield path, _joined(text, line, line_ending(text)).encode("utf-8", "surrogateescape")


def _top(snapshot: Snapshot, path: str) -> str | None:
    """The repository. Without one, the outermost folder below the user's home that has an ignore file."""
    home = os.path.realpath(os.path.expanduser("~"))
    above = takewhile(lambda it: not paths.is_within(home, it), paths.ancestors(os.path.dirname(path)))
    holders = [it for it in above if any(map(IGNORE_FILE.fullmatch, snapshot.names(it)))]
    return repository_root(snapshot, os.path.dirname(path)) or next(reversed(holders), None)


def _text(snapshot: Snapshot, path: str) -> str | None:
    """None for a file that git cannot read either, as one in UTF-16."""
    data = snapshot.read(path) if snapshot.kind(path) else b""
    return data.decode("utf-8", "surrogateescape") if isinstance(data, bytes) and b"\0" not in data else None


def _joined(text: str, line: str, ending: str) -> str:
    return text + ending * bool(text and not text.endswith("\n")) + line + ending


def _literal(path: str) -> str:
    return re.sub(r"[\\*?\[]| $", r"\\\g<0>", path)
