"""What the application that loads a skill supplies to it: Ploinky by itself, others by `host-imports`."""

import json
import os
import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.contract import LIBRARY
from cskill.files.snapshot import Snapshot
from cskill.settings.project import project_settings

PLOINKY_PACKAGES = (LIBRARY, "mcp-sdk", "flexsearch", "node-pty")
"""Every agent gets these without declaring them."""
PLOINKY_CODE = "/code"
"""Where Ploinky mounts the agent's folder."""
PLOINKY_LIBRARY_VARIABLE = "PLOINKY_AGENTLIB_DIR"

_MANIFEST = "manifest.json"
_AGENT_KEYS = ("container", "cli", "agent", "lite-sandbox")
_MOUNTS = ("/Agent", "/shared")


class Ploinky(NamedTuple):
    agent: str
    """The real folder that holds the agent's manifest."""
    mounts: tuple[str, ...]
    """Folders in the container whose files are not known here."""
    dependency_folders: tuple[str, ...]
    """Each holds a `node_modules` that Ploinky installed; the agent's own come first."""
    library: str | None
    """The real folder of its copy of the library, if that is on this machine."""

    def mounts_path(self, path: str) -> bool:
        """For a path on this machine, or as it is written for the container."""
        moved = posixpath.normpath(f"{PLOINKY_CODE}/{paths.relative(path, self.agent)}")
        written = os.path.splitdrive(path)[1].replace(os.sep, "/")
        return any(f"{place}/".startswith(f"{mount}/") for place in (moved, written) for mount in self.mounts)


class Host(NamedTuple):
    imports: tuple[str, ...] = ()
    """The patterns of `host-imports`."""
    ploinky: Ploinky | None = None
    setup: tuple[str, ...] = ()
    """The modules of `host-setup`, which may define globals."""

    def supplies(self, specifier: str) -> bool:
        """A package's name covers its subpaths too."""
        return any(
            fnmatchcase(specifier, pattern) or specifier.startswith(f"{pattern.rstrip('/')}/")
            for pattern in self.imports
        )


def host_of(snapshot: Snapshot, skill_folder: str) -> Host:
    settings = project_settings(snapshot, skill_folder)
    ploinky = _ploinky_above(snapshot, os.path.dirname(snapshot.real(skill_folder)))
    return Host(settings.host_imports, ploinky, settings.host_setup)


def _ploinky_above(snapshot: Snapshot, start: str) -> Ploinky | None:
    def search() -> Ploinky | None:
        for folder in paths.ancestors(start):
            manifest = _read_manifest(snapshot, paths.join(folder, _MANIFEST))
            if any(isinstance(manifest.get(key), str | bool) for key in _AGENT_KEYS):
                return _ploinky(snapshot, folder, manifest)
        return None

    return snapshot.memo(("ploinky", start), search)


def _read_manifest(snapshot: Snapshot, path: str) -> dict[str, Any]:
    try:
        manifest = json.loads(snapshot.text(path) or "{}")
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _ploinky(snapshot: Snapshot, agent: str, manifest: dict[str, Any]) -> Ploinky:
    volumes = manifest.get("volumes")
    targets = volumes.values() if isinstance(volumes, dict) else ()
    mounts = (*_MOUNTS, *(target.rstrip("/") for target in targets if isinstance(target, str)))
    dependencies = tuple(_dependency_folders(snapshot, agent))
    chosen = os.environ.get(PLOINKY_LIBRARY_VARIABLE)
    copies = (
        *([os.path.abspath(chosen)] if chosen else ()),
        *(paths.join(folder, LIBRARY) for folder in paths.ancestors(agent)),
        *(paths.join(folder, f"node_modules/{LIBRARY}") for folder in dependencies),
    )
    library = next((snapshot.real(copy) for copy in copies if snapshot.names(copy)), None)
    return Ploinky(agent, tuple(filter(None, mounts)), dependencies, library)


def _dependency_folders(snapshot: Snapshot, agent: str) -> Iterator[str]:
    """Ploinky keeps one for each platform, under `deps/agents/REPOSITORY/AGENT/` and `deps/global/`."""
    for workspace in paths.ancestors(agent):
        deps = paths.join(workspace, ".ploinky/deps")
        if not snapshot.is_dir(deps):
            continue
        repositories = sorted(snapshot.names(paths.join(deps, "agents")))
        own = [f"agents/{repository}/{os.path.basename(agent)}" for repository in repositories]
        for cache in (paths.join(deps, name) for name in (*own, "global")):
            for folder in (*(paths.join(cache, name) for name in sorted(snapshot.names(cache))), cache):
                if snapshot.is_dir(paths.join(folder, "node_modules")):
                    yield snapshot.real(folder)
        return
