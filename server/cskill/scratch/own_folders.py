"""An example's own home folder and temporary folder.

The copy holds them as if they lay at the root of the disk, so their paths read the same on every machine.
"""

import os
from collections.abc import Mapping

from cskill.base import paths
from cskill.scratch.places import Places

_ROOT = "C:\\" if os.name == "nt" else "/"
HOME, TEMPORARY = f"{_ROOT}cskill-home", f"{_ROOT}cskill-tmp"
_ON_WINDOWS = {
    "USERPROFILE": HOME,
    "APPDATA": f"{HOME}\\AppData\\Roaming",
    "LOCALAPPDATA": f"{HOME}\\AppData\\Local",
}
FOLDERS = {
    "HOME": HOME,
    "TMPDIR": TEMPORARY,
    "TMP": TEMPORARY,
    "TEMP": TEMPORARY,
    **(_ON_WINDOWS if os.name == "nt" else {}),
}
"""By the variable that names it."""
_CACHES = (".cache", ".npm", ".config/matplotlib", ".matplotlib", "Library/Caches", "AppData/Local")
_LEADING_OUT = (
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
    *("NPM_CONFIG_CACHE", "NODE_COMPILE_CACHE", "NODE_V8_COVERAGE", "PYTHONPYCACHEPREFIX"),
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    *("HOMEDRIVE", "HOMEPATH"),
)


def path_meant(written: str, start: str, home: str = HOME) -> str:
    """For a path as an example writes it."""
    first, _, rest = written.partition("/")
    return os.path.normpath(
        os.path.join(home, rest.lstrip("/")) if first == "~" else os.path.join(start, written)
    )


def path_shown(path: str, start: str) -> str:
    return f"~/{paths.relative(path, HOME)}" if paths.is_within(path, HOME) else paths.relative(path, start)


def is_throwaway(path: str) -> bool:
    """Whether a file is no part of what a run leaves behind."""
    return ".git" in path.split(os.sep) or any(
        paths.is_within(path, it) for it in (TEMPORARY, *(paths.join(HOME, it) for it in _CACHES))
    )


def variables(places: Places, environment: Mapping[str, str]) -> dict[str, str | None]:
    """What must differ from the user's environment for programs to stay in the copy. None unsets."""
    import site

    own: dict[str, str | None] = {name: None for name in environment if name.upper() in _LEADING_OUT}
    own |= {name: places.inside(folder) for name, folder in FOLDERS.items()}
    # With each new home folder, npm would ask the network for its latest version.
    own["npm_config_update_notifier"] = "false"
    # Git looks upward for a repository: from the copy, and from wherever a link has led.
    ceilings = {above for top in places.copied for above in paths.ancestors(top)} | {places.base}
    own["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(sorted(ceilings))
    # What pip installed for this user lies in the real home folder.
    own["PYTHONUSERBASE"] = environment.get("PYTHONUSERBASE") or site.getuserbase()
    return own
