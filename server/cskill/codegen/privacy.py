"""Which files may enter a prompt."""

import os

from cskill.base import paths
from cskill.base.text import plain_text
from cskill.files.snapshot import Snapshot
from cskill.settings.dotenv import is_dotenv
from cskill.skills.discovery import outermost_root
from cskill.skills.ignores import git_ignores
from cskill.skills.model import Skill


class Disclosure:
    """A workspace names the files, so it must not be able to name the user's secrets."""

    def __init__(self, snapshot: Snapshot, skill: Skill) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self.project = snapshot.real(outermost_root(snapshot, skill))
        self.withheld: dict[str, str] = {}
        """Why, by the path from the skill's folder."""

    def text(self, path: str, *, as_on_disk: bool = False) -> str | None:
        """None for a file that is unreadable, or withheld."""
        if reason := self.objection(path, as_on_disk=as_on_disk):
            self.withheld[paths.relative(path, self._skill.folder)] = reason
            return None
        data = self._snapshot.read(path)
        return plain_text(data) if isinstance(data, bytes) else None

    def objection(self, path: str, *, as_on_disk: bool = False) -> str | None:
        snapshot = self._snapshot
        if snapshot.has_buffer(path) and not as_on_disk:
            return None  # The model wrote it.
        real, own = snapshot.real(path), snapshot.real(self._skill.folder)
        if any(is_dotenv(os.path.basename(it)) for it in (path, real)):
            return "it is a .env file"
        if not paths.is_within(real, self.project) and not paths.is_within(real, own):
            return "it lies outside the project"
        if ".git" in paths.relative(real, self.project).split("/"):
            return "it is git's own"
        # A skill in an ignored folder was still asked for by name.
        if paths.is_within(real, own) and self._is_ignored(self._skill.descriptor_path):
            return None
        return "git ignores it" if self._is_ignored(path) or self._is_ignored(real) else None

    def _is_ignored(self, path: str) -> bool:
        placed = os.path.join(self._snapshot.real(os.path.dirname(path)), os.path.basename(path))
        return git_ignores(self._snapshot, placed, self.project)
