"""The edits that keep relative paths true when a module moves."""

import os
import re
from collections.abc import Iterator

from cskill.diagnostics import Edit
from cskill.javascript.corrections import files_below, replace_specifier, specifier_for
from cskill.javascript.modules import Module, Modules
from cskill.javascript.resolution import resolve
from cskill.javascript.source import arguments, is_field
from cskill.javascript.summary import Request

_OWN_PLACE = re.compile(rb"\b(?:__dirname|__filename|import\.meta|require\.resolve)\b")
_ADJUSTED_OR_HARMLESS = re.compile(
    rb"""(?:URL\(\s*(['"`])[^'"`$]*\1\s*,|createRequire\()\s*import\.meta\.url\s*\)"""
)


def edits_for_move(modules: Modules, skill_folder: str, source: str, target: str) -> tuple[Edit, ...] | None:
    """In the module itself, and in the skill's modules that import it. None if that cannot be done."""
    snapshot = modules.snapshot
    moved = modules.get(snapshot.real(source))
    if not moved.summary.is_exact:
        return None
    edits: list[Edit | None] = []
    old_folder, new_folder = os.path.dirname(source), os.path.dirname(target)
    if old_folder != new_folder and _OWN_PLACE.search(_ADJUSTED_OR_HARMLESS.sub(b"", moved.data)):
        return None
    for request in _relative_paths(moved) if old_folder != new_folder else ():
        path = os.path.normpath(os.path.join(old_folder, request.specifier))
        specifier = specifier_for(target if path == source else path, new_folder)
        if path in (new_folder, os.path.dirname(new_folder)):
            specifier = "." if path == new_folder else ".."
        edits.append(replace_specifier(moved, request, specifier + "/" * request.specifier.endswith("/")))
    for path in files_below(snapshot, skill_folder):
        if path == source or not path.endswith((".mjs", ".js", ".cjs")):
            continue
        module = modules.get(snapshot.real(path))
        for request in _relative_paths(module) if module.summary.is_exact else ():
            found = resolve(snapshot, os.path.dirname(module.path), request.specifier, require=True)
            if found.target == moved.path:
                edits.append(replace_specifier(module, request, specifier_for(target, os.path.dirname(path))))
    return None if None in edits else tuple(filter(None, edits))


def _relative_paths(module: Module) -> Iterator[Request]:
    """Static imports; every `import()` and `require()`; and `new URL(…, import.meta.url)`."""
    source = module.scopes().source
    found = {request.place: request.specifier for request in module.summary.requests}
    for word in ("import", "require", "URL"):
        for token in source.tokens(word):
            callee = token.parent if token.parent is not None and token.parent.type == "import" else token
            call = callee.parent
            if call is None or not is_field(call, "constructor" if word == "URL" else "function", callee):
                continue
            first, *others = arguments(call) or [call]
            text = source.string(first)
            if text is not None and word != "URL":
                found[first.byte_range] = text
            elif text is not None and [source.text(other) for other in others] == ["import.meta.url"]:
                found[first.byte_range] = text if text.startswith((".", "/")) or ":" in text else f"./{text}"
    for place, specifier in found.items():
        if specifier in (".", "..") or specifier.startswith(("./", "../")):
            yield Request(specifier, place)
