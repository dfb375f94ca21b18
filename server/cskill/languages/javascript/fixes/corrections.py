"""Finds the file that a broken import meant."""

import os
import re

from cskill.base import paths
from cskill.base.diagnostics import Fix
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.letter_case import spelling_on_disk
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import (
    Remedy,
    SkillCode,
)
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import modules_of
from cskill.languages.javascript.imports.resolution import Resolution, is_relative
from cskill.languages.loading import (
    Fault,
)
from cskill.skills.discovery import outermost_root
from cskill.skills.ignores import git_ignores
from cskill.skills.trees import files_below

_SUFFIXES = (".mjs", ".js", ".cjs")
_SOURCE_SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".jsx")
_TEMPLATE_WORDS = ("example", "sample", "template", "dist")
_PATH_INTO_A_FOLDER_ABOVE = lazy_pattern(r"(\.\./)+[^./][^/]*/")


def fix_import(code: SkillCode, fault: Fault) -> Remedy | None:
    """If exactly one file fits."""
    modules, project = modules_of(code), code.snapshot.real(outermost_root(code.snapshot, code.skill))
    module = modules.get(fault.path)
    request = module.requests_by_span.get(fault.span)
    if request is None or not re.fullmatch(r"[^:#?%\\\0]+", request.specifier):
        return None
    snapshot, folder, written = modules.snapshot, os.path.dirname(module.path), request.specifier
    meant = os.path.normpath(os.path.join(folder, written))
    if is_relative(written) and _is_yet_to_be_made(snapshot, meant):
        return None
    linker = Linker(modules)

    def links(path: str) -> set[str]:
        target = Resolution("file", snapshot.real(path))
        return {linker.link(target, name).state for name, _ in request.names}

    candidates = _spellings(snapshot, folder, written) - {module.path}
    is_misspelt = bool(candidates)
    is_miscounted = False
    if not candidates and is_relative(written):
        candidates = {
            path for path in _at_another_depth(snapshot, folder, written) if paths.is_within(path, project)
        }
        # `./config.js` or `../config.js` says too little: a project can have many files of that name.
        is_miscounted = bool(candidates) and _PATH_INTO_A_FOLDER_ABOVE.match(written) is not None
        is_miscounted = is_miscounted and not snapshot.is_dir(os.path.dirname(meant))
        candidates = candidates or _namesakes(snapshot, folder, written)
    fitting = [
        path for path in sorted(candidates) if path != module.path and links(path) <= {"found", "unknown"}
    ]
    if len(fitting) != 1:
        return None
    # Nearly every module has a default export, so only other names show that this is the one.
    has_its_names = links(fitting[0]) == {"found"} and any(name != "default" for name, _ in request.names)
    is_safe = (is_misspelt and is_relative(written)) or ((is_misspelt or is_miscounted) and has_its_names)
    specifier = specifier_for(fitting[0], folder)
    edit = module.replace_specifier(request.place, specifier)
    if edit is None or specifier == written:
        return None
    return Remedy(f"Did you mean `{specifier}`?", fixes=(Fix(f"Import `{specifier}`", is_safe, (edit,)),))


def specifier_for(path: str, folder: str) -> str:
    relative = paths.relative(path, folder)
    return relative if relative.startswith("../") else f"./{relative}"


def _is_yet_to_be_made(snapshot: Snapshot, path: str) -> bool:
    """Whether the import is right, and its file is one that a build or each developer makes."""
    stem, suffix = os.path.splitext(path)
    if suffix not in (*_SUFFIXES, ".json"):
        return False
    origins = (
        *(stem + other for other in _SOURCE_SUFFIXES),
        *(name for word in _TEMPLATE_WORDS for name in (f"{stem}.{word}{suffix}", f"{path}.{word}")),
    )
    return any(map(snapshot.is_file, origins)) or git_ignores(snapshot, path)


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
