"""The Node that each skill gets. Behind a version manager, that depends on where the agent starts."""

import os
from collections.abc import Iterable

from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.languages.node_helper import NodeHelper
from cskill.settings.node import node_advice, require_node
from cskill.settings.programs import is_shim
from cskill.settings.user import SettingError, UserSettings

_VERSION_FILES = (".node-version", ".nvmrc", ".tool-versions", "mise.toml", ".mise.toml", ".prototools")


class NodeByFolder:
    def __init__(self, user: UserSettings, *, by_folder: bool = True) -> None:
        """Without `by_folder`, no version manager is started inside the workspace, where files steer it."""
        self._node = problem = None
        try:
            self._node = require_node(user).path
        except SettingError as error:
            problem = error.problem
        self._advice = node_advice(user)
        self._is_shim = self._node is not None and is_shim(self._node, "node")
        self.differ_by_folder = by_folder and self._is_shim
        self._only = NodeHelper(self._node, problem)
        self._by_place: dict[object, NodeHelper] = {}
        self._by_version: dict[str, NodeHelper] = {}

    def for_agent_in(self, snapshot: Snapshot, folder: str) -> NodeHelper:
        if not self.differ_by_folder:
            return self._only
        pins = (snapshot.find_upward(folder, name) for name in _VERSION_FILES)
        place = folder, tuple(snapshot.read(path) for path in pins if path)
        if place not in self._by_place:
            asked = NodeHelper(self._node, folder=folder if os.path.isdir(folder) else None)
            # Folders that get the same Node share one process.
            self._by_place[place] = self._by_version.setdefault(ascii(asked.fact("about")), asked)
            if self._by_place[place] is not asked:
                asked.close()
        return self._by_place[place]

    def identity(self, snapshot: Snapshot, folders: Iterable[str]) -> object:
        """Changes when a Node does. A shim stays the same file, so it is asked for each of the folders."""
        if self._node is None:
            return None
        real = os.path.realpath(self._node)
        asked = sorted(set(folders)) if self._is_shim else ()
        return real, disk.stamp(real), [self.for_agent_in(snapshot, folder).fact("about") for folder in asked]

    def start(self) -> None:
        """Starting takes Node a while, so a caller that will have questions can do it early."""
        if not self.differ_by_folder:
            self._only.start()

    def close(self) -> None:
        for node_helper in self._all:
            node_helper.close()

    @property
    def notes(self) -> list[str]:
        """What was left out for want of a working Node."""
        return list(
            dict.fromkeys(
                f"{node_helper.note} {self._advice}" for node_helper in self._all if node_helper.note
            )
        )

    @property
    def have_gaps(self) -> bool:
        return any(node_helper.gaps for node_helper in self._all)

    @property
    def _all(self) -> list[NodeHelper]:
        return [self._only, *self._by_version.values()]
