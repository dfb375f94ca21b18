"""A change that was shown and not written. It is applied by working it out again, and comparing the ids.

What a model wrote cannot be worked out again, so that is stored.
"""

import os
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from cskill.changes import SKILLS
from cskill.changes.journal import digest
from cskill.changes.model import ChangeRefused, ChangeSet, Command
from cskill.files.atomic_file import remove_if_present
from cskill.files.stored import load_stored, store

_VERSION = 1
_FILES: dict[Command, str] = {"generate": "preview.json", "spec": "spec-preview.json"}


class Preview(NamedTuple):
    inputs: str
    """A fingerprint of what it was worked out from."""
    texts: dict[str, str]
    """What it would write, by file."""
    evidence: Mapping[str, Any] = {}

    @property
    def id(self) -> str:
        return sha256(ascii((self.inputs, sorted(self.texts.items()))).encode()).hexdigest()[:16]


def preview_of(changes: ChangeSet) -> Preview:
    inputs = digest(ascii([(file.source, file.before) for file in changes.files]).encode())
    return Preview(inputs, {file.path: digest(file.after or b"") for file in changes.files})


def require_shown(preview: Preview | None, shown: str | None) -> None:
    """`shown` is the id of what the user has agreed to, if only that may be written."""
    if shown and (preview is None or preview.id != shown):
        raise ChangeRefused("A file has changed since this preview was made. Make another.")


def skill_state_folder(state_folder: str, skill_folder: str) -> str:
    key = sha256(os.fsencode(os.path.normcase(os.path.realpath(skill_folder)))).hexdigest()[:24]
    return os.path.join(state_folder, SKILLS, key)


class Previews:
    """One skill's latest of each command."""

    def __init__(self, state_folder: str, skill_folder: str) -> None:
        folder = skill_state_folder(state_folder, skill_folder)
        self._paths = {command: os.path.join(folder, name) for command, name in _FILES.items()}

    def save(self, command: Command, preview: Preview) -> None:
        content = {**preview.evidence, "inputs": preview.inputs, "code": preview.texts}
        store(self._paths[command], _VERSION, content)

    def load(self, command: Command, inputs: str) -> Preview | None:
        """Only if it was made from these inputs."""
        found = load_stored(
            self._paths[command], _VERSION, lambda it: Preview(it["inputs"], dict(it["code"]), it)
        )
        return found if found and found.inputs == inputs else None

    def discard(self, command: Command) -> None:
        remove_if_present(self._paths[command])
