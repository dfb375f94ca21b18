"""Tells a `SKILL.md` that is only shown, fed to a test or put aside, from one that somebody loads."""

import os

from cskill.agent_skills.collection import collection_of, is_accepted, why_not_offered
from cskill.agent_skills.placement import place
from cskill.agent_skills.plugins import plugins_of
from cskill.agent_skills.searching import outer_skill
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.snapshot import Snapshot
from cskill.settings.project import FILE_NAME
from cskill.skills.model import Skill, agent_folder

_SAMPLES = lazy_pattern(
    r"(?i)[._]*((test[-_])?(example|sample|fixture|template|eval|asset|mock)s?|tests?([-_]?(data|cases))?"
    r"|docs|archived?|deprecated|disabled)_*"
)
_PARTS = lazy_pattern(rf"{_SAMPLES.pattern}|references?|resources|demos?|(sample|example|test)[-_].*")
"""Inside another skill, more names tell."""


def is_sample(snapshot: Snapshot, skill: Skill) -> bool:
    """No rule judges a sample, and it needs no examples."""
    return skill.traits.is_skill_md and snapshot.memo(
        ("is sample", skill), lambda: _is_sample(snapshot, skill)
    )


def _is_sample(snapshot: Snapshot, skill: Skill) -> bool:
    folder, outer = skill.folder, outer_skill(snapshot, skill.folder)
    top = collection_of(snapshot, folder)
    # Settings of its own make a folder a project, wherever it lies.
    if (settings := snapshot.find_upward(folder, FILE_NAME)) and paths.is_within(settings, top):
        top = os.path.dirname(settings)
    marked = [it for it in _up_to(top, os.path.dirname(folder)) if _SAMPLES.fullmatch(os.path.basename(it))]
    if outer:
        marked += [it for it in _up_to(outer, folder) if _PARTS.fullmatch(os.path.basename(it))]
        if not (snapshot.text(skill.descriptor_path) or "").lstrip().startswith("---"):
            marked.append(folder)
    return any(not _is_loaded_through(snapshot, skill, it) for it in marked)


def _is_loaded_through(snapshot: Snapshot, skill: Skill, marked: str) -> bool:
    """Whether a host that starts above the marked folder gets to the skill."""
    plugins = plugins_of(snapshot, skill.folder)
    if any(not paths.is_within(plugin.defined_at, marked) for plugin in plugins):
        return True
    root = agent_folder(skill.folder)
    if root is None:
        return why_not_offered(snapshot, skill.folder, is_usual=True) is None
    hosts, overlooked = place(snapshot, skill)
    if paths.is_within(root, marked) or not hosts or hosts[0] in overlooked:
        return False
    if outer_skill(snapshot, skill.folder) is None:
        return True
    # Some hosts look inside skills. If they drop what they find there, the author loses nothing.
    return is_accepted(snapshot, hosts[0], skill.folder)


def _up_to(top: str, folder: str) -> list[str]:
    """The folder and those above it, without the top."""
    return [it for it in paths.ancestors(folder) if len(it) > len(top)]
