"""The edits that keep written paths and ignore patterns right when a skill's folder gets a new name."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator

from cskill.base import paths
from cskill.base.diagnostics import Edit, Move
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, decode_as_saved
from cskill.changes.model import IGNORE_FILE, ChangeSet, FileChange, after_moves
from cskill.check.still_ignored import with_ignore_patterns
from cskill.files.atomic_file import read_data
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import owner_of
from cskill.skills.trees import files_below

_RELATIVE_PATH = lazy_pattern(r"""(['"`])(\.\.?/[^'"`\r\n]*)\1""")
_STEP = r"[\w.@~${}-]"
_UNKNOWN_START = lazy_pattern(r"(~|\$\w+|\$\{\w+\}|\{\{[\w.]+\}\})?/")


def quoted_path_edits(snapshot: Snapshot, files: Iterable[str], move: Move) -> Iterator[Edit]:
    """Relative paths in quotes, as in imports, that name the folder on their way."""
    old, new = map(os.path.basename, move)
    for path in files:
        lines = snapshot.lines(path)
        for match in _RELATIVE_PATH.finditer(lines.text):
            reached = os.path.dirname(path)
            for step in re.finditer("[^/]+", match[2]):
                reached = os.path.normpath(os.path.join(reached, step[0]))
                if reached == move.source and step[0] == old:
                    yield Edit(
                        path, lines.span(match.start(2) + step.start(), match.start(2) + step.end()), new
                    )


def bare_path_edits(snapshot: Snapshot, files: Iterable[str], move: Move) -> Iterator[Edit]:
    """Paths in prose, commands and settings. They may start at any folder above the file."""
    old, new = map(os.path.basename, move)
    written = re.compile(
        rf"(?<!{_STEP})(?<![:/])(?P<above>/?(?:{_STEP}{{1,80}}/){{0,12}})(?P<name>{re.escape(old)})"
        rf"(?![\w-]|\.\w)(?:/(?P<below>[\w.-]*\w))?"
    )
    for path in files:
        lines = snapshot.lines(path)
        for match in written.finditer(lines.text):
            if _leads_to(snapshot, move.source, path, match["above"], match["below"]):
                yield Edit(path, lines.span(*match.span("name")), new)


def _leads_to(snapshot: Snapshot, folder: str, file: str, above: str, below: str | None) -> bool:
    """`above` and `below` are what is written around the folder's name."""
    holds_the_rest = bool(below and snapshot.kind(paths.join(folder, below)))
    # Wherever a skill is installed, its own text means itself by `skills/NAME`.
    if paths.is_within(file, folder) and f"/{above}".endswith("/skills/") and (holds_the_rest or not below):
        return True
    if not above and not holds_the_rest:
        return False
    start = _UNKNOWN_START.match(above)
    relative, starts = above[start.end() if start else 0 :], list(paths.ancestors(os.path.dirname(file)))
    if not relative and start:
        return False
    if relative.startswith(("./", "../")) and not relative.strip("./"):
        owner = owner_of(snapshot, file)
        is_manifest = starts[0].endswith("-plugin")
        starts = [*starts[: 1 + is_manifest], *([owner.folder] if owner else [])]
    reached = (os.path.normpath(os.path.join(it, relative, os.path.basename(folder))) for it in starts)
    return next(filter(snapshot.kind, reached), None) == folder


def ignore_edits(snapshot: Snapshot, move: Move) -> Iterator[Edit]:
    """The lines that keep the same files ignored, and so keep a secret out of the next commit."""
    below = files_below(snapshot, move.source, None)
    own = {it: read_data(it) for it in below if IGNORE_FILE.fullmatch(os.path.basename(it))}
    files = [FileChange(after_moves(it, [move]), data, data, it) for it, data in own.items()]
    for file in with_ignore_patterns(ChangeSet("check --fix", files, folder_moves=[move])).files:
        if file.before is not None and file.after is not None and file.before != file.after:
            yield from _line_edits(file.source, decode_as_saved(file.before), decode_as_saved(file.after))


def _line_edits(path: str, before: str, after: str) -> Iterator[Edit]:
    old, new, lines = before.splitlines(keepends=True), after.splitlines(keepends=True), LineIndex(before)
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            span = lines.span(len("".join(old[:start])), len("".join(old[:end])))
            yield Edit(path, span, "".join(new[new_start:new_end]))
