"""`cskill check --fix` and `--diff`."""

import argparse
import os

from cskill import paths
from cskill.check.checker import Checker
from cskill.check.fixes import settle
from cskill.check.selection import select_skills
from cskill.patches import text_diff
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings
from cskill.workspace.discovery import owner_of
from cskill.workspace.snapshot import Snapshot


def fix(arguments: argparse.Namespace, user: UserSettings) -> tuple[str | None, int]:
    """The patch, if that is what was asked for, and the number of fixes."""
    find_node(user)  # A setting that names no program stops a command.
    with Checker(Snapshot(), user, arguments.runtime) as checker:
        snapshot = checker.snapshot
        # A file that was asked for may be the very one that moves.
        owners = (
            snapshot.is_file(path) and owner_of(snapshot, path)
            for path in map(os.path.abspath, arguments.paths)
        )
        arguments.paths = [
            owner.folder if owner else path for owner, path in zip(owners, arguments.paths, strict=True)
        ]
        changes = settle(
            checker,
            lambda: select_skills(snapshot, arguments.paths)[0],
            unsafe=arguments.unsafe_fixes,
        )
    if not arguments.diff:
        changes.write()
        return None, changes.count
    diffs = []
    # Moves go last: git would take a plain diff after one for a part of it.
    for source, target, before, after in sorted(changes.files.values(), key=lambda c: c.source != c.target):
        old_name, name = (paths.relative(path, os.getcwd()) for path in (source, target))
        old, new = (data.decode("utf-8", "replace") for data in (before, after))
        diffs.append(text_diff(old, new, name, old_name if source != target else None))
    return "".join(diffs), changes.count
