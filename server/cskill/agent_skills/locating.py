"""Which file a path in a skill's text means, and whether its absence is a fault."""

import os
import re
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from cskill.agent_skills.installation import Installation, installation_of
from cskill.agent_skills.runners import SCRIPT_SUFFIXES
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract import SKILLS_FOLDER
from cskill.files import disk
from cskill.files.letter_case import spelling_on_disk
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import NEVER_SEARCHED, repository_root
from cskill.skills.model import Skill

BUNDLE_FOLDERS = ("scripts", "references", "reference", "assets")
"""What the standard suggests. A path that starts so is mostly the skill's own."""
OWN_FOLDER = lazy_pattern(
    r"(?i)(?:\{+base_?dir\}+|\$\{?(?:claude_|codex_|this_)?skill_?(?:dir|path|root|home|base)\w*\}?"
    r"|[<{\[]+(?:path[-_ ]to[-_ ](?:this[-_ ])?skill|this[-_ ]skill"
    r"|(?:this[-_ ])?skill[-_ ]?(?:dir|path|root|folder|base)\w*)[>}\]]+"
    r"|skill_(?:dir|root|path)|/?path/to/(?:this[-_])?skill)(?:/|$)"
)
PLUGIN_FOLDER = lazy_pattern(r"\$(?:CLAUDE_PLUGIN_ROOT|\{CLAUDE_PLUGIN_ROOT\})(?:/|$)")
_PROJECT_FOLDER = lazy_pattern(r"\$(?:CLAUDE_PROJECT_DIR|\{CLAUDE_PROJECT_DIR\})/")
HOME_FOLDER = lazy_pattern(r"(?:~|\$HOME|\$\{HOME\}|(?:[A-Za-z]:)?/(?:Users|home)/(?P<user>[^/]+))/")
_IN_ANY_SKILL = lazy_pattern(r"(?:.*/)?skills/([\w-]+)/([^/]+/.+)")
_NOT_A_PLAIN_PATH = lazy_pattern(r"[<>{}$*?|\[\]%:\\\0]|\.\.\.|…|^[~/@]")
_MOST_FILES = 2000
_FEW_SIBLINGS = 40

Start = Literal["", "skill", "plugin", "project", "name", "home"]
"""What a path starts with: nothing, a word for one of three folders, a path to the skill by its name,
or somebody's home folder, where cskill does not look."""


class NamedFile(NamedTuple):
    relative: str
    """The part that follows any spelling of the skill's folder."""
    path: str
    """Where it is or, if it is nowhere, where it was expected."""
    is_there: bool
    start: Start = ""
    other_case: str | None = None
    """How the disk spells `relative`, if differently."""

    @property
    def is_own(self) -> bool:
        """The text says outright that it is in the skill's folder."""
        return self.start in ("skill", "name")


class Bundle:
    """The files of one skill."""

    def __init__(self, snapshot: Snapshot, skill: Skill) -> None:
        self._snapshot = snapshot
        self._skill = skill

    @cached_property
    def installation(self) -> Installation:
        return installation_of(self._snapshot, self._skill)

    def locate(self, written: str, *bases: str) -> NamedFile | None:
        """`bases` are tried before the skill's folder. None for what is no path, or no known one."""
        folder = self._skill.folder
        if own := OWN_FOLDER.match(written):
            return self._under(written[own.end() :], [folder], "skill")
        if plugin := PLUGIN_FOLDER.match(written):
            return self._under(written[plugin.end() :], self._plugin_tops(), "plugin")
        if (project := _PROJECT_FOLDER.match(written)) and self.installation.project:
            return self._under(written[project.end() :], [self.installation.project], "project")
        direct = self._under(written, [*bases, folder])
        if direct and direct.is_there:
            return direct
        if found := self._by_skill_name(written) or self._by_former_name(written):
            return found
        if (home := HOME_FOLDER.match(written)) and not _NOT_A_PLAIN_PATH.search(written[home.end() :]):
            return NamedFile(written[home.end() :], written, False, "home")
        return direct

    def _plugin_tops(self) -> list[str]:
        """A plugin needs no manifest, so any folder with `skills` in it may be used as one."""
        (top, is_plugin, project, *_), parent = self.installation, os.path.dirname(self._skill.folder)
        may_be_one = not is_plugin and not project and os.path.basename(parent) == SKILLS_FOLDER
        return [top, os.path.dirname(parent)] if may_be_one else [top]

    def _by_skill_name(self, written: str) -> NamedFile | None:
        folder = self._skill.folder
        above, name, rest = f"/{written}".rpartition(f"/{self._skill.name}/")
        found = self._under(rest, [folder], "name") if name and "://" not in above else None
        if found is None:
            return None
        if above.endswith("/skills") or (above and folder.replace(os.sep, "/").endswith(above + name[:-1])):
            return found
        # `pdf/report.py` may as well be a folder of the user's, and `~/.config/pdf/` holds settings.
        if above:
            return found if found.is_there and ("/" in rest or rest.endswith(SCRIPT_SUFFIXES)) else None
        return found if found.is_there or rest.startswith(BUNDLE_FOLDERS) else None

    def _by_former_name(self, written: str) -> NamedFile | None:
        """A path to one of this skill's files, through a skill that is not beside it."""
        other = _IN_ANY_SKILL.fullmatch(written)
        if other is None or self._snapshot.kind(paths.join(os.path.dirname(self._skill.folder), other[1])):
            return None
        found = self._under(other[2], [self._skill.folder], "name")
        return found if found and found.is_there else None

    def _under(self, relative: str, bases: list[str], start: Start = "") -> NamedFile | None:
        if _NOT_A_PLAIN_PATH.search(relative) or len(relative) > 400:
            return None
        for base in bases:
            spelled = spelling_on_disk(self._snapshot, base, relative)
            if self._snapshot.kind(path := os.path.normpath(os.path.join(base, spelled))):
                return NamedFile(relative, path, True, start, None if spelled == relative else spelled)
        return NamedFile(relative, os.path.normpath(os.path.join(bases[0], relative)), False, start)

    def holds(self, path: str) -> bool:
        return paths.is_within(path, self._skill.folder)

    def installs(self, path: str) -> bool:
        """Whether it comes along with the skill. Installers copy what a symlink leads to."""
        return self.holds(path) or paths.is_within(path, self.installation.top)

    def is_at_hand(self, path: str) -> bool:
        """Also a file of the project in which the skill is already installed."""
        project = self.installation.project
        top = project and (repository_root(self._snapshot, project) or project)
        return self.installs(path) or bool(top and paths.is_within(path, top))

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

    def in_a_sibling(self, relative: str, page: str) -> str | None:
        """Among many, only those that the page names are asked, so that a check stays linear."""
        snapshot, parent = self._snapshot, os.path.dirname(self._skill.folder)

        def named() -> set[str]:
            return snapshot.names(parent).keys() & re.findall(r"[\w-]+", snapshot.lines(page).text)

        names = snapshot.names(parent)
        asked = names if len(names) <= _FEW_SIBLINGS else snapshot.memo(("named in", page, parent), named)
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
