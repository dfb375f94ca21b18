"""The skill has no entry module, and no spec that would produce one.

The runtime imports the first regular file of `src/index.mjs` and `src/index.js`. It tries no other name
and no other folder, and fails the call with "No valid entrypoint found".

Create `src/index.mjs` with an exported `action`, or write `specs/index.mjs.md` and run `cskill generate`.
An unsafe fix moves a misplaced entry into `src/` and adjusts the imports of it and to it.
"""

import os
import re
from collections.abc import Iterator

from cskill.diagnostics import Edit, Fix, Move
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.workspace import disk

_SUFFIXES = (".mjs", ".js", ".py", ".cjs", ".ts", ".mts")
_TIED_TO_ITS_FOLDER = re.compile(r"\b__file__\b|\bfrom\s+\.")


@rule("missing-entry", "error", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if context.entry or any(spec.target in contract.ENTRIES for spec in context.specs):
        return
    lead = "The runtime finds no `src/index.mjs` or `src/index.js`, so every call fails"
    misplaced = _misplaced_entry(context)
    if misplaced is None:
        yield Finding(f"{lead}. {_advice(context)}")
        return
    if "/" not in misplaced:
        reason = (
            f"found `{misplaced}` beside `{context.skill.descriptor_name}`; the runtime looks only in `src/`"
        )
    elif misplaced.lower() in contract.ENTRIES:
        reason = f"found `{misplaced}`; letter case matters"
    else:
        reason = f"found `{misplaced}`; the runtime accepts no other name"
    yield Finding(f"{lead}: {reason}.", fixes=_move(context, misplaced))


def _advice(context: Context) -> str:
    snapshot, skill = context.snapshot, context.skill
    if error := snapshot.listing_error(skill.path("src")):
        return f"`src/` cannot be read: {error.reason}."
    for entry in contract.ENTRIES:
        if snapshot.is_link(skill.path(entry)) and snapshot.kind(skill.path(entry)) is None:
            return f"`{entry}` is a symlink to nothing."
        if snapshot.kind(skill.path(entry)):
            return f"`{entry}` is not a regular file."
    for spec in context.specs:
        if spec.target.lower().partition(".")[0] == "src/index":
            return f"`specs/{spec.name}` would generate `{spec.target}`: rename it to `index.mjs.md`."
    return "Create `src/index.mjs` with an exported `action`, or describe it in `specs/index.mjs.md`."


def _misplaced_entry(context: Context) -> str | None:
    """A file called `index`, or else the only file that defines an `action`."""
    snapshot, skill = context.snapshot, context.skill
    folders = [name for name in snapshot.names(skill.folder) if name.lower() in ("src", "lib", "source")]
    files = sorted(
        prefix + name
        for prefix in ("", *(f"{folder}/" for folder in folders))
        for name, entry in snapshot.names(skill.path(prefix[:-1]) if prefix else skill.folder).items()
        if entry == disk.FILE and name.lower().endswith(_SUFFIXES)
    )
    indexes = [file for file in files if re.fullmatch(r"(?i)(\w+/)?index\.\w+", file)]
    if indexes:
        return min(indexes, key=lambda file: _SUFFIXES.index(os.path.splitext(file)[1].lower()))
    defining = re.compile(r"(?m)^(?:export\b.*|(?:module\.)?exports\b.*|(?:async )?def )\baction\b")
    found = [file for file in files if defining.search((snapshot.text(skill.path(file)) or "")[:200_000])]
    return found[0] if len(found) == 1 else None


def _move(context: Context, misplaced: str) -> tuple[Fix, ...]:
    from cskill.javascript.moving import edits_for_move

    snapshot, skill = context.snapshot, context.skill
    entry = "src/index" + os.path.splitext(misplaced)[1].lower()
    source, target = skill.path(misplaced), skill.path(entry)
    if entry not in contract.ENTRIES or snapshot.kind(target) or snapshot.is_link(target):
        return ()
    if entry == contract.PYTHON_ENTRY:
        changes_folder = os.path.dirname(source) != os.path.dirname(target)
        is_tied = changes_folder and _TIED_TO_ITS_FOLDER.search(snapshot.text(source) or "")
        edits: tuple[Edit, ...] | None = None if is_tied else ()
    else:
        edits = edits_for_move(context.modules, skill.folder, source, target)
    if edits is None or snapshot.kind(skill.path("src")) not in (None, "dir"):
        return ()
    return (Fix(f"Move `{misplaced}` to `{entry}`", False, edits, (Move(source, target),)),)
