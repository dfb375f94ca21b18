"""Whether a host's search of one folder reaches a skill."""

import os
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.text import count
from cskill.contract.coding_agents import AGENT_DESCRIPTOR, Search
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import NEVER_SEARCHED, repository_root
from cskill.skills.model import agent_folder, last_two_steps


def has_skill(snapshot: Snapshot, folder: str) -> bool:
    return snapshot.is_file(paths.join(folder, AGENT_DESCRIPTOR))


def outer_skill(snapshot: Snapshot, folder: str) -> str | None:
    """The folder of the nearest skill that holds this one, within its repository and its agent's folder."""
    root = agent_folder(folder)
    above = (it for it in folders_up(snapshot, folder)[1:] if len(it) > len(root or ""))
    return next((it for it in above if has_skill(snapshot, it)), None)


def folders_up(snapshot: Snapshot, folder: str) -> list[str]:
    """From a skill's folder to the top of its repository."""

    def gather() -> list[str]:
        top = repository_root(snapshot, folder)
        return [it for it in paths.ancestors(folder) if top is None or len(it) >= len(top)]

    return snapshot.memo(("folders up", folder), gather)


def why_missed(snapshot: Snapshot, search: Search, root: str, folder: str) -> str | None:
    """For a skill's folder in or below the root. None if the search reaches it."""
    shown = last_two_steps(root)
    if folder == root:
        return None if search.reads_root else f"each skill needs a folder of its own in `{shown}`"
    steps = paths.relative(folder, root).split("/")
    if search.skips_hidden and any(step.startswith(".") for step in steps):
        return "it passes over a folder whose name starts with a dot"
    if len(steps) > search.depth:
        return f"it looks only {count(search.depth, 'level')} below `{shown}`"
    for above in () if search.enters_skills else paths.ancestors(os.path.dirname(folder)):
        if has_skill(snapshot, above):
            return f"it stops at the `{AGENT_DESCRIPTOR}` in `{os.path.basename(above)}`"
        if above == root:
            break
    return None


def found_by(snapshot: Snapshot, search: Search, root: str) -> Iterator[str]:
    """The folders of the skills that it reaches. It looks no further than the caller reads."""
    pending, seen = [(root, 0)], set()
    while pending:
        folder, level = pending.pop()
        if not snapshot.is_dir(folder) or snapshot.real(folder) in seen:
            continue
        seen.add(snapshot.real(folder))
        if (level or search.reads_root) and has_skill(snapshot, folder):
            yield folder
            if not search.enters_skills:
                continue
        for name in sorted(snapshot.names(folder), reverse=True) if level < search.depth else ():
            if name not in NEVER_SEARCHED and not (search.skips_hidden and name.startswith(".")):
                pending.append((paths.join(folder, name), level + 1))
