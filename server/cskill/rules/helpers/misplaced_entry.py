"""An entry that lies where the runtime does not look, and the fix that moves it."""

import os
import re
from typing import NamedTuple

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix, Move
from cskill.files import disk
from cskill.languages.interface import Obstacle
from cskill.languages.known import language_of
from cskill.rules.helpers.edits import Offer, offer
from cskill.skills import record
from cskill.skills.freshness import backup_path
from cskill.skills.specs import read_spec, resolve_dependency

_ONLY_FOR_DYNAMIC_SKILLS = ("skillName", "llmMode", "tierConfig")
_SUFFIXES = (".mjs", ".js", ".py", ".cjs", ".ts", ".mts")


class Misplaced(NamedTuple):
    reason: str
    """What was found, and why the runtime passes over it."""
    offer: Offer


def misplaced_entry(context: Context) -> Misplaced | None:
    file = _candidate(context)
    if file is None:
        return None
    if context.runtime.entries != contract.ENTRIES:
        # The place that later versions want is right, so moving the code is no fix.
        return Misplaced(f"found `{file}`, which this version of the library does not load", Offer())
    if "/" not in file:
        reason = f"found `{file}` beside `{context.skill.descriptor_name}`; the runtime looks only in `src/`"
    elif file.lower() in contract.ENTRIES:
        reason = f"found `{file}`; letter case matters"
    else:
        reason = f"found `{file}`; the runtime accepts no other name"
    return Misplaced(reason, offer(context, lambda: _move(context, file)))


def as_code_skill(context: Context) -> Offer:
    """For a skill with a module beside its descriptor. The descriptor and the module move together."""
    skill, module = context.skill, context.side_module or ""

    def make() -> Fix:
        if not _defines_action(context, skill.path(module)):
            raise Obstacle(f"exports no `{contract.ACTION}`", skill.path(module))
        language, move, renames = language_of(module), _move(context, module), list[Edit]()
        if facts := language.loader.load(context.code, module).facts:
            read = {use.name: use for use in facts.uses if use.owner == "args"}
            for use in (read[name] for name in _ONLY_FOR_DYNAMIC_SKILLS if name in read):
                raise Obstacle(f"reads `{use.name}`, which no Code Skill is given", use.path, use.span.line)
            language.fixes.require_text_result(context.code, facts)
            # Such a module was also given the prompt as `input`.
            if "input" in read:
                renames += language.fixes.rename_field(context.code, facts, "input", "promptText")
        descriptor = Move(skill.descriptor_path, skill.path(contract.DESCRIPTOR))
        return Fix("Make it a Code Skill", False, (*renames, *move.edits), (*move.moves, descriptor))

    return offer(context, make)


def _candidate(context: Context) -> str | None:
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
    found = [file for file in files if _defines_action(context, skill.path(file))]
    return found[0] if len(found) == 1 else None


def _defines_action(context: Context, path: str) -> bool:
    data = context.snapshot.read(path)
    if not isinstance(data, bytes) or contract.ACTION.encode() not in data:
        return False
    if len(data) > context.settings.limits.file_size:
        return False
    return language_of(path).loader.defines_action(data)


def _move(context: Context, misplaced: str) -> Fix:
    snapshot, skill = context.snapshot, context.skill
    entry = "src/index" + os.path.splitext(misplaced)[1].lower()
    source, target = skill.path(misplaced), skill.path(entry)
    if entry not in contract.ENTRIES:
        raise Obstacle("has an extension that no entry can have", source)
    if snapshot.is_link(source):
        raise Obstacle("is a symlink", source)
    if (
        snapshot.kind(target)
        or snapshot.is_link(target)
        or snapshot.kind(skill.path("src")) not in (None, "dir")
    ):
        raise Obstacle("is taken", target)
    edits = language_of(entry).fixes.edits_for_move(context.code, source, target)
    with_spec = _spec_follows(context, misplaced, entry)
    title = f"Move `{misplaced}` to `{entry}`{with_spec.title}"
    return Fix(title, False, (*edits, *with_spec.edits), (*with_spec.moves, Move(source, target)))


def _spec_follows(context: Context, misplaced: str, entry: str) -> Fix:
    """What keeps the module's spec, its backup and its record with it."""
    snapshot, skill = context.snapshot, context.skill
    old_target = "src/" + misplaced.removeprefix("src/")
    spec = next((spec for spec in context.specs if spec.target == old_target), None)
    if (
        spec is None
        or old_target == entry
        or (old_target != misplaced and snapshot.kind(skill.path(old_target)))
    ):
        return Fix("", False)
    needed = (found.path for other in context.specs for found in read_spec(snapshot, other).dependencies)
    if any(other.target == entry for other in context.specs) or any(
        resolve_dependency(context.specs, path) == spec for path in needed
    ):
        raise Obstacle("is needed by another spec under this name, or would take another's place", spec.path)
    name = os.path.basename(entry) + os.path.splitext(spec.name)[1]
    moves = [Move(spec.path, skill.path(f"{contract.SPECS_FOLDER}/{name}"))]
    if snapshot.is_file(backup_path(skill, spec.name)):
        moves.append(Move(backup_path(skill, spec.name), backup_path(skill, name)))
    edits = []
    if old_target in record.read_record(snapshot, skill).modules:
        lines = snapshot.lines(path := skill.path(contract.RECORD))
        if (start := lines.text.find(f'"{old_target}"') + 1) > 0:
            edits.append(Edit(path, lines.span(start, start + len(old_target)), entry))
    return Fix(", with its spec", False, tuple(edits), tuple(moves))
