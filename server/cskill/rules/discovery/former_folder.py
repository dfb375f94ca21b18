"""The skill lies in `.AchillesSkills/`, which the runtime no longer searches.

Current versions look only in folders called `skills`, and ignore the former name without a word. With a
library from before that change it is the other way round, and a skill in `skills/` is reported.

Rename the folder to `skills`. An unsafe fix does that, and adjusts the paths and the ignore patterns
that pass through it.
"""

import os
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Fix, Move
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Obstacle
from cskill.languages.known import DEFAULT_LANGUAGE
from cskill.rules.helpers.edits import offer
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.ignores import NEVER_SEARCHED
from cskill.skills.model import former_root, skills_root

_MOST_FILES = 1000


@rule(
    "former-folder", "warning", __doc__, applies_to=every_kind, rests_on_contract=False, is_about_library=True
)
def check(context: Context) -> Iterator[Finding]:
    folder = context.skill.folder
    former = former_root(folder)
    if context.runtime.certainly(lambda profile: profile.skills_folder == contract.FORMER_SKILLS_FOLDER):
        if skills_root(folder) and not former:
            yield Finding(f"This version of the library searches only `{contract.FORMER_SKILLS_FOLDER}/`.")
    elif former and not skills_root(folder):
        name = os.path.basename(former)
        message = f"The runtime no longer searches `{name}/`. Rename it to `{contract.SKILLS_FOLDER}/`."
        yield offer(context, lambda: _renaming(context, former)).with_finding(Finding(message))


def _renaming(context: Context, former: str) -> Fix:
    snapshot = context.snapshot
    moves = snapshot.memo(("moves out of", former), lambda: _moves(snapshot, former))
    if isinstance(moves, Obstacle):
        raise moves.with_traceback(None)
    edits = tuple(DEFAULT_LANGUAGE.fixes.edits_for_folder(context.code, former, contract.SKILLS_FOLDER))
    return Fix(f"Rename the folder to `{contract.SKILLS_FOLDER}`", False, edits, moves[0], (), moves[1])


def _moves(snapshot: Snapshot, former: str) -> tuple[tuple[Move, ...], tuple[Move, ...]] | Obstacle:
    """Of files and of folders. The fix is tried in the snapshot, which can move only plain files."""
    target = paths.join(os.path.dirname(former), contract.SKILLS_FOLDER)
    folders, moves = [former], list[Move]()
    for folder in folders:
        for name, file_type in sorted(snapshot.names(folder).items()):
            path = paths.join(folder, name)
            if file_type not in (disk.FILE, disk.DIRECTORY) or name in NEVER_SEARCHED:
                return Obstacle("is not a plain file or a folder of your own", path)
            if len(moves) > _MOST_FILES:
                return Obstacle(f"holds over {_MOST_FILES:,} files", former)
            folders += [path] if file_type == disk.DIRECTORY else []
            moves += [Move(path, target + path[len(former) :])] if file_type == disk.FILE else []
    if snapshot.is_link(former):
        return Obstacle("is a symlink", former)
    for taken in (move.target for move in moves if snapshot.kind(move.target)):
        return Obstacle("is taken", taken)
    return tuple(moves), tuple(_folder_moves(snapshot, Move(former, target)))


def _folder_moves(snapshot: Snapshot, move: Move) -> Iterator[Move]:
    """Into a folder that is there already, its parts move one by one."""
    if snapshot.kind(move.target) is None:
        yield move
        return
    for name, file_type in sorted(snapshot.names(move.source).items()):
        if file_type == disk.DIRECTORY:
            yield from _folder_moves(snapshot, Move(*(paths.join(end, name) for end in move)))
