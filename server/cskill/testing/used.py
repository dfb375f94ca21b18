"""What of the disk an example's result rests on."""

import contextlib
import json
import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.execution.confinement.looks import Kind, log_of
from cskill.execution.outcome import RunOutcome
from cskill.execution.processes.process import HOLDS_CSKILL
from cskill.execution.request import RunRequest
from cskill.files import disk
from cskill.files.snapshot import CONTENT, EXECUTABLE, LISTING, MODIFIED, TYPE, Snapshot, snapshots_made
from cskill.scratch.blueprint import Blueprint, names_to_copy
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.own_folders import HOME, TEMPORARY, path_meant
from cskill.scratch.survey import SPARE_FILES, VERSION_FILES

_KINDS: dict[str, Kind] = {
    TYPE: "type",
    LISTING: "names",
    CONTENT: "file",
    MODIFIED: "file",
    EXECUTABLE: "file",
}
_MODULES = [f"{index}{suffix}" for index in ("", f"{os.sep}index") for suffix in (".js", ".json", ".node")]
_OURS = os.path.realpath(os.path.join(HOLDS_CSKILL, "cskill"))
_NOT_EDITED = (_OURS, HOME, TEMPORARY, "/proc", "/sys", "/dev")
_UNSETTLED = "changed while the examples ran"
_COARSEST_CLOCK = 2_000_000_000


class Used(NamedTuple):
    answers: Mapping[str, object]
    """By observation, what `answer` gave when the run looked."""
    is_complete: bool
    """False if the result may rest on more, as when another program ran."""
    written: frozenset[str]
    """The real paths at or below which the run may have written."""
    writable: tuple[str, ...]


def combined(runs: Sequence[Used]) -> Used | None:
    """For an example that was repeated. Each run may have taken another way."""
    if not runs:
        return None
    answers = {key: then for run in reversed(runs) for key, then in run.answers.items()}
    written = frozenset(path for run in runs for path in run.written)
    return Used(answers, all(run.is_complete for run in runs), written, runs[0].writable)


def answer(observation: str) -> object:
    letter, path = observation[0], observation[1:]
    if letter == LISTING:
        return names_to_copy(path)
    return disk.type_at(path) if letter == TYPE else disk.stamp(path)


class Looked(NamedTuple):
    """Filled as a run ends."""

    logged: list[tuple[Kind, str, str | None]]
    snapshots: list[Snapshot]

    def paths(self) -> Iterator[tuple[Kind, str]]:
        """Each by the way that the run took, and by where that led."""
        for snapshot in self.snapshots:
            yield from ((_KINDS[key[0]], key[1:]) for key in snapshot.facts)
        for kind, path, real in self.logged:
            if kind != "unseen" and "\0" not in path:
                yield kind, os.path.normpath(path.removeprefix("\\\\?\\"))
                yield kind, real or (os.path.normpath(path) if kind == "module" else os.path.realpath(path))

    def came_or_went(self) -> Iterator[str]:
        for _, path, real in self.logged:
            if os.path.exists(real or path) != bool(real):
                yield real or os.path.realpath(path)


@contextlib.contextmanager
def following(copy: ScratchCopy) -> Iterator[Looked]:
    """Gathers what a run in this copy looks at, in its own processes and in this one."""
    log = log_of(copy.places.base)
    with open(log, "w+b") as file, snapshots_made() as snapshots:
        looked = Looked([], snapshots)
        copy.snapshot = Snapshot()  # The last one would not look again.
        yield looked
        for line in file:
            try:
                looked.logged.append(json.loads(line))
            except ValueError:
                looked.logged.append(("unseen", "", None))


