"""Node's module resolution, for `import` and for `require`, over a snapshot."""

import os
import re
from typing import Literal, NamedTuple

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract import LIBRARY, LIBRARY_NAMES
from cskill.files.snapshot import Snapshot
from cskill.languages.javascript.imports.packages import (
    MapError,
    Package,
    declaring_package,
    export_target,
    import_target,
    package_scope,
    read_package,
)

# Node adds new built-ins under `node:` only, so the names that work without it are fixed.
BARE_BUILT_INS = frozenset(
    """_http_agent _http_client _http_common _http_incoming _http_outgoing _http_server _stream_duplex
    _stream_passthrough _stream_readable _stream_transform _stream_wrap _stream_writable _tls_common
    _tls_wrap assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector
    inspector/promises module net os path path/posix path/win32 perf_hooks process punycode querystring
    readline readline/promises repl stream stream/consumers stream/promises stream/web string_decoder sys
    timers timers/promises tls trace_events tty url util util/types v8 vm wasi worker_threads zlib""".split()  # noqa: SIM905
)
_CONDITIONS = ("node", "module-sync", "node-addons")
_REQUIRE_SUFFIXES = (".js", ".json", ".node")
_INDEXES = tuple(f"{os.sep}index{suffix}" for suffix in _REQUIRE_SUFFIXES)
REQUIRE_ENDINGS = ("", *_REQUIRE_SUFFIXES, *_INDEXES)
"""All that `require` may append to a path, in the order tried."""
_SCHEME = lazy_pattern(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
_URL_SYNTAX = lazy_pattern(r"[%?#\\\x00-\x20]|//")
_C0_AND_SPACE = "".join(map(chr, range(0x21)))


class Resolution(NamedTuple):
    kind: Literal["file", "builtin", "unknown", "uninstalled", "no-file", "refused", "bad-package"]
    target: str = ""
    """A real path, a `node:` name, the path that is not there, or a malformed package.json."""
    reason: str = ""
    spelled: str = ""
    """For a file: its path before symlinks are resolved."""


def is_relative(specifier: str) -> bool:
    return specifier in (".", "..") or specifier.startswith(("./", "../", "/"))


def resolve(snapshot: Snapshot, folder: str, specifier: str, *, require: bool = False) -> Resolution:
    """Resolve a specifier that is written in a module in the real folder `folder`."""
    try:
        return _Resolver(snapshot, require).resolve(folder, specifier)
    except RecursionError:  # A map that is nested beyond reason.
        return Resolution("unknown")


def resolve_in_package(snapshot: Snapshot, root: str, specifier: str, *, require: bool) -> Resolution:
    """The same for a specifier whose package lies in `root`, wherever that is."""
    name = package_name(specifier)
    try:
        found = _Resolver(snapshot, require).in_package(root, name, "." + specifier.removeprefix(name))
    except RecursionError:
        found = None
    return found or Resolution("unknown")


def package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


class _Resolver:
    def __init__(self, snapshot: Snapshot, require: bool) -> None:
        self._snapshot = snapshot
        self._require = require
        self._conditions = (*_CONDITIONS, "require" if require else "import")

    def resolve(self, folder: str, specifier: str) -> Resolution:
        if specifier.startswith("node:"):
            return Resolution("builtin", specifier)
        if self._require and (is_relative(specifier) or os.path.isabs(specifier)):
            return self._uninstalled_or(folder, self._required_path(folder, specifier))
        if is_relative(specifier):
            return self._uninstalled_or(folder, self._url(folder, specifier))
        if specifier.startswith("#"):
            return self._private_import(folder, specifier)
        if not self._require and (scheme := _SCHEME.match(specifier)):
            return self._absolute_url(folder, scheme[1].lower(), specifier[scheme.end() :])
        return self._package(folder, specifier)

    def _absolute_url(self, folder: str, scheme: str, rest: str) -> Resolution:
        if scheme == "file" and rest.startswith("///"):
            return self._url(folder, rest[3:] if re.match(r"///\w:", rest) and os.name == "nt" else rest[2:])
        if scheme in ("file", "data", "node"):
            return Resolution("unknown")
        return _refused(f"Node imports only `file:`, `data:` and `node:` URLs, not `{scheme}:`")

    def _url(self, folder: str, reference: str) -> Resolution:
        """A specifier is a URL: it can have a query, a fragment and escapes."""
        if _URL_SYNTAX.search(reference):
            from urllib.parse import unquote

            reference = re.sub(r"[\t\r\n]", "", reference.strip(_C0_AND_SPACE)).replace("\\", "/")
            reference = re.split("[?#]", reference)[0]
            if re.search("(?i)%2f|%5c|%(?![0-9a-f]{2})", reference):
                return _refused("a specifier is a URL, where `%` must be `%25` and `/` cannot be escaped")
            if "//" in reference and (".." in reference or reference.startswith("//")):
                return Resolution("unknown")  # URLs count empty segments; paths do not.
            reference = unquote(reference)
        path = os.path.normpath(reference if reference.startswith("/") else paths.join(folder, reference))
        if self._snapshot.is_dir(path):
            return Resolution("no-file", path, "it is a folder, and an ES module must name a file")
        if reference.endswith("/"):
            return Resolution("no-file", path, "it ends in `/`, and an ES module must name a file")
        return self._file(path) or Resolution("no-file", path)

    def _file(self, path: str) -> Resolution | None:
        if self._snapshot.kind(path) in (None, "dir"):
            return None
        return Resolution("file", self._snapshot.real(path), spelled=path)

    def _first_file(self, base: str, suffixes: tuple[str, ...]) -> Resolution | None:
        return next(filter(None, (self._file(base + suffix) for suffix in suffixes)), None)

    def _required_path(self, folder: str, specifier: str) -> Resolution:
        path = os.path.normpath(os.path.join(folder, specifier))
        is_folder = specifier.endswith(("/", "/.", "/..")) or specifier in (".", "..")
        found = None if is_folder else self._first_file(path, ("", *_REQUIRE_SUFFIXES))
        return found or self._main(path) or Resolution("no-file", path)

    def _main(self, folder: str) -> Resolution | None:
        """The file that stands for a folder with no `exports`."""
        package = read_package(self._snapshot, folder)
        if package and package.problem:
            return _bad_package(package)
        main = package.fields.get("main") if package else None
        if isinstance(main, str) and main:
            if not self._require and _URL_SYNTAX.search(main):
                return Resolution("unknown")
            base = os.path.normpath(os.path.join(folder, main if self._require else f"./{main}"))
            if found := self._first_file(base, REQUIRE_ENDINGS):
                return found
        return self._first_file(folder, _INDEXES)

    def _private_import(self, folder: str, specifier: str) -> Resolution:
        package = package_scope(self._snapshot, folder)
        if package and package.problem:
            return _bad_package(package)
        if specifier.startswith("#/"):
            return Resolution("unknown")  # Only newer Nodes accept this.
        try:
            imports = package.fields.get("imports") if package else None
            target = import_target(imports, specifier, self._conditions)
        except MapError as error:
            return _refused(f"the nearest package.json {error}")
        if package is None or target is None:
            return _refused("the nearest package.json has no such name under `imports`")
        if target.startswith("./"):
            return self._url(package.folder, target)
        return self._package(package.folder, target)

    def _package(self, start: str, specifier: str) -> Resolution:
        if specifier in BARE_BUILT_INS:
            return Resolution("builtin", f"node:{specifier}")
        segments = specifier.split("/")
        size = 2 if specifier.startswith("@") else 1
        name, subpath = "/".join(segments[:size]), "/".join((".", *segments[size:]))
        if len(segments) < size or not all(segments[:size]) or re.search(r"^\.|%|\\|/\.\.?$", name):
            if self._require or not specifier:
                return Resolution("unknown") if specifier else _refused("the specifier is empty")
            return _refused("it is neither a package's name nor a path that starts with `./` or `../`")
        scope = package_scope(self._snapshot, start)
        if scope and scope.problem:
            return _bad_package(scope)
        if scope and scope.fields.get("name") == name and scope.fields.get("exports") is not None:
            return self._exported(scope, name, subpath)
        for folder in paths.ancestors(start):
            packages = paths.join(folder, "node_modules")
            if self._snapshot.is_dir(packages) and (
                found := self.in_package(paths.join(packages, name), name, subpath)
            ):
                return found
        if self._require and os.environ.get("NODE_PATH"):
            return Resolution("unknown")
        if any(self._snapshot.names(paths.join(it, f"node_modules/{name}")) for it in paths.ancestors(start)):
            return _refused(f"the package `{name}` is installed, but has no such file")
        return self._uninstalled(start, name, subpath) or _refused(
            f"no package `{name}` is installed, and no package.json asks for it"
        )

    def in_package(self, root: str, name: str, subpath: str) -> Resolution | None:
        package = read_package(self._snapshot, root)
        if package and package.problem:
            return _bad_package(package)
        if package and package.fields.get("exports") is not None:
            return self._exported(package, name, subpath)
        if self._require:
            found = self._required_path(root, root + subpath[1:])
            return None if found.kind == "no-file" else found
        if not self._snapshot.is_dir(root):
            return None
        if name in LIBRARY_NAMES and not self._snapshot.names(root):
            return None  # An empty mount point or submodule.
        if subpath != ".":
            return self._url(root, subpath)
        return self._main(root) or _refused(f"the package `{name}` has no `exports`, `main` or index.js")

    def _exported(self, package: Package, name: str, subpath: str) -> Resolution:
        if not isinstance(package.fields["exports"], str | list | dict):
            return Resolution("unknown")  # Node versions differ on a value such as `false`.
        try:
            target = export_target(package.fields["exports"], subpath, self._conditions)
        except MapError as error:
            return _refused(f"the package.json of `{name}` {error}")
        if target is None:
            return _refused(f"the `exports` of the package `{name}` do not offer `{subpath}`")
        return self._url(package.folder, target)

    def _uninstalled(self, start: str, name: str, subpath: str | None = None) -> Resolution | None:
        if name in LIBRARY_NAMES:
            return Resolution("uninstalled", name, "its host must install or link it")
        package = declaring_package(self._snapshot, start, name)
        if package is None:
            return None
        # A package that is linked from a folder shows already what installing would give.
        if source := package.local_source(name):
            if self._snapshot.kind(source) is None:
                shown = paths.relative(source, package.folder)
                return _refused(f"a package.json takes `{name}` from `{shown}`, which does not exist")
            found = self.in_package(source, name, subpath) if subpath else None
            linked = read_package(self._snapshot, source)
            if found and found.kind == "refused" and linked and "exports" in linked.fields:
                return found
        return Resolution("uninstalled", name, "a package.json asks for it")

    def _uninstalled_or(self, start: str, found: Resolution) -> Resolution:
        """A path can lead into a package that is not installed, too."""
        for folder in paths.ancestors(found.target) if found.kind == "no-file" else ():
            if self._snapshot.names(folder):
                break
            parent, name = os.path.split(folder)
            if name.lower() == LIBRARY.lower() and not self._is_nearby(start, name):
                return self._uninstalled(start, LIBRARY) or found
            if os.path.basename(parent) == "node_modules" and not self._is_nearby(start, name):
                is_installed_into = read_package(self._snapshot, os.path.dirname(parent))
                return (is_installed_into and self._uninstalled(start, name)) or found
        return found

    def _is_nearby(self, start: str, name: str) -> bool:
        """Installed somewhere above, so that a path which misses it is simply wrong."""
        homes = (name, f"node_modules/{name}")
        return any(
            self._snapshot.names(paths.join(f, home)) for f in paths.ancestors(start) for home in homes
        )


def _refused(reason: str) -> Resolution:
    return Resolution("refused", reason=reason)


def _bad_package(package: Package) -> Resolution:
    return Resolution("bad-package", package.path, package.problem or "")
