"""Results kept between commands. One is used only if all that it observed is still exactly the same."""

import marshal
import os
import sys
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import cskill
from cskill.check.checker import Checker, SkillResult
from cskill.diagnostics import Diagnostic, Edit, Fix, Move, Related
from cskill.skill.loading import Mention
from cskill.skill.model import Skill
from cskill.text import Span
from cskill.workspace import disk
from cskill.workspace.snapshot import CONTENT, Snapshot

FORMAT = 1
_CLOCK_SLACK_NS = 2_500_000_000
"""A file written this recently could change again and keep its times, on a disk with a coarse clock."""
_UNUSED_SECONDS = 30 * 24 * 3600
_CHECKING_PACKAGES = ("", "check", "javascript", "python", "rules", "settings", "skill", "workspace")

Facts = dict[str, Any]
"""Observations, each with a plain value that tells whether it still holds."""
Entry = tuple[tuple[str, ...], Any]
"""A skill's observations, and its result as plain values."""


def fact_of(snapshot: Snapshot, observation: str) -> Any:
    fact = snapshot.observe(observation)
    if isinstance(fact, disk.Unreadable):
        return None, tuple(fact)
    if observation[0] != CONTENT:
        return fact
    from hashlib import sha256

    stamp = snapshot.stamps.get(observation[1:])
    # Windows has no change time, so there a rewrite can keep every field of the stamp.
    is_settled = (
        stamp is not None and max(stamp[:2]) < snapshot.created_ns - _CLOCK_SLACK_NS and os.name != "nt"
    )
    return stamp if is_settled else None, sha256(fact).digest()


def entry_of(result: SkillResult, observations: Iterable[str]) -> Entry:
    return tuple(map(sys.intern, observations)), _plain(result)


def result_of(entry: Entry) -> SkillResult:
    diagnostics, mentions, runtime = entry[1]
    return SkillResult(
        [_diagnostic(*found) for found in diagnostics],
        [Mention(name, path, Span(*span), origin) for name, path, span, origin in mentions],
        runtime,
    )


class Cache:
    """Any trouble with the file (missing, damaged, foreign, read-only) only costs time."""

    def __init__(self, folder: str, checker: Checker, subject: object) -> None:
        """`subject` tells apart the commands that should not share a file."""
        self._snapshot = checker.snapshot
        user = os.getuid() if hasattr(os, "getuid") else 0
        self._path = os.path.join(folder, f"check-{zlib.crc32(ascii((user, subject)).encode()):08x}")
        self._identity = ascii((FORMAT, subject, user, _code_identity(), checker.judge.identity()))
        self._facts: Facts = {}
        self._is_changed = False
        self.entries: dict[Skill, Entry] = {}

    def load(self, skills: list[Skill]) -> None:
        """Keep the stored entries of these skills that still hold."""
        facts, entries = self._read()
        stale = {observation for observation in facts if not self._holds(facts, observation)}
        for skill in skills:
            entry = entries.get(tuple(skill))
            if entry is not None and (not stale or stale.isdisjoint(entry[0])):
                self.entries[skill] = entry
        self._facts = {key: fact for key, fact in facts.items() if key not in stale} if stale else facts

    def add(self, entries: dict[Skill, Entry], facts: Facts) -> None:
        # A file that changed during the check was seen in two states, and only one can be stored.
        torn = {key for key, fact in facts.items() if not _same(key, self._facts.setdefault(key, fact), fact)}
        self.entries.update({skill: entry for skill, entry in entries.items() if torn.isdisjoint(entry[0])})
        self._is_changed = True

    def save(self) -> None:
        if not self._is_changed:
            return
        entries = {
            tuple(skill): (tuple(map(sys.intern, seen)), result)
            for skill, (seen, result) in self.entries.items()
        }
        used = set().union(*(entry[0] for entry in entries.values()))
        payload = marshal.dumps((self._identity, {key: self._facts[key] for key in used}, entries))
        staged = f"{self._path}.{os.getpid()}"
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            if not os.path.exists(self._path):
                self._prune()
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            with open(os.open(staged, flags, 0o600), "wb") as file:
                file.write(zlib.crc32(payload).to_bytes(4) + payload)
            os.replace(staged, self._path)
        with suppress(OSError):
            os.unlink(staged)

    def _read(self) -> tuple[Facts, dict[tuple[str, ...], Entry]]:
        with suppress(OSError, ValueError, TypeError, EOFError):
            if not os.path.isfile(self._path) or (
                hasattr(os, "getuid") and os.stat(self._path).st_uid != os.getuid()
            ):
                return {}, {}
            with open(self._path, "rb") as file:
                checksum, payload = file.read(4), file.read()
            if zlib.crc32(payload).to_bytes(4) == checksum:
                identity, facts, entries = marshal.loads(payload)
                if identity == self._identity:
                    return facts, entries
        return {}, {}

    def _holds(self, facts: Facts, observation: str) -> bool:
        stored = facts[observation]
        if observation[0] == CONTENT and stored[0] is not None and stored[0] == disk.stamp(observation[1:]):
            return True
        current = fact_of(self._snapshot, observation)
        if current == stored:
            return True
        facts[observation], self._is_changed = current, True  # Perhaps only its stamp is new.
        return _same(observation, current, stored)

    def _prune(self) -> None:
        for file in os.scandir(os.path.dirname(self._path)):
            with suppress(OSError):
                if file.name.startswith("check-") and file.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    os.unlink(file.path)


def _same(observation: str, one: Any, other: Any) -> bool:
    return bool(one[1] == other[1] if observation[0] == CONTENT else one == other)


def _code_identity() -> object:
    """Changes with cskill's version, with its code in a checkout, and with the Python around it."""
    root = os.path.dirname(cskill.__file__)
    files = (file for package in _CHECKING_PACKAGES for file in os.scandir(os.path.join(root, package)))
    stamps = sorted((file.path, file.stat().st_mtime_ns) for file in files if file.is_file())
    surroundings = (sys.version, sys.path, bool(os.environ.get("NODE_PATH")))
    return cskill.__version__, surroundings, zlib.crc32(ascii(stamps).encode())


def _plain(value: Any) -> Any:
    return tuple(map(_plain, value)) if isinstance(value, tuple | list) else value


def _diagnostic(*fields: Any) -> Diagnostic:
    found = Diagnostic(*fields)
    return found._replace(
        span=Span(*found.span),
        related=tuple(Related(path, Span(*span), message) for path, span, message in found.related),
        fixes=tuple(
            Fix(
                title,
                is_safe,
                tuple(Edit(path, Span(*span), text) for path, span, text in edits),
                tuple(Move(*move) for move in moves),
            )
            for title, is_safe, edits, moves in found.fixes
        ),
    )
