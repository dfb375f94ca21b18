"""Keeps what git ignored ignored when it moves, and the rest of a moved folder in git's sight."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.text import line_ending
from cskill.changes.model import IGNORE_FILE, after_moves
from cskill.files.patterns import Patterns
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import git_ignores, repository_root


def ignore_file_changes(
    now: Snapshot, file_moves: Collection[Move], folder_moves: Collection[Move]
) -> Iterator[tuple[str, bytes]]:
    """Each ignore file with its new content, which the caller puts into `now` before it asks for the next.

    The disk is as before the moves. Old lines stay, as ignored files do not move in other checkouts.
    """
    for renamed in sorted(set(map(_renamed_part, folder_moves))):
        yield from _twin_patterns(now, renamed)
    before = Snapshot()
    steps = {step for move in file_moves for step in _steps(move, folder_moves)}
    for source, target, is_folder in sorted(steps):
        if top := _top(before, source):
            was_ignored = git_ignores(before, source, top, is_folder=is_folder)
            # A file that moves by itself may go where all is ignored on purpose, as generated code is.
            matters = was_ignored or target == after_moves(source, folder_moves)
            if matters and was_ignored != git_ignores(now, target, top, is_folder=is_folder):
                yield from _with_line(now, top, target, "" if was_ignored else "!", "/" * is_folder)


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


def _steps(move: Move, folder_moves: Collection[Move]) -> Iterator[tuple[str, str, bool]]:
    """The old and the new path of the file, and of each folder that moves with it."""
    for above in paths.ancestors(os.path.dirname(move.source)):
        if (target := after_moves(above, folder_moves)) != above:
            yield above, target, True
    yield *move, False


def _with_line(now: Snapshot, top: str, target: str, sign: str, end: str) -> Iterator[tuple[str, bytes]]:
    """In the nearest `.gitignore`, which has the last word."""
    path = now.find_upward(os.path.dirname(target), ".gitignore")
    path = path if path and paths.is_within(path, top) else paths.join(top, ".gitignore")
    if (text := _text(now, path)) is not None:
        line = f"{sign}/{_literal(paths.relative(target, os.path.dirname(path)))}{end}"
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
