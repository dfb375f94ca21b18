"""What git's own files say. Running `git` would let a repository's configuration start programs."""

import os
import re

from cskill.base import paths
from cskill.files.snapshot import Snapshot

_MODE_TO_FLAGS = 36
"""How many bytes of an entry in the index lie between the start of its mode and the length of its path."""
_MODES = {(0o100644).to_bytes(4): False, (0o100755).to_bytes(4): True}


def git_folders(snapshot: Snapshot, top: str) -> tuple[str, str]:
    """The checkout's own, and the one that all worktrees share."""
    git = paths.join(top, ".git")
    # In a worktree or a submodule, `.git` is a file that leads to the real folder.
    if pointer := re.match(r"gitdir: ([^\0\r\n]+)", snapshot.text(git) or ""):
        git = os.path.normpath(os.path.join(top, pointer[1]))
        shared = (snapshot.text(paths.join(git, "commondir")) or "").strip()
        return git, os.path.normpath(os.path.join(git, shared))
    return git, git


def is_executable_in_a_clone(snapshot: Snapshot, top: str | None, path: str) -> bool | None:
    """None if that is not known. Where the disk cannot hold the bit, git goes by its index."""
    if top is None:
        return snapshot.is_executable(path)
    own, shared = git_folders(snapshot, top)
    if not re.search(
        r"(?im)^\s*filemode\s*=\s*(?:false|no|off|0)\b", snapshot.text(paths.join(shared, "config")) or ""
    ):
        return snapshot.is_executable(path)
    index, name = snapshot.read(paths.join(own, "index")), os.fsencode(paths.relative(path, top))
    if not isinstance(index, bytes):
        return None
    # The rarer formats of the index spell an entry otherwise, and then nothing is found.
    at = index.find(len(name).to_bytes(2) + name + b"\0") - _MODE_TO_FLAGS
    return _MODES.get(index[at : at + 4]) if at > 0 else None
