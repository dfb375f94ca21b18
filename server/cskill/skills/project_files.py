"""The files that a project's authors keep: where a rewrite may have to follow what it renames."""

import os

from cskill import contract
from cskill.base import paths
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import git_ignores, repository_root
from cskill.skills.model import former_root, skills_root
from cskill.skills.trees import files_below, is_never_searched

_MOST_FOLDERS = 10_000
_NOT_THE_AUTHORS = {name.lower() for name in (*contract.LIBRARY_NAMES, contract.BACKUP_FOLDER)}


def project_files(snapshot: Snapshot, top: str) -> list[str]:
    """Links too. The runtime knows nothing of git, so what git ignores counts among the skills."""
    repository = repository_root(snapshot, top)

    def is_skipped(folder: str) -> bool:
        if is_never_searched(folder) or os.path.basename(folder).lower() in _NOT_THE_AUTHORS:
            return True
        inner = paths.join(folder, "x")
        root = skills_root(inner) or former_root(inner)
        is_among_skills = root and not (repository and paths.is_within(repository, root))
        return not is_among_skills and git_ignores(snapshot, inner)

    return snapshot.memo(
        ("project files", top),
        lambda: list(files_below(snapshot, top, _MOST_FOLDERS, is_skipped, only_regular=False)),
    )
