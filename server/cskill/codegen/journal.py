"""A skill's own journal, which keeps to its folder and becomes the data for an undo."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cskill.base import paths
from cskill.codegen.outcome import GenerationError
from cskill.codegen.store import Document, Store
from cskill.files.writing.atomic_file import Content
from cskill.files.writing.journal import (
    ChangedMeanwhile,
    Journal,
    journal_from_json,
    journal_to_json,
    write_together,
)


class StoredWrite(NamedTuple):
    journal: Journal
    generation: int | None
    """When the generation began. None for another write, which does not become the undo data."""


def write_in_skill(
    store: Store,
    files: Mapping[str, Content | None],
    *,
    expected: Mapping[str, bytes | None],
    generation: int | None = None,
) -> None:
    """Replaces or, for None, deletes files at real paths, provided that the `expected` ones are unchanged."""
    require_inside(store, files)
    try:
        write_together(_StoreKeeper(store, generation), files, expected=expected)
    except ChangedMeanwhile as changed:
        name = paths.relative(changed.path, store.skill_folder)
        raise GenerationError(f"{name} changed while cskill was working, so it was not replaced.") from None


def load_write(store: Store, name: Document) -> StoredWrite | None:
    document = store.load(name)
    if document is None:
        return None
    try:
        return StoredWrite(journal_from_json(document, store.skill_folder), document["generation"])
    except (KeyError, TypeError, ValueError):
        raise store.damaged(name) from None


def require_inside(store: Store, files: Iterable[str]) -> None:
    for path in files:
        if not paths.is_within(os.path.realpath(path), store.skill_folder):
            name = paths.relative(path, store.skill_folder)
            raise GenerationError(f"{name} leads out of the skill's folder, so cskill does not write it.")


class _StoreKeeper(NamedTuple):
    store: Store
    generation: int | None

    def keep(self, journal: Journal) -> None:
        document = journal_to_json(journal, self.store.skill_folder)
        self.store.save("journal", {"generation": self.generation, **document})

    def complete(self) -> None:
        if self.generation is None:
            self.discard()
        else:
            self.store.rename("journal", "undo")

    def discard(self) -> None:
        self.store.discard("journal")
