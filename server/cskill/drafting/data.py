"""The ids, names and paths in the fixtures, each with the words that tell what it is."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.strict_json import parse_json
from cskill.base.text import decode
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.scratch.own_folders import path_meant
from cskill.secrets.finder import Secrets
from cskill.settings.dotenv import is_dotenv
from cskill.skills.trees import files_below

_MOST_FILES, _MOST_OF_A_FILE, _LARGEST_FILE, _LONGEST_VALUE = 200, 200, 1 << 20, 60
_PAIR = lazy_pattern(r"(?m)^[\s*-]*([A-Za-z][\w -]{0,30}?)\**\s*[:=]\**[ \t]*[\"']?([^\"'\r\n]+)")
GENERAL = frozenset(("id", "name", "key", "path", "file", "filename", "dir", "directory", "folder"))
"""The words for what refers to stored data."""
_PATH_WORDS = frozenset(("path", "file", "source", "src", "destination"))
_FOLDER_WORDS = frozenset(("dir", "directory", "folder", "root", "cwd", "path"))


class Datum(NamedTuple):
    value: str
    kind: frozenset[str]
    """What it is, such as an id."""
    place: frozenset[str] = frozenset()
    """What it belongs to, such as an order."""


def words_of(name: str) -> list[str]:
    """In the singular."""
    words = re.findall(r"[A-Z]+(?![a-z])s?|[A-Z]?[a-z]+", name)
    return [re.sub(r"ies$", "y", it.lower()) if it.endswith("ies") else _singular(it.lower()) for it in words]


def _singular(word: str) -> str:
    return word if word.endswith(("ss", "us")) else word.removesuffix("s") or word


def fitting(data: list[Datum], name: str, subject: str, *, surely: bool = False) -> list[str]:
    """The best first. `subject` is what a bare `id` is the id of."""
    words, around = words_of(name), set(words_of(subject))
    own = set(words) - GENERAL

    def fit(datum: Datum) -> tuple[bool, bool, int, int, int]:
        said = datum.kind | datum.place
        is_of_another = bool(own) and not datum.kind <= {*words, *GENERAL, *_PATH_WORDS, *_FOLDER_WORDS}
        return (
            words[-1] in datum.kind,
            not is_of_another,
            len(own & said),
            len(datum.kind.intersection(words)),
            len(around & said),
        )

    def is_related(datum: Datum) -> bool:
        if own and (own <= datum.kind or (own & datum.place and "id" in datum.kind)):
            return True
        return words[-1] in datum.kind and (not surely or own <= datum.place)

    related = filter(is_related, data if words else ())
    return list(dict.fromkeys(it.value for it in sorted(related, key=fit, reverse=True)))


def read_data(snapshot: Snapshot, request: RunRequest, start: str, secrets: Secrets) -> list[Datum]:
    cwd = request.cwd or start
    data = []
    for path, text in islice(_files(snapshot, request, start), _MOST_FILES):
        if not is_dotenv(os.path.basename(path)):
            found = [*islice(_in_text(path, text), _MOST_OF_A_FILE), *_in_path(path, cwd)]
            hidden = set(secrets.found_in(text))
            data += [it for it in found if not any(secret in it.value for secret in hidden)]
    return data


def _files(snapshot: Snapshot, request: RunRequest, start: str) -> Iterator[tuple[str, str]]:
    """By the path at which the skill finds each."""
    yield from ((path_meant(written, start), text) for written, text in request.files.items())
    for written, source in request.fixtures.items():
        for file in files_below(snapshot, source) if snapshot.is_dir(source) else [source]:
            content = snapshot.read(file) if os.path.getsize(file) <= _LARGEST_FILE else None
            path = os.path.normpath(os.path.join(path_meant(written, start), os.path.relpath(file, source)))
            yield path, decode(content) if isinstance(content, bytes) and b"\0" not in content else ""


def _in_path(path: str, cwd: str) -> Iterator[Datum]:
    folder, name = os.path.split(path)
    stem, place = os.path.splitext(name)[0], frozenset(words_of(os.path.basename(folder)))
    if paths.is_within(path, cwd):
        yield Datum(paths.relative(path, cwd), _PATH_WORDS, frozenset(words_of(paths.relative(path, cwd))))
        yield Datum(paths.relative(folder, cwd), _FOLDER_WORDS, place)
    yield Datum(stem, frozenset(("id", "name", "key")), place)
    yield Datum(name, frozenset(("name", "file", "filename")), place)


def _in_text(path: str, text: str) -> Iterator[Datum]:
    folder, name = os.path.split(path)
    place = frozenset(words_of(f"{os.path.basename(folder)} {os.path.splitext(name)[0]}"))
    if word := re.search(r"(?<![\w\"'])[A-Za-z]{3,20}\b", text):
        yield Datum(word[0], frozenset(("query",)), place)
    for owner, key, value in _pairs(name, text):
        if 0 < len(value := value.strip()) <= _LONGEST_VALUE:
            yield Datum(value, frozenset(words_of(key)), frozenset(words_of(owner)) or place)


def _pairs(name: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Each value after what holds it, if that has a name, and after its key."""
    if name.endswith(".csv"):
        with suppress(csv.Error):
            rows = csv.DictReader(text.splitlines())
            yield from (("", key, it) for row in rows for key, it in row.items() if key and it)
    elif name.endswith((".json", ".jsonl")):
        for document in text.splitlines() if name.endswith("l") else [text]:
            with suppress(ValueError, RecursionError):
                yield from _in_json(parse_json(document), "", "")
    else:
        yield from (("", pair[1], pair[2]) for pair in _PAIR.finditer(text))


def _in_json(value: object, owner: str, key: str) -> Iterator[tuple[str, str, str]]:
    if isinstance(value, list):
        yield from (pair for item in value for pair in _in_json(item, owner, key))
    elif isinstance(value, dict):
        is_index = all(isinstance(it, dict) for it in value.values())
        for name, item in value.items():
            yield from [(key, "id name key", name)] if is_index else ()
            yield from _in_json(item, key, key if is_index and key else name)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield owner, key, str(value)
