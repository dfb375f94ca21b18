"""Which file a path in a skill's text means, and whether its absence is a fault."""

import os
import re
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from cskill.base import paths
from cskill.files import disk
from cskill.files.letter_case import spelling_on_disk
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import NEVER_SEARCHED, repository_root
from cskill.skills.model import Skill

BUNDLE_FOLDERS = ("scripts", "references", "reference", "assets")
"""What the standard suggests. A path that starts so is mostly the skill's own."""
OWN_FOLDER = re.compile(
    r"(?i)(?:\{+base_?dir\}+|\$\{?(?:claude_|codex_|this_)?skill_?(?:dir|path|root|home|base)\w*\}?"
    r"|[<{\[]+(?:path[-_ ]to[-_ ](?:this[-_ ])?skill|this[-_ ]skill"
    r"|(?:this[-_ ])?skill[-_ ]?(?:dir|path|root|folder|base)\w*)[>}\]]+"
    r"|skill_(?:dir|root|path)|/?path/to/(?:this[-_])?skill)(?:/|$)"
)
_NOT_A_PLAIN_PATH = re.compile(r"[<>{}$*?|\[\]%:\\\0]|\.\.\.|…|^[~/@]")
_MOST_FILES = 2000
_FEW_SIBLINGS = 40


class NamedFile(NamedTuple):
    relative: str
    """The part that follows any spelling of the skill's folder."""
    path: str
    """Where it is or, if it is nowhere, where it was expected."""
    is_there: bool
    is_own: bool = False
    """The text says outright that it is in the skill's folder."""
    other_case: str | None = None
    """How the disk spells `relative`, if differently."""


class Bundle:
    """The files of one skill."""

    def __init__(self, snapshot: Snapshot, skill: Skill) -> None:
        self._snapshot = snapshot
        self._skill = skill

    def locate(self, written: str, *bases: str) -> NamedFile | None:
        """`bases` are tried before the skill's folder. None for what is no path, or no known one."""
        folder = self._skill.folder
        if own := OWN_FOLDER.match(written):
            return self._under(written[own.end() :], [folder], is_own=True)
        direct = self._under(written, [*bases, folder])
        if direct and direct.is_there:
            return direct
        above, name, rest = f"/{written}".rpartition(f"/{self._skill.name}/")
        is_our_path = (
            not above or above.endswith("/skills") or folder.replace(os.sep, "/").endswith(above + name[:-1])
        )
        if (
            name
            and is_our_path
            and "://" not in above
            and (found := self._under(rest, [folder], is_own=True))
        ):
            # `pdf/report.py` may as well be a folder of the user's.
            return found if above or found.is_there or rest.startswith(BUNDLE_FOLDERS) else direct
        return direct

    def _under(self, relative: str, bases: list[str], *, is_own: bool = False) -> NamedFile | None:
        if _NOT_A_PLAIN_PATH.search(relative) or len(relative) > 400:
            return None
        for base in bases:
            spelled = spelling_on_disk(self._snapshot, base, relative)
            if self._snapshot.kind(path := os.path.normpath(os.path.join(base, spelled))):
                return NamedFile(relative, path, True, is_own, None if spelled == relative else spelled)
        return NamedFile(relative, os.path.normpath(os.path.join(bases[0], relative)), False, is_own)

    def holds(self, path: str) -> bool:
        return paths.is_within(path, self._skill.folder)

    @cached_property
    def files(self) -> list[str]:
        """From the skill's folder, sorted."""
        found, folders = list[str](), [""]
        for folder in folders:
            for name, file_type in self._snapshot.names(
                self._skill.path(folder[:-1]) if folder else self._skill.folder
            ).items():
                if name not in (*NEVER_SEARCHED, "__pycache__") and not name.startswith("."):
                    found += [folder + name] if file_type != disk.DIRECTORY else []
                    folders += [f"{folder}{name}/"] if file_type == disk.DIRECTORY else []
            if len(found) + len(folders) > _MOST_FILES:
                break
        return sorted(found)

    def namesakes(self, written: str) -> list[str]:
        name = written.rpartition("/")[2]
        return [file for file in self.files if file.rpartition("/")[2] == name]

    def in_the_project(self, relative: str) -> str | None:
        """Agents work in the user's project, so a path may start at a folder above the skill."""
        top = repository_root(self._snapshot, self._skill.folder)
        above = (
            it
            for it in paths.ancestors(os.path.dirname(self._skill.folder))
            if top is None or paths.is_within(it, top)
        )
        places = (os.path.normpath(os.path.join(folder, relative)) for folder in islice(above, 6))
        return next(filter(self._snapshot.kind, places), None)

    def in_a_sibling(self, relative: str, text: str) -> str | None:
        """Among many, only those that the text names are asked, so that a check stays linear."""
        parent = os.path.dirname(self._skill.folder)
        names = self._snapshot.names(parent)
        asked = (
            names
            if len(names) <= _FEW_SIBLINGS
            else {it for it in re.findall(r"[\w-]+", text) if it in names}
        )
        places = (os.path.normpath(os.path.join(parent, name, relative)) for name in sorted(asked))
        return next(
            (path for path in places if self._snapshot.is_file(path) and self.other_owner(path)), None
        )

    def other_owner(self, path: str) -> str | None:
        """The name of another skill that holds the file, unless this skill lies inside that one too."""
        for folder in paths.ancestors(os.path.dirname(path)):
            if paths.is_within(self._skill.folder, folder):
                return None
            if self._snapshot.is_file(paths.join(folder, self._skill.traits.descriptor)):
                return os.path.basename(folder)
        return None
