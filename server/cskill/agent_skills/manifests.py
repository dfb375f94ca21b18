"""What is wrong with the `skills` of a plugin's manifest, or of a marketplace's entry.

A manifest belongs to no skill. Its faults go to the first skill in or near the folders that it
names, so that each is told once.
"""

import json
import os
from collections.abc import Iterator

from cskill.agent_skills.plugins import (
    DEFAULT_FOLDER,
    FORMATS,
    Definition,
    defined_in,
    paths_in,
    plugins_of,
    read_manifest,
)
from cskill.agent_skills.searching import folders_up, found_by
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.json_keys import json_words
from cskill.base.text import FILE_START, Span
from cskill.contract.coding_agents import AGENT_DESCRIPTOR, CODING_AGENTS, Search
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.settings.project import project_settings
from cskill.skills.discovery import discover
from cskill.skills.model import Skill

_DEEP, _NEAR = Search(6), Search(2)


def manifest_faults(snapshot: Snapshot, skill: Skill) -> Iterator[Fault]:
    chosen = project_settings(snapshot, skill.folder).skill_hosts
    for folder in folders_up(snapshot, skill.folder):
        if defined_in(snapshot, folder) and _first_skill(snapshot, folder) == skill.folder:
            for part in _parts(snapshot, folder):
                # An empty folder may be a submodule that is not checked out.
                is_empty = snapshot.is_dir(part.top) and not snapshot.names(part.top)
                if (part.host in chosen or not chosen) and not is_empty:
                    yield from _faults(snapshot, part)


def _parts(snapshot: Snapshot, folder: str) -> list[Definition]:
    return [part for parts in defined_in(snapshot, folder).values() for part in parts]


def _first_skill(snapshot: Snapshot, folder: str) -> str | None:
    def find() -> Iterator[str]:
        parts = _parts(snapshot, folder)
        places = [
            (it, _DEEP) for part in parts for it in (*part.listed, paths.join(part.top, DEFAULT_FOLDER))
        ]
        places += [(os.path.dirname(it), _NEAR) for part in parts for it in part.listed]
        places.append((folder, _DEEP))
        for root, search in dict.fromkeys(places):
            yield from found_by(snapshot, search, root) if paths.is_within(root, folder) else ()

    return snapshot.memo(("first skill", folder), lambda: next(find(), None))


def _faults(snapshot: Snapshot, part: Definition) -> Iterator[Fault]:
    title, manifest = CODING_AGENTS[part.host].title, paths.join(part.folder, part.manifest)

    def fault(message: str, span: Span | None, *fixes: Fix) -> Fault:
        return Fault("host-refuses", message, manifest, span or FILE_START, fixes=fixes, severity="warning")

    if part.unreadable:
        yield fault(f"{title} cannot use this file, because it is not valid JSON: {part.unreadable}.", None)
        return
    if not snapshot.kind(part.top):
        source = paths.relative(part.top, part.folder)
        yield fault(
            f"{title} cannot install the plugin at `./{source}`, because there is no such folder.", None
        )
        return
    own = (it for it in defined_in(snapshot, part.top).get(part.top, ()) if not it.is_entry)
    is_second = part.is_entry and any(it.host == part.host for it in own)
    if not (part.listed or is_second) and (lost := _too_deep(snapshot, part)):
        yield fault(
            f"{title} loads no skill from the plugin `{os.path.basename(part.top)}`, because it looks only "
            f"1 level below `{DEFAULT_FOLDER}/`. List folders such as `./{lost}` under `skills`.",
            None,
        )
    if part.listed and is_second and not part.is_strict:
        yield fault(
            f'{title} does not load this plugin, because its entry lists skills under `"strict": false` '
            "and it also has a `plugin.json`. Remove `strict`, or list the skills in `plugin.json`.",
            listed_at(snapshot, part, next(iter(part.listed.values()))),
        )
    for path, written in part.listed.items():
        if wrong := _wrong(snapshot, part, path):
            (reason, meant), span, fixes = wrong, listed_at(snapshot, part, written), []
            if meant and span and (meant == path or meant not in part.listed):
                text = "./" + ("" if meant == part.top else paths.relative(meant, part.top))
                edit = Edit(manifest, span, json.dumps(text, ensure_ascii=False)[1:-1])
                fixes.append(Fix(f"Write `{text}`", meant in (path, os.path.dirname(path)), (edit,)))
            yield fault(f"{title} loads no skill from `{written}`, because {reason}.", span, *fixes)


def _too_deep(snapshot: Snapshot, part: Definition) -> str | None:
    """A folder of skills below `skills`, if the host gets none from there."""
    default, search = paths.join(part.top, DEFAULT_FOLDER), FORMATS[part.host].search
    if search.depth > 1 or not FORMATS[part.host].lists_skills or any(found_by(snapshot, search, default)):
        return None
    deep = list(found_by(snapshot, _DEEP, default))
    is_listed = any(plugin.host == part.host for it in deep for plugin in plugins_of(snapshot, it))
    return paths.relative(os.path.dirname(deep[0]), part.top) if deep and not is_listed else None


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


def listed_at(snapshot: Snapshot, part: Definition, written: str) -> Span | None:
    """Several entries may list the same text, so the paths are counted through the file."""

    def locate() -> dict[tuple[int | None, str], Span]:
        lines = snapshot.lines(paths.join(part.folder, part.manifest))
        fields = read_manifest(snapshot, part.folder, part.manifest)
        holders = enumerate(fields["plugins"]) if part.is_entry else [(None, fields)]
        listed = [(number, path) for number, holder in holders for path in paths_in(holder)]
        within = ("plugins", "skills") if part.is_entry else ("skills",)
        words = [
            it for it in json_words(lines.text) if it.within == within and it.is_quoted and not it.is_key
        ]
        spans = [lines.span(it.offset, it.offset + len(it.text)) for it in words]
        return dict(zip(listed, spans, strict=True)) if len(listed) == len(spans) else {}

    return snapshot.memo(("listed at", part.folder, part.manifest), locate).get((part.entry, written))
