"""The record of what was generated from what. It lies beside the descriptor and is meant to be committed."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from cskill.base.text import plain_text
from cskill.contract import RECORD
from cskill.files.disk import Unreadable
from cskill.files.snapshot import Snapshot
from cskill.files.stored import UnusableDocument, parse_stored
from cskill.skills.model import Skill

VERSION = 1


class Origin(NamedTuple):
    """The fingerprints of a spec and of the code that was generated from it."""

    spec: str
    code: str
    accepted: bool = False
    """The code is somebody's work, which they declared right for this spec."""


class Record(NamedTuple):
    modules: Mapping[str, Origin] = {}
    """By target, such as `src/index.mjs`."""
    problem: str | None = None
    """Why it cannot be used, and what to do about that."""


def read_record(snapshot: Snapshot, skill: Skill) -> Record:
    path = skill.path(RECORD)
    if snapshot.kind(path) is None:
        return Record()
    return snapshot.memo(("record", path), lambda: _parse(snapshot.read(path)))


def _parse(data: bytes | Unreadable) -> Record:
    if isinstance(data, Unreadable):
        return Record(problem=f"Cannot read {RECORD}: {data.reason}.")
    text = plain_text(data)
    try:
        return parse_stored(text, RECORD, VERSION, _record_from)
    except UnusableDocument as unusable:
        if unusable.is_newer:
            return Record(problem=f"{RECORD} is in a newer format than this cskill reads. Upgrade cskill.")
        fault = "has a merge conflict" if "\n=======" in text else "is damaged"
        return Record(problem=f"{RECORD} {fault}. Restore it or delete it; the code is kept either way.")


def _record_from(document: Any) -> Record:
    entries = document["modules"].items()
    return Record(
        {target: Origin(it["spec"], it["code"], bool(it.get("accepted"))) for target, it in entries}
    )


def format_record(modules: Mapping[str, Origin]) -> bytes:
    entries = {
        target: {field: value for field, value in origin._asdict().items() if value}
        for target, origin in sorted(modules.items())
    }
    return (json.dumps({"version": VERSION, "modules": entries}, indent=2) + "\n").encode()
