"""Renames a skill: its folder, its title, each mention of it, and the paths that pass through it."""

import os
import re
from collections.abc import Iterable, Iterator

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix, Move
from cskill.base.errors import UsageError
from cskill.base.text import first_of
from cskill.check.live import LiveCheck
from cskill.files.snapshot import Snapshot
from cskill.ide import leftovers
from cskill.ide.folder_paths import bare_path_edits, ignore_edits, quoted_path_edits
from cskill.ide.model import Place
from cskill.ide.skill_names import authors_files, contexts_around, mentions_of, title_span
from cskill.settings.project import FILE_NAME
from cskill.skills.descriptor import read_descriptor
from cskill.skills.discovery import outermost_root, project_root, skills_in
from cskill.skills.model import Skill
from cskill.skills.naming import require_standard_name, require_usable_name
from cskill.skills.project_files import project_files

_SETTINGS = ("package.json", FILE_NAME)
_PROMPTS = ".cskill-prompts"
_TEXTS = (*contract.CODE_SUFFIXES, ".md", ".json", ".toml", ".sh", ".bash")
_ONLY_LISTED = (".ts", ".yml", ".yaml", ".txt")


def rename_skill(live: LiveCheck, skill: Skill, name: str, start: Place) -> tuple[Fix, str | None]:
    """The change, and a warning if the old name is left anywhere. `start` is the name under the cursor."""
    move = Move(skill.folder, paths.join(os.path.dirname(skill.folder), name))
    _require_usable(live.snapshot, skill, name)
    if name != skill.name:
        _require_free(live, skill, move)
    edits, warning = _edits(live, skill, move, start)
    return Fix(f"Rename {skill.name} to {name}", False, edits, (move,) * (name != skill.name)), warning


def edits_before_move(live: LiveCheck, skill: Skill, move: Move) -> tuple[tuple[Edit, ...], str | None]:
    """The same for a skill's folder that the editor itself is about to move."""
    name = os.path.basename(move.target)
    if name == skill.name:
        return (), None
    try:
        _require_usable(live.snapshot, skill, name)
        _require_no_namesake(live, skill, name)
    except UsageError as error:
        return (), f"What names `{skill.name}` was left as it is. {error}"
    edits, warning = _edits(live, skill, move, None)
    links = _links_into(live.snapshot, skill)
    return edits, " ".join(filter(None, [links and f"Link {links} to the new folder.", warning])) or None


def _edits(
    live: LiveCheck, skill: Skill, move: Move, start: Place | None
) -> tuple[tuple[Edit, ...], str | None]:
    snapshot, name = live.snapshot, os.path.basename(move.target)
    edits = [it for each in skills_in(snapshot, skill.folder) for it in _name_edits(live, each, name, start)]
    looked_at: list[str] = []
    if name != skill.name:
        real = Move(*(paths.join(snapshot.real(os.path.dirname(it)), os.path.basename(it)) for it in move))
        of_paths, looked_at = _path_edits(live, skill, real)
        edits += (*of_paths, *ignore_edits(snapshot, real))
    unique = tuple({(snapshot.real(edit.path), edit.span): edit for edit in edits}.values())
    spelled = _spelled(snapshot, looked_at, skill.name)
    return unique, leftovers.warning(snapshot, skill, skill.name, "skill", spelled, unique)


def _path_edits(live: LiveCheck, skill: Skill, move: Move) -> tuple[list[Edit], list[str]]:
    """With the files in which the old name is worth a warning."""
    snapshot = live.snapshot
    project = project_files(snapshot, outermost_root(snapshot, skill))
    of_skills = _holding(snapshot, _files_of_skills(live, skill), skill.name)
    bare = [it for it in of_skills if it.endswith((".toml", ".json"))]
    bare += _holding(snapshot, (it for it in project if it.endswith(_PROMPTS)), skill.name)
    # An edit of a spec would make its code stale, so those are only listed.
    listed = _holding(
        snapshot, (it.path for each in contexts_around(live, skill) for it in each.specs), skill.name
    )
    edits: list[Edit] = []
    if any(it.traits.is_skill_md for it in skills_in(snapshot, skill.folder)):
        from cskill.ide.agent_skills.own_name import manifest_edits

        # Any page, script or setting may lead to such a skill, by a path from wherever it runs.
        texts = _holding(snapshot, project, skill.name)
        bare += (it for it in texts if it.endswith(_TEXTS) and not _is_history(it))
        listed += (it for it in texts if it.endswith(_ONLY_LISTED))
        edits += manifest_edits(snapshot, move)
    edits += (*quoted_path_edits(snapshot, of_skills, move), *bare_path_edits(snapshot, bare, move))
    stays_beside = os.path.dirname(move.source) == os.path.dirname(move.target)
    return edits if stays_beside else [], sorted({*of_skills, *bare, *listed})


