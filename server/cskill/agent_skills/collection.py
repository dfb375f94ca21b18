"""Which skills of a repository the `skills` installer offers."""

import os
from collections.abc import Iterator

from cskill.agent_skills.bounded_yaml import TooLarge
from cskill.agent_skills.plugins import DEFAULT_FOLDER, FORMATS, read_manifest, resolve
from cskill.agent_skills.readings import Reading, read_as
from cskill.agent_skills.searching import folders_up, found_by, has_skill, why_missed
from cskill.base import paths
from cskill.contract.coding_agents import AGENT_DESCRIPTOR, CODING_AGENTS, INSTALLER, Search
from cskill.files.snapshot import Snapshot
from cskill.settings.project import FILE_NAME
from cskill.skills.model import agent_folder, project_of, start_folder

_AGENTS = (
    "agents claude cline codebuddy codex commandcode continue github goose iflow junie kilocode kiro mux "
    "neovate opencode openhands pi qoder roo trae windsurf zcode zencoder"
)
_CONTAINERS = (
    *("skills", "skills/.curated", "skills/.experimental", "skills/.system"),
    *(f".{agent}/skills" for agent in _AGENTS.split()),
)
_FIXTURES = ("fixtures", "__fixtures__", "testdata")
"""No repository starts in one of these."""
_SKIPPED = {"dist", "build", "__pycache__"}
_CHILDREN = Search(1, reads_root=False, skips_hidden=False)
_GRANDCHILDREN = Search(2, reads_root=False, skips_hidden=False)


def collection_of(snapshot: Snapshot, folder: str) -> str:
    """The repository that holds a skill or, for want of one, what looks like its top."""
    above = folders_up(snapshot, folder)
    if snapshot.kind(paths.join(above[-1], ".git")):
        return above[-1]
    for mark in (FILE_NAME, FORMATS["claude"].marketplace or "", *FORMATS["claude"].manifests):
        if top := next((it for it in above if snapshot.kind(paths.join(it, mark))), None):
            return top
    searched = agent_folder(folder)
    top = project_of(searched) if searched else start_folder(folder)
    return os.path.dirname(top) if os.path.basename(top) in _FIXTURES else top


def why_not_offered(snapshot: Snapshot, folder: str, *, is_usual: bool = False) -> str | None:
    """None if the installer opens the skill's file when it is given the repository.

    If its usual places have no skill, it takes any that it finds. `is_usual` leaves that out.
    """
    top = collection_of(snapshot, folder)
    if folder == top:
        return None
    if snapshot.memo(("is one skill", top), lambda: is_accepted(snapshot, INSTALLER, top)):
        return f"it stops at the `{AGENT_DESCRIPTOR}` at the top of the repository"
    places = _usual_places(snapshot, top)
    if any(_reaches(snapshot, places[it], it, folder) for it in paths.ancestors(folder) if it in places):
        return None
    if not (is_usual or _has_usual_skill(snapshot, top)) and _reaches(
        snapshot, CODING_AGENTS[INSTALLER].search, top, folder
    ):
        return None
    return "it looks only at the top of the repository, in `skills`, and where a plugin's manifest leads"


def _reaches(snapshot: Snapshot, search: Search, root: str, folder: str) -> bool:
    if folder == root or why_missed(snapshot, search, root, folder):
        return False
    way = [it for it in paths.ancestors(folder) if len(it) > len(root)]
    if any(map(snapshot.is_link, way)):
        return False
    if len(way) == 1 and search in (_CHILDREN, _GRANDCHILDREN):
        return True
    is_inside = search == _GRANDCHILDREN and has_skill(snapshot, way[1])
    return not is_inside and _SKIPPED.isdisjoint(map(os.path.basename, way))


def _has_usual_skill(snapshot: Snapshot, top: str) -> bool:
    def look() -> bool:
        return any(
            _reaches(snapshot, search, root, folder) and is_accepted(snapshot, INSTALLER, folder)
            for root, search in _usual_places(snapshot, top).items()
            for folder in found_by(snapshot, search, root)
        )

    return snapshot.memo(("has a usual skill", top), look)


def _usual_places(snapshot: Snapshot, top: str) -> dict[str, Search]:
    def gather() -> dict[str, Search]:
        places = {paths.join(top, container): _GRANDCHILDREN for container in _CONTAINERS}
        for folder in (*_led_to(snapshot, top), top):
            places.setdefault(folder, _CHILDREN)
        return {folder: search for folder, search in places.items() if paths.is_within(folder, top)}

    return snapshot.memo(("places of the installer", top), gather)


def _led_to(snapshot: Snapshot, top: str) -> Iterator[str]:
    """It reads Claude Code's manifests in a way of its own, and searches beside each listed folder."""
    form = FORMATS["claude"]
    market = read_manifest(snapshot, top, form.marketplace or "")
    metadata, entries = market.get("metadata"), market.get("plugins")
    base = metadata.get("pluginRoot", "./") if isinstance(metadata, dict) else "./"
    plugins = [(top, read_manifest(snapshot, top, form.manifests[0]))]
    for entry in entries if isinstance(entries, list) and _is_relative(base) else ():
        if isinstance(entry, dict) and _is_relative(source := entry.get("source", "./")):
            plugins.append((resolve(top, f"{base}/{source}"), entry))
    for folder, fields in plugins:
        yield paths.join(folder, DEFAULT_FOLDER)
        listed = fields["skills"] if isinstance(fields.get("skills"), list) else ()
        yield from (os.path.dirname(resolve(folder, it)) for it in listed if _is_relative(it))


def _is_relative(path: object) -> bool:
    return isinstance(path, str) and path.startswith("./")


def is_accepted(snapshot: Snapshot, host: str, folder: str) -> bool:
    data = snapshot.read(paths.join(folder, AGENT_DESCRIPTOR))
    try:
        return isinstance(data, bytes) and isinstance(read_as(host, data, os.path.basename(folder)), Reading)
    except TooLarge:
        return True
