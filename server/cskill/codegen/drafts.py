"""Modules that were finished before a generation failed, so that the next need not pay for them again."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256

from cskill.codegen.outcome import GenerationError
from cskill.codegen.store import Store
from cskill.llm.model import Message


class KeptDrafts:
    """A draft answers one prompt, which holds all that the module depends on."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._drafts: dict[str, tuple[str, str]] = {}
        # Damaged drafts cost only a model call.
        with suppress(GenerationError, KeyError, TypeError, ValueError, AttributeError):
            stored = (store.load("drafts") or {})["drafts"]
            self._drafts = {target: (str(key), str(code)) for target, (key, code) in stored.items()}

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
                self._store.save("drafts", {"drafts": self._drafts})
            else:
                self._store.discard("drafts")


def _key(prompt: Sequence[Message]) -> str:
    return sha256(ascii(list(map(tuple, prompt))).encode()).hexdigest()
