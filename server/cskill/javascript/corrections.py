"""Finds the file that a broken import meant."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill import paths
from cskill.diagnostics import Edit
from cskill.javascript.linking import Linker
from cskill.javascript.modules import Module, Modules
from cskill.javascript.resolution import Resolution, is_relative
from cskill.javascript.summary import Request
from cskill.text import Span
from cskill.workspace import disk
from cskill.workspace.ignores import NEVER_SEARCHED
from cskill.workspace.letter_case import spelling_on_disk
from cskill.workspace.snapshot import Snapshot

_SUFFIXES = (".mjs", ".js", ".cjs")
_MAX_FOLDERS = 50


class Correction(NamedTuple):
    specifier: str
    is_safe: bool
    edit: Edit


def correct_import(modules: Modules, module: Module, span: Span) -> Correction | None:
    """For the import whose specifier is at `span`, if exactly one file fits it."""
    request = next((r for r in module.summary.requests if module.locator.span(r.place) == span), None)
    if request is None or not re.fullmatch(r"[^:#?%\\\0]+", request.specifier):
        return None
    snapshot, folder, written = modules.snapshot, os.path.dirname(module.path), request.specifier
    candidates = _spellings(snapshot, folder, written) - {module.path}
    is_safe = bool(request.names) or is_relative(written)
    if not candidates and is_relative(written):
        candidates, is_safe = _at_another_depth(snapshot, folder, written), bool(request.names)
        if not candidates:
            # A namesake may well be a mock or an old copy, which exports the same names.
            candidates, is_safe = _namesakes(snapshot, folder, written), False
    linker = Linker(modules)

    def fits(path: str) -> bool:
        target = Resolution("file", snapshot.real(path))
        return all(linker.link(target, name).state in ("found", "unknown") for name, _ in request.names)

    fitting = [path for path in sorted(candidates) if path != module.path and fits(path)]
    if len(fitting) != 1:
        return None
    specifier = specifier_for(fitting[0], folder)
    edit = replace_specifier(module, request, specifier)
    return Correction(specifier, is_safe, edit) if edit and specifier != written else None


def specifier_for(path: str, folder: str) -> str:
    relative = paths.relative(path, folder)
    return relative if relative.startswith("../") else f"./{relative}"


def replace_specifier(module: Module, request: Request, specifier: str) -> Edit | None:
    """None where the name would need escapes, in a string or in a URL."""
    start, end = request.place
    if re.search(r"""['"`\\#?%$\x00-\x1f]""", specifier):
        return None
    return Edit(module.path, module.locator.span((start + 1, end - 1)), specifier)


def _spellings(snapshot: Snapshot, start: str, written: str) -> set[str]:
    """The files that differ from what was written only in extension, letter case or an index."""
    stem = re.sub(r"\.(mjs|js|cjs|ts)$", "", written.rstrip("/"))
    forms = [written, *(stem + tail + suffix for tail in ("", "/index") for suffix in _SUFFIXES)]
    found = (os.path.normpath(os.path.join(start, spelling_on_disk(snapshot, start, form))) for form in forms)
    return {path for path in found if snapshot.is_file(path)}


def _at_another_depth(snapshot: Snapshot, folder: str, written: str) -> set[str]:
    """The same path from a folder further up or down."""
    tail = re.sub(r"^(\.{0,2}/)+", "", written)
    moved = {os.path.normpath(os.path.join(start, tail)) for start in paths.ancestors(folder)}
    return {path for path in moved if snapshot.is_file(path)}


def _namesakes(snapshot: Snapshot, folder: str, written: str) -> set[str]:
    """The files of that name near the importer."""
    top = os.path.dirname(folder) if os.path.basename(folder) == "src" else folder
    return {
        path for path in files_below(snapshot, top) if os.path.basename(path) == os.path.basename(written)
    }


def files_below(snapshot: Snapshot, top: str) -> Iterator[str]:
    """The regular files of a small tree, such as one skill's."""
    folders = [top]
    for folder in folders:
        for name, entry in sorted(snapshot.names(folder).items()):
            if entry == disk.FILE:
                yield paths.join(folder, name)
            elif entry == disk.DIRECTORY and name not in NEVER_SEARCHED and len(folders) < _MAX_FOLDERS:
                folders.append(paths.join(folder, name))
