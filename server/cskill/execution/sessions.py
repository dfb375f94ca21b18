"""Session memory outside the processes that use it: between languages, and between runs."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator

from cskill.base.errors import UsageError
from cskill.files.stored import load_stored, store
from cskill.settings.user import UserSettings

_VERSION = 1

Change = tuple[str, str | None]
"""The JSON of `[session, key]`, and the JSON of its value; None where the key was deleted."""


class Memory:
    """The entries of every session of one agent. Only the children look inside keys and values."""

    def __init__(self) -> None:
        self.entries: dict[str, str] = {}

    def apply(self, changes: Iterable[Change]) -> None:
        for key, value in changes:
            if value is None:
                self.entries.pop(key, None)
            else:
                self.entries[key] = value

    def changes_since(self, earlier: "Memory") -> list[Change]:
        deleted: list[Change] = [(key, None) for key in earlier.entries if key not in self.entries]
        return deleted + [item for item in self.entries.items() if earlier.entries.get(item[0]) != item[1]]


@contextlib.contextmanager
def stored_session(user: UserSettings, start_dir: str, name: str) -> Iterator[Memory]:
    """The memory of a named session. Changes are merged in afterwards, as runs may overlap."""
    from filelock import FileLock

    # Two agents may use the same name, so each start folder has its own sessions.
    identity = json.dumps([os.path.realpath(start_dir), name]).encode()
    path = os.path.join(user.state_folder, "sessions", hashlib.sha256(identity).hexdigest()[:32] + ".json")
    before, memory = _read(path, name), Memory()
    memory.apply(before.entries.items())
    try:
        yield memory
    finally:
        if changes := memory.changes_since(before):
            try:
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                with FileLock(path + ".lock"):
                    latest = _read(path, name)
                    latest.apply(changes)
                    store(path, _VERSION, {"name": name, "entries": latest.entries})
            except OSError as error:
                raise UsageError(f"Cannot store the session `{name}` in {path}: {error.strerror}.") from None


def _read(path: str, name: str) -> Memory:
    memory = Memory()
    try:
        load_stored(path, _VERSION, lambda stored: memory.apply(stored["entries"].items()))
    except OSError as error:
        raise UsageError(f"Cannot read the session `{name}` from {path}: {error.strerror}.") from None
    return memory