class UseFinder:
    """Turns what the runs of one suite looked at into observations of the real disk."""

    def __init__(self, planning: Snapshot) -> None:
        """`planning` is the snapshot from which the runs were prepared."""
        self._planning = planning
        self._disk = Snapshot()
        # Making the copies changes this folder's time, which must not pass for an edit.
        temporary = LISTING + os.path.realpath(tempfile.gettempdir())
        self._answers = {temporary: answer(temporary)}

    def used_by(
        self, looked: Looked, copy: ScratchCopy, request: RunRequest, start: str, outcome: RunOutcome
    ) -> Used:
        blueprint, base = copy.blueprint, copy.places.base
        replaced = {path_meant(it, os.path.realpath(start)) for it in (*request.fixtures, *request.files)}
        looks = set(self._planned(request, start))
        for kind, path in set(looked.paths()):
            original = _original(path, copy)
            if original and (kind == "write" or replaced.isdisjoint(paths.ancestors(original))):
                looks.add((kind, original))

        was_cut_short = outcome.error is not None and outcome.error.phase in ("timeout", "crash")
        has_escaped = outcome.engine == "shell" or any(kind == "unseen" for kind, _, _ in looked.logged)
        is_complete = not (was_cut_short or has_escaped or (request.network and outcome.used_network))
        observations = set[str]()
        for look in looks:
            is_complete &= self._disk.memo(look, partial(self._look, *look))
            observations.update(self._disk.observations(look))

        # Each realpath asks for the status of these, and other programs change their times.
        busy = {*blueprint.folders, *paths.ancestors(base), *paths.ancestors(_OURS)}
        unsettled = {TYPE + path for path in looked.came_or_went() if not paths.is_within(path, base)}
        answers = {
            key: _UNSETTLED if key in unsettled else self._answer_then(key, blueprint)
            for key in observations
            if _can_be_edited(key[1:]) and not (key[0] == MODIFIED and key[1:] in busy)
        }
        written = (self._disk.real(path) for kind, path in looks if kind == "write")
        real = (it for it in written if any(paths.is_within(it, top) for top in blueprint.writable))
        return Used(
            answers, is_complete, frozenset(real if is_complete else blueprint.writable), blueprint.writable
        )

    def _planned(self, request: RunRequest, start: str) -> Iterator[tuple[Kind, str]]:
        for key in self._planning.facts:
            # Examples are compared one by one.
            if os.path.basename(key).lower() != contract.EXAMPLES:
                yield _KINDS[key[0]], key[1:]
        for path in (*request.fixtures.values(), *request.attachments):
            yield "tree", path
        for folder in paths.ancestors(start):
            yield from (("file", paths.join(folder, name)) for name in (".env", *VERSION_FILES))

    def _look(self, kind: Kind, path: str) -> bool:
        """Makes the observations that stand for a look. False if they do not cover it."""
        snapshot = self._disk
        if kind == "module":
            for candidate in (path + ending for ending in _MODULES):
                snapshot.kind(candidate)
            for file in (path, *(paths.join(folder, "package.json") for folder in paths.ancestors(path))):
                if snapshot.is_file(file):
                    snapshot.modified(file)
            return True
        pending, listed = [path], set[str]()
        for found in pending:
            if snapshot.kind(found) and kind not in ("type", "names"):
                snapshot.modified(found)
            lists = kind == "tree" or (found == path and kind in ("names", "entries"))
            if lists and snapshot.is_dir(found) and (real := snapshot.real(found)) not in listed:
                listed.add(real)
                snapshot.names(real)
                pending += [] if kind == "names" else [paths.join(real, it) for it in names_to_copy(real)]
            if len(pending) > SPARE_FILES:
                return False
        return True

    def _answer_then(self, key: str, blueprint: Blueprint) -> object:
        """What the disk said before the run. If that is lost, something that it will never say."""
        letter, path = key[0], key[1:]
        # Only the time and the size: on Windows, an open file gives another time of change.
        if letter == MODIFIED and (read := self._planning.stamps.get(path)):
            now = disk.stamp(path)
            if now is None or (now[0], now[2]) != (read[0], read[2]):
                return _UNSETTLED
        if key in blueprint.seen:
            return blueprint.seen[key]
        if key not in self._answers:
            self._answers[key] = self._settled_answer(key)
        folder, name = os.path.split(path)
        names = blueprint.seen.get(LISTING + folder) if letter == TYPE else None
        if isinstance(names, dict) and name in names:
            return names[name] if names[name] != disk.LINK else self._answers[key]
        # A name may also be missing there because it is left out, or spelt another way.
        is_new = names is not None and self._answers[key] and name in names_to_copy(folder)
        return disk.MISSING if is_new else self._answers[key]

    def _settled_answer(self, key: str) -> object:
        found = answer(key)
        with contextlib.suppress(OSError):
            status = os.lstat(key[1:])
            changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
            began = self._planning.created_ns - _COARSEST_CLOCK * (changed % 1_000_000_000 == 0)
            if began <= changed <= time.time_ns() and found != disk.DIRECTORY:
                return _UNSETTLED
        return found


def _original(path: str, copy: ScratchCopy) -> str | None:
    """What a path of the run stands for. None for cskill's own files beside the copy."""
    # On Windows, the copy of a drive reads as `C:`, which needs the separator to mean its root.
    path = os.path.normpath(copy.places.text_out(path + os.sep))
    for above in paths.ancestors(path) if paths.is_within(path, HOME) else ():
        item = copy.blueprint.folders.get(os.path.dirname(above), {}).get(os.path.basename(above))
        if item and item.kind == "outer link":
            return item.target + path.removeprefix(above)
    return None if paths.is_within(path, os.path.dirname(copy.places.base)) else path


def _can_be_edited(path: str) -> bool:
    is_special = any(paths.is_within(path, top) for top in _NOT_EDITED) and not path.startswith("/dev/shm/")
    return not is_special and "__pycache__" not in path
