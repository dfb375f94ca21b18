"""Paths are absolute, normalised strings: `pathlib` is too slow for ten thousand skills."""

import os
from collections.abc import Iterator


def ancestors(folder: str) -> Iterator[str]:
    """The folder, then each folder above it."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder:
            return
        folder = parent


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def join(folder: str, relative: str) -> str:
    """Append a `/`-separated path that has no `..` in it."""
    if os.sep != "/":
        relative = relative.replace("/", os.sep)
    return folder + relative if folder.endswith(os.sep) else folder + os.sep + relative


def relative(path: str, start: str) -> str:
    """`path` as seen from `start`, with `/`; absolute where Windows has no way between drives."""
    if path.startswith(start + os.sep):
        return path[len(start) + 1 :].replace(os.sep, "/")
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        real = os.path.realpath(start)  # A drive may stand for a folder on another, or on a network share.
        return path.replace(os.sep, "/") if real == start else relative(path, real)


def shown_from(path: str, folder: str) -> str:
    """For a message: relative inside the folder, and whole outside it."""
    return relative(path, folder) if is_within(path, folder) else path


def is_device(path: str) -> bool:
    """Whether Windows takes a name in the path, such as `nul` or `aux.js`, for a device."""
    return os.name == "nt" and any(
        os.path.abspath(f"C:\\{name}").startswith("\\\\.\\") for name in path.replace("/", "\\").split("\\")
    )


def is_in_package(path: str) -> bool:
    return f"{os.sep}node_modules{os.sep}" in path
