"""`package.json`, and the `exports` and `imports` maps in it."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.text import decode
from cskill.files.snapshot import Snapshot

_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_FORBIDDEN_SEGMENTS = (".", "..", "node_modules")


class Package(NamedTuple):
    folder: str
    fields: dict[str, Any]
    problem: str | None = None
    """Why Node may refuse it."""

    @property
    def path(self) -> str:
        return paths.join(self.folder, "package.json")

    def wanted(self, name: str) -> str | None:
        """The version or the source that it gives for a dependency."""
        tables = (self.fields.get(key) for key in _DEPENDENCY_KEYS)
        return next((str(table[name]) for table in tables if isinstance(table, dict) and name in table), None)

    def local_source(self, name: str) -> str | None:
        """The folder or archive on this machine from which a dependency is installed."""
        written = re.fullmatch(r"(?:file:|link:|(?=\.\.?/))([^/~%][^%]*)", self.wanted(name) or "")
        return os.path.normpath(os.path.join(self.folder, written[1])) if written else None


class MapError(Exception):
    """Node refuses what a map says. The message completes "its package.json …"."""


class _InvalidTarget(MapError):
    """In a list of fallbacks, Node passes over these."""


def parse_json(text: str) -> Any:
    """As strict as `JSON.parse`. Raises `ValueError`."""

    def refuse(word: str) -> None:
        raise json.JSONDecodeError(f"{word} is not JSON", text, max(text.find(word), 0))

    return json.loads(text, parse_constant=refuse, parse_int=float)


def read_package(snapshot: Snapshot, folder: str) -> Package | None:
    def read() -> Package | None:
        data = snapshot.read(paths.join(folder, "package.json"))
        if not isinstance(data, bytes):
            return None
        try:
            fields = parse_json(decode(data))
        except (ValueError, RecursionError) as error:
            return Package(folder, {}, str(error))
        if not isinstance(fields, dict):
            return Package(folder, {}, "it holds no object")
        wrong = next((key for key in ("name", "type") if not isinstance(fields.get(key, ""), str)), None)
        return Package(folder, {}, f"its `{wrong}` is not a string") if wrong else Package(folder, fields)

    return snapshot.memo(("package", folder), read)


def package_scope(snapshot: Snapshot, start: str) -> Package | None:
    """The nearest package, which decides what a `.js` file is."""
    for folder in paths.ancestors(start):
        if os.path.basename(folder) == "node_modules":
            return None
        if package := read_package(snapshot, folder):
            return package
    return None


def declaring_package(snapshot: Snapshot, start: str, name: str) -> Package | None:
    """The nearest package that lists a dependency."""
    for folder in paths.ancestors(start):
        package = read_package(snapshot, folder)
        if package and package.wanted(name) is not None:
            return package
    return None


def export_target(exports: Any, subpath: str, conditions: tuple[str, ...]) -> str | None:
    """Where `exports` sends a subpath such as `.` or `./utils`; None if it hides it."""
    if isinstance(exports, dict):
        are_subpaths = {key.startswith(".") for key in exports}
        if len(are_subpaths) > 1:
            raise MapError("mixes subpaths and conditions in `exports`")
        if are_subpaths != {False}:
            return _match(exports, subpath, conditions, False)
    return (
        _match({".": exports}, subpath, conditions, False) if isinstance(exports, str | list | dict) else None
    )


def import_target(imports: Any, name: str, conditions: tuple[str, ...]) -> str | None:
    """Where `imports` sends a name such as `#lib`: to `./…`, or to another package."""
    return _match(imports, name, conditions, True) if isinstance(imports, dict) else None


def _match(table: dict[str, Any], name: str, conditions: tuple[str, ...], is_imports: bool) -> str | None:
    key, filler = name, None
    if name not in table or "*" in name or name.endswith("/"):
        best = max(_pattern_matches(table, name), default=None)
        if best is None:
            return None
        _, _, key, filler = best
    return _target(table[key], filler, conditions, is_imports) or None


def _pattern_matches(table: dict[str, Any], name: str) -> Iterator[tuple[int, int, str, str]]:
    for key in table:
        head, star, tail = key.partition("*")
        if (
            star
            and "*" not in tail
            and len(name) >= len(key)
            and name.startswith(head)
            and name.endswith(tail)
        ):
            yield len(head), len(key), key, name[len(head) : len(name) - len(tail)]


def _target(target: Any, filler: str | None, conditions: tuple[str, ...], is_imports: bool) -> str | None:
    """Empty where the map says null, None where no condition applies."""
    if target is None:
        return ""
    if isinstance(target, str):
        return _string_target(target, filler, is_imports)
    if isinstance(target, dict):
        if any(key.isascii() and key.isdigit() for key in target):
            raise MapError("has a number as a condition")
        chosen = (value for key, value in target.items() if key == "default" or key in conditions)
        results = (_target(value, filler, conditions, is_imports) for value in chosen)
        return next((result for result in results if result is not None), None)
    if not isinstance(target, list):
        raise _InvalidTarget(f"maps it to {json.dumps(target)}, which is no path")
    outcome: _InvalidTarget | str | None = None if target else ""
    for choice in target:
        try:
            result = _target(choice, filler, conditions, is_imports)
        except _InvalidTarget as error:
            outcome = error
            continue
        if result:
            return result
        outcome = outcome if result is None else result
    if isinstance(outcome, _InvalidTarget):
        raise outcome
    return outcome


def _string_target(target: str, filler: str | None, is_imports: bool) -> str:
    is_path = target.startswith("./")
    is_package = is_imports and not re.match(r"\.\.?/|/|[a-zA-Z][a-zA-Z0-9+.-]*:|$", target)
    if not (is_package or (is_path and not _has_forbidden_segment(target[2:]))):
        raise _InvalidTarget(f"maps it to `{target}`, but a target must start with `./` and stay inside")
    if is_path and filler is not None and _has_forbidden_segment(filler):
        raise MapError("cannot map a path with `.`, `..` or `node_modules` in it")
    return target if filler is None else target.replace("*", filler)


def _has_forbidden_segment(path: str) -> bool:
    return any(part.lower().replace("%2e", ".") in _FORBIDDEN_SEGMENTS for part in re.split(r"[/\\]", path))
