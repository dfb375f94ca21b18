"""URIs. A file is known by its path, and named to the client as the client spells it."""

import os
import re
from urllib.parse import quote, unquote_to_bytes

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern

_FILE_URI = lazy_pattern(r"(?is)file:(?://([^/]*))?(/.*)")


def path_of(uri: str, *, windows: bool = os.name == "nt") -> str | None:
    """None for what is not a local file, such as `untitled:` or `git:`."""
    match = _FILE_URI.fullmatch(uri)
    if not match or "%00" in uri or "\0" in uri:
        return None
    host = match[1] if match[1] and match[1].lower() != "localhost" else ""
    path = os.fsdecode(unquote_to_bytes(match[2].encode("utf-8", "surrogatepass")))
    if not windows:
        return None if host else os.path.normpath("/" + path.lstrip("/"))
    from ntpath import normpath

    if not host and re.match(r"/[A-Za-z]:", path):
        return normpath(path[1].upper() + (path[2:] if len(path) > 3 else ":/"))
    return normpath(f"//{host}{path}") if host else None


def uri_of(path: str, *, windows: bool = os.name == "nt") -> str:
    if not windows:
        return "file://" + _quote(path)
    path = path.replace("\\", "/")
    return "file:" + _quote(path) if path.startswith("//") else f"file:///{path[:2]}{_quote(path[2:])}"


def _quote(path: str) -> str:
    return quote(os.fsencode(path))


class Spellings:
    """Remembers how the client named its folders and files, symlinks and escapes included."""

    def __init__(self) -> None:
        self._roots: dict[str, str] = {}
        self._others: dict[str, str] = {}

    def set_roots(self, uris: list[str]) -> None:
        named = [(path, uri.rstrip("/")) for uri in reversed(uris) if (path := path_of(uri))]
        self._roots = {**{os.path.realpath(path): uri for path, uri in named}, **dict(named)}

    def learn(self, uri: str, path: str) -> None:
        if path_of(self.uri(path)) == path:
            self._others[path] = uri
        # With no root to go by, a linked folder above an open file tells how to name the file's neighbours.
        if not any(folder in self._roots for folder in paths.ancestors(path)):
            for folder in reversed(list(paths.ancestors(os.path.dirname(path)))):
                if os.path.islink(folder):
                    self._others.setdefault(os.path.realpath(folder), uri_of(folder))
                    break

    def uri(self, path: str) -> str:
        for known in ({path: self._others[path]} if path in self._others else {}, self._roots, self._others):
            for folder in paths.ancestors(path):
                if folder in known:
                    rest = "" if folder == path else "/" + _quote(paths.relative(path, folder))
                    return known[folder] + rest
        return uri_of(path)
