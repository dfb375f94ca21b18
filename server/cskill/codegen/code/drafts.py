"""Modules that were finished before a generation failed, so that the next need not pay for them again."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from cskill.files.atomic_file import remove_if_present
from cskill.files.stored import UnusableDocument, load_stored, store
from cskill.llm.model import Message

_VERSION = 1


class KeptDrafts:
    """A draft answers one prompt, which holds all that the module depends on."""

    def __init__(self, skill_state: str) -> None:
        self._path = os.path.join(skill_state, "drafts.json")
        self._drafts: dict[str, tuple[str, str]] = {}
        with suppress(UnusableDocument):  # Damaged drafts cost only a model call.
            load_stored(self._path, _VERSION, self._take)

    def _take(self, stored: Any) -> None:
        self._drafts = {target: (str(key), str(code)) for target, (key, code) in stored["drafts"].items()}

    def find(self, target: str, prompt: Sequence[Message]) -> str | None:
        key, code = self._drafts.get(target, ("", ""))
        return code if key == _key(prompt) else None

    def keep(self, target: str, prompt: Sequence[Message], code: str) -> None:
        self._drafts[target] = (_key(prompt), code)

    def drop(self, targets: Collection[str]) -> None:
        self._drafts = {target: draft for target, draft in self._drafts.items() if target not in targets}

    def save(self) -> None:
        with suppress(OSError):
            if self._drafts:
                store(self._path, _VERSION, {"drafts": self._drafts})
            else:
                remove_if_present(self._path)


def _key(prompt: Sequence[Message]) -> str:
    return sha256(ascii(list(map(tuple, prompt))).encode()).hexdigest()