def _name_edits(live: LiveCheck, skill: Skill, name: str, start: Place | None) -> Iterator[Edit]:
    snapshot = live.snapshot
    if skill.traits.is_skill_md:
        from cskill.ide.agent_skills.own_name import own_names

        names = own_names(snapshot, skill)
    else:
        suffix = f"-{skill.traits.record_type}"
        for mention in mentions_of(live, skill):
            yield Edit(mention.path, mention.span, name + suffix * _is_long_name(mention.name, skill, suffix))
        title = title_span(snapshot, skill)
        names = [(read_descriptor(snapshot, skill).title or "", title)] if title else []
    # A title unlike the folder's name is the author's own, unless it is the very thing being renamed.
    is_started_here = start and snapshot.real(start.path) == snapshot.real(skill.descriptor_path)
    for written, span in names:
        is_like_folder = contract.normalise_name(written) == contract.normalise_name(skill.name)
        if is_like_folder or (start and is_started_here and start.span == span):
            yield Edit(skill.descriptor_path, span, name)


def _require_usable(snapshot: Snapshot, skill: Skill, name: str) -> None:
    for each in skills_in(snapshot, skill.folder):
        (require_standard_name if each.traits.is_skill_md else require_usable_name)(name)


def _require_free(live: LiveCheck, skill: Skill, move: Move) -> None:
    snapshot, (parent, name) = live.snapshot, os.path.split(move.target)
    # On a disk that ignores letter case, a change of case finds the skill's own folder.
    if name in snapshot.names(parent) or (snapshot.kind(move.target) and name.lower() != skill.name.lower()):
        raise UsageError(f"There is already a `{name}` beside `{skill.name}`.")
    _require_no_namesake(live, skill, name)
    if links := _links_into(snapshot, skill):
        raise UsageError(f"{links} would lead nowhere. Remove each link to the skill first.")


def _links_into(snapshot: Snapshot, skill: Skill) -> str:
    """Those that break when the folder moves, in words. A folder that is itself a link takes none along."""
    real, top = snapshot.real(skill.folder), outermost_root(snapshot, skill)
    links = [
        paths.relative(path, top)
        for path in (() if snapshot.is_link(skill.folder) else project_files(snapshot, top))
        if snapshot.is_link(path)
        and paths.is_within(snapshot.real(path), real)
        and not paths.is_within(snapshot.real(os.path.dirname(path)), real)
    ]
    return first_of(links, 3) if links else ""


def _require_no_namesake(live: LiveCheck, skill: Skill, name: str) -> None:
    for other in () if skill.traits.is_skill_md else live.checker.context(skill).other_skills.named(name):
        if other.folder != skill.folder:
            raise UsageError(f"The skill in {other.folder} already answers to `{name}`.")


def _is_long_name(written: str, skill: Skill, suffix: str) -> bool:
    written = contract.normalise_name(written)
    return written.endswith(suffix) and written != contract.normalise_name(skill.name)


def _is_history(path: str) -> bool:
    return os.path.basename(path).lower().startswith("changelog")


def _files_of_skills(live: LiveCheck, skill: Skill) -> Iterator[str]:
    """Descriptors, code, examples, and the settings in and above skills."""
    folders: set[str] = set()
    for context in contexts_around(live, skill):
        yield from (context.skill.descriptor_path, context.skill.path(contract.EXAMPLES))
        yield from authors_files(context)
        root = project_root(live.snapshot, context.skill)
        folders.update(it for it in paths.ancestors(context.skill.folder) if paths.is_within(it, root))
    yield from (paths.join(folder, name) for folder in folders for name in _SETTINGS)


def _holding(snapshot: Snapshot, files: Iterable[str], name: str) -> list[str]:
    """The real paths of the texts that have these letters."""
    word = name.encode("utf-8", "replace")
    texts = {snapshot.real(it) for it in files if it.endswith((*_TEXTS, *_ONLY_LISTED, _PROMPTS, ".mds"))}
    return sorted(path for path in texts if isinstance(data := snapshot.read(path), bytes) and word in data)


def _spelled(snapshot: Snapshot, files: list[str], name: str) -> Iterator[Place]:
    """The name as a whole string or a step of a path. One with a hyphen is no word, and counts anywhere."""
    marked = rf"""(?<=['"`/]){re.escape(name)}(?=['"`/\r]|$)|(?<=[\s`]/){re.escape(name)}(?![\w.-])"""
    written = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])" if "-" in name else marked, re.MULTILINE)
    for path in files:
        lines = snapshot.lines(path)
        yield from (Place(path, lines.span(*match.span())) for match in written.finditer(lines.text))
