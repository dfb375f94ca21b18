"""Which folders a search for skills passes over."""

import itertools
import os
import re
from collections.abc import Container
from typing import NamedTuple

from cskill.base import paths
from cskill.base.text import decode_as_saved
from cskill.files.patterns import Patterns
from cskill.files.snapshot import Snapshot
from cskill.settings.project import FILE_NAME, project_settings
from cskill.skills.git import git_folders

NEVER_SEARCHED = ("node_modules", ".git")


class _Layer(NamedTuple):
    base: str
    patterns: Patterns


class Ignores(NamedTuple):
    """The patterns in force in one folder, outermost first."""

    git: tuple[_Layer, ...] = ()
    settings: tuple[_Layer, ...] = ()
    git_ignores_case: bool = False

    def skips(self, path: str, *, by_git: bool = True, is_folder: bool = True) -> bool:
        for layers in (self.git, self.settings) if by_git else (self.settings,):
            for base, patterns in reversed(layers):
                verdict = patterns.verdict(paths.relative(path, base), is_folder=is_folder)
                if verdict:
                    return True
                if verdict is not None:
                    break
        return False

    def entering(self, snapshot: Snapshot, folder: str, names: Container[str]) -> "Ignores":
        """The patterns in force inside a folder that holds these names."""
        git, settings, ignores_case = self
        if ".git" in names:
            files, ignores_case = _git_configuration(snapshot, folder)
            git = tuple(_Layer(folder, _read_patterns(snapshot, file, ignores_case)) for file in files)
        if ".gitignore" in names:
            git += (_Layer(folder, _read_patterns(snapshot, paths.join(folder, ".gitignore"), ignores_case)),)
        if FILE_NAME in names:
            settings += (_Layer(folder, project_settings(snapshot, folder).exclude),)
        return self if git is self.git and settings is self.settings else Ignores(git, settings, ignores_case)


def ignores_above(snapshot: Snapshot, root: str) -> Ignores:
    """The patterns that reach a search root from the folders above. A root asked for is never skipped."""
    top = repository_root(snapshot, root)
    ignores = Ignores()
    above = list(paths.ancestors(root))[::-1]
    for folder, child in itertools.pairwise(above):
        wanted = (".git", ".gitignore", FILE_NAME) if top and paths.is_within(folder, top) else (FILE_NAME,)
        present = {name for name in wanted if snapshot.kind(paths.join(folder, name))}
        ignores = ignores.entering(snapshot, folder, present)
        if ignores.skips(child):
            ignores = Ignores()
    return ignores


def git_ignores(
    snapshot: Snapshot, path: str, project: str | None = None, *, is_folder: bool = False
) -> bool:
    """Whether git would pass over a path, which need not exist. A `project` counts as a repository."""
    top = repository_root(snapshot, project or os.path.dirname(path)) or project
    ignores = Ignores()
    for folder, child in itertools.pairwise(reversed(list(paths.ancestors(path)))):
        if top and paths.is_within(folder, top):
            ignores = ignores.entering(snapshot, folder, snapshot.names(folder))._replace(settings=())
            if ignores.skips(child, is_folder=is_folder or child != path):
                return True
    return False


def repository_root(snapshot: Snapshot, folder: str) -> str | None:
    return next((path for path in paths.ancestors(folder) if snapshot.kind(paths.join(path, ".git"))), None)


def _read_patterns(snapshot: Snapshot, path: str, ignores_case: bool) -> Patterns:
    def read() -> Patterns:
        data = snapshot.read(path)
        lines = re.split(r"\r?\n", decode_as_saved(data)) if isinstance(data, bytes) else ()
        return Patterns(lines, ignores_case=ignores_case)

    return snapshot.memo(("ignore patterns", path, ignores_case), read)


def _git_configuration(snapshot: Snapshot, top: str) -> tuple[tuple[str, str], bool]:
    """A repository's two private ignore files, and whether it ignores letter case."""
    git = git_folders(snapshot, top)[1]
    home = os.path.abspath(os.path.expanduser("~"))
    own = os.path.abspath(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"))
    files = (paths.join(git, "config"), paths.join(home, ".gitconfig"), paths.join(own, "git/config"))

    def setting(name: str) -> str:
        found = (
            re.search(rf'(?im)^\s*{name}\s*=\s*"?([^"\0\r\n]+)', snapshot.text(it) or "") for it in files
        )
        return next((match[1].strip() for match in found if match), "")

    excludes = os.path.expanduser(setting("excludesfile") or paths.join(own, "git/ignore"))
    private = os.path.normpath(os.path.join(top, excludes)), paths.join(git, "info/exclude")
    return private, setting("ignorecase").lower() == "true"
