"""What is wrong with the `skills` of a plugin's manifest, or of a marketplace's entry.

A manifest belongs to no skill. Its faults go to the first skill that it loads, so that each is told once.
"""

import json
import os
from collections.abc import Iterator

from cskill.agent_skills.plugins import DEFAULT_FOLDER, FORMATS, Definition, defined_in
from cskill.agent_skills.samples import is_sample
from cskill.agent_skills.searching import folders_up, found_by
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.json_keys import json_words
from cskill.base.text import FILE_START, Span
from cskill.contract.coding_agents import AGENT_DESCRIPTOR, CODING_AGENTS
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.settings.project import project_settings
from cskill.skills.discovery import discover
from cskill.skills.model import Skill


def manifest_faults(snapshot: Snapshot, skill: Skill) -> Iterator[Fault]:
    chosen = project_settings(snapshot, skill.folder).skill_hosts
    for folder in folders_up(snapshot, skill.folder):
        if defined_in(snapshot, folder) and _first_skill(snapshot, folder) == skill.folder:
            spans = _Spans(snapshot)
            for part in _parts(snapshot, folder):
                faults = list(_faults(snapshot, part, spans))
                yield from faults if part.host in chosen or not chosen else ()


def _parts(snapshot: Snapshot, folder: str) -> list[Definition]:
    return [part for parts in defined_in(snapshot, folder).values() for part in parts]


def _first_skill(snapshot: Snapshot, folder: str) -> str | None:
    def find() -> Iterator[str]:
        for part in _parts(snapshot, folder):
            for root in (*part.listed, paths.join(part.top, DEFAULT_FOLDER)):
                if paths.is_within(root, folder):
                    yield from found_by(snapshot, FORMATS[part.host].search, root)
        skills = discover(snapshot, folder)
        yield from (it.folder for it in skills if it.traits.is_skill_md and not is_sample(snapshot, it))

    return snapshot.memo(("first skill", folder), lambda: next(find(), None))


class _Spans:
    """Where each listed path is written. Several entries may list one text, so each place is given once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._left: dict[str, dict[str, list[int]]] = {}

    def take(self, manifest: str, written: str) -> Span | None:
        lines = self._snapshot.lines(manifest)
        if manifest not in self._left:
            self._left[manifest] = {}
            for word in json_words(lines.text):
                if not word.is_key and word.within in (("skills",), ("plugins", "skills")):
                    self._left[manifest].setdefault(word.text, []).append(word.offset)
        offsets = self._left[manifest].get(written)
        return lines.span(start := offsets.pop(0), start + len(written)) if offsets else None


def _faults(snapshot: Snapshot, part: Definition, spans: _Spans) -> Iterator[Fault]:
    title, manifest = CODING_AGENTS[part.host].title, paths.join(part.folder, part.manifest)
    places = {path: spans.take(manifest, written) for path, written in part.listed.items()}
    # An empty folder may be a submodule that is not checked out.
    if not places or not snapshot.names(part.top):
        return
    own = (it for it in defined_in(snapshot, part.top).get(part.top, ()) if not it.is_entry)
    if not part.is_strict and any(it.host == part.host for it in own):
        message = (
            f'{title} does not load this plugin, because its entry lists skills under `"strict": false` '
            "and it also has a `plugin.json`. Remove `strict`, or list the skills in `plugin.json`."
        )
        yield Fault(
            "host-refuses", message, manifest, next(iter(places.values())) or FILE_START, severity="warning"
        )
    for path, span in places.items():
        if wrong := _wrong(snapshot, part, path):
            reason, meant = wrong
            message = f"{title} loads no skill from `{part.listed[path]}`, because {reason}."
            fixes = []
            if meant and span and meant not in part.listed.keys() - {path}:
                text = f"./{paths.relative(meant, part.top)}".removesuffix(".")
                edit = Edit(manifest, span, json.dumps(text, ensure_ascii=False)[1:-1])
                fixes.append(Fix(f"Write `{text}`", meant in (path, os.path.dirname(path)), (edit,)))
            yield Fault(
                "host-refuses", message, manifest, span or FILE_START, fixes=tuple(fixes), severity="warning"
            )


def _wrong(snapshot: Snapshot, part: Definition, path: str) -> tuple[str, str | None] | None:
    """Why a listed path gives no skill, and the folder that was plainly meant."""
    form, written = FORMATS[part.host], part.listed[path]
    if not paths.is_within(path, part.top):
        return "it lies outside the plugin", None
    if snapshot.is_file(path):
        meant = os.path.dirname(path) if os.path.basename(path) == AGENT_DESCRIPTOR else None
        return f"it is a file, and `skills` must name the folder of a `{AGENT_DESCRIPTOR}`", meant
    if not snapshot.is_dir(path):
        if "*" in written:
            return "patterns are not expanded there", None
        skills = discover(snapshot, part.top)
        moved = [it.folder for it in skills if it.traits.is_skill_md and it.name == os.path.basename(path)]
        return "there is no such folder", moved[0] if len(moved) == 1 else None
    if form.needs_dot and written != "." and not written.startswith("./"):
        return "the path does not start with `./`", path
    if (
        path != part.top
        and snapshot.names(path)
        and next(found_by(snapshot, form.search, path), None) is None
    ):
        where = "in it or in a folder directly below" if form.search.depth == 1 else "in or below it"
        return f"there is no `{AGENT_DESCRIPTOR}` {where}", None
    return None
