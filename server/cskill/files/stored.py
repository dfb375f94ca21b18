"""JSON that cskill stores for later. Each document has a version, and a newer one is refused."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from cskill.base.errors import UsageError

T = TypeVar("T")


class UnusableDocument(UsageError):
    def __init__(self, name: str, *, is_newer: bool) -> None:
        self.is_newer = is_newer
        super().__init__(
            f"{name} was written by a newer cskill. Upgrade cskill."
            if is_newer
            else f"{name} is damaged. Delete it and try again."
        )


def parse_stored(text: str | bytes, name: str, version: int, build: Callable[[Any], T]) -> T:
    """`build` need not check the document's shape: what it stumbles over counts as damage."""
    try:
        document = json.loads(text)
        if document["version"] > version:
            raise UnusableDocument(name, is_newer=True)
        return build(document)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise UnusableDocument(name, is_newer=False) from None


def load_stored(path: str, version: int, build: Callable[[Any], T]) -> T | None:
    try:
        with open(path, "rb") as file:
            return parse_stored(file.read(), path, version, build)
    except (FileNotFoundError, NotADirectoryError):
        return None


def store(path: str, version: int, content: Mapping[str, object]) -> None:
    """In a folder that only the user can read."""
    from cskill.files.atomic_file import sync_folder, write_atomically

    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_atomically(path, json.dumps({"version": version, **content}).encode())
    sync_folder(os.path.dirname(path))
