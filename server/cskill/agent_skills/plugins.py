"""The plugins that load a skill, as their manifests and marketplaces define them.

What a manifest says is kept apart from what is on disk, so that no skill's result rests on all the others.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from cskill.agent_skills.searching import folders_up, why_missed
from cskill.base import paths
from cskill.base.strict_json import parse_json
from cskill.contract.coding_agents import CODING_AGENTS, PluginFormat
from cskill.files.snapshot import Snapshot

DEFAULT_FOLDER = "skills"
ANY_HOSTS_MANIFEST = "plugin.json"
"""Copilot reads it, but its name does not say whom it was written for."""
FORMATS = {name: host.plugins for name, host in CODING_AGENTS.items() if host.plugins}


class Definition(NamedTuple):
    """A plugin's own manifest, or one entry of a marketplace."""

    host: str
    folder: str
    manifest: str
    """From that folder."""
    top: str
    listed: dict[str, str]
    """Each path under `skills`, by what it leads to."""
    entry: int | None = None
    """Its number among the marketplace's entries."""
    is_strict: bool = True
    unreadable: str | None = None
    """Why the manifest is no JSON. Its author means a plugin all the same."""

    @property
    def is_entry(self) -> bool:
        return self.entry is not None


class Plugin(NamedTuple):
    host: str
    top: str
    manifest: str | None
    """From its top. Without one, only a marketplace makes it a plugin."""
    defined_at: str
    """The outermost folder whose manifest or marketplace names it."""


def plugins_of(snapshot: Snapshot, folder: str) -> list[Plugin]:
    """Those that load the skill in this folder, the innermost first."""

    def find() -> Iterator[Plugin]:
        above = folders_up(snapshot, folder)
        defined = [by_top for it in above if (by_top := _joined(snapshot, it))]
        for top in above:
            of_top = [part for by_top in defined for part in by_top.get(top, ())]
            for host, form in FORMATS.items() if of_top else ():
                parts = [part for part in of_top if part.host == host]
                own = next((part for part in parts if not part.is_entry), None)
                if any(_loads(snapshot, form, part, own, folder) for part in parts):
                    yield Plugin(host, top, own and own.manifest, parts[-1].folder)

    return snapshot.memo(("plugins of", folder), lambda: list(find()))


def defined_in(snapshot: Snapshot, folder: str) -> dict[str, list[Definition]]:
    """What the manifests of one folder say, by each plugin's top."""

    def read() -> dict[str, list[Definition]]:
        by_top: dict[str, list[Definition]] = {}
        for host, form in FORMATS.items():
            for definition in _definitions(snapshot, host, form, folder):
                by_top.setdefault(definition.top, []).append(definition)
        return by_top

    return snapshot.memo(("plugins defined", folder), read)


def _joined(snapshot: Snapshot, folder: str) -> dict[str, list[Definition]]:
    """A marketplace may have an entry for each skill of one folder. Joined, they cost no more than one."""

    def join(parts: list[Definition]) -> list[Definition]:
        kinds: dict[tuple[str, bool, bool], Definition] = {}
        for part in parts:
            kind = (part.host, part.is_entry, bool(part.listed))
            kinds.setdefault(kind, part._replace(listed={})).listed.update(part.listed)
        return list(kinds.values())

    by_top = defined_in(snapshot, folder)
    key = ("plugins joined", folder)
    return by_top and snapshot.memo(
        key, lambda: {top: join(it) for top, it in defined_in(snapshot, folder).items()}
    )


def _loads(
    snapshot: Snapshot, form: PluginFormat, part: Definition, own: Definition | None, folder: str
) -> bool:
    top, default = part.top, paths.join(part.top, DEFAULT_FOLDER)
    roots = [it for it in paths.ancestors(folder) if it in part.listed and paths.is_within(it, top)]
    if paths.is_within(folder, default) and _searches_default(snapshot, form, part):
        roots.append(default)
    if folder == top and form.may_be_one_skill and not snapshot.is_dir(default):
        roots += [] if (own.listed if own else any(map(snapshot.is_dir, part.listed))) else [top]
    return any(why_missed(snapshot, form.search, root, folder) is None for root in roots)


def _searches_default(snapshot: Snapshot, form: PluginFormat, part: Definition) -> bool:
    if not part.listed or part.top in part.listed:
        return True
    # Entries that share the marketplace's own folder divide its skills among them.
    is_dividing = part.is_entry and part.folder == part.top and any(map(snapshot.is_dir, part.listed))
    return form.adds_listed and not is_dividing


def _definitions(snapshot: Snapshot, host: str, form: PluginFormat, folder: str) -> Iterator[Definition]:
    for name in form.manifests:
        fields, why = _fields_or_why_none(snapshot, folder, name)
        # Other tools have a `plugin.json` too.
        if isinstance(fields.get("name"), str):
            listed = _listed(fields, folder) if form.lists_skills else {}
            yield Definition(host, folder, name, folder, listed)
            break
        if why and name != ANY_HOSTS_MANIFEST:
            yield Definition(host, folder, name, folder, {}, unreadable=why)
            break
    if form.marketplace is None:
        return
    fields, why = _fields_or_why_none(snapshot, folder, form.marketplace)
    if why:
        yield Definition(host, folder, form.marketplace, folder, {}, unreadable=why)
    entries, metadata = fields.get("plugins"), fields.get("metadata")
    base = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
    for number, entry in enumerate(entries if isinstance(entries, list) else ()):
        if isinstance(entry, dict) and isinstance(source := entry.get("source"), str):
            is_bare = isinstance(base, str) and not source.startswith(".")
            top = resolve(folder, f"{base}/{source}" if is_bare else source)
            is_strict = entry.get("strict") is not False
            yield Definition(host, folder, form.marketplace, top, _listed(entry, top), number, is_strict)


def read_manifest(snapshot: Snapshot, folder: str, name: str) -> dict[str, Any]:
    return _fields_or_why_none(snapshot, folder, name)[0]


def _fields_or_why_none(snapshot: Snapshot, folder: str, name: str) -> tuple[dict[str, Any], str | None]:
    """There is a reason only if the file is there, and is no JSON."""
    text = snapshot.text(paths.join(folder, name))
    try:
        fields = None if text is None else parse_json(text)
    except ValueError as error:
        return {}, str(error)
    return fields if isinstance(fields, dict) else {}, None


def paths_in(fields: object) -> list[str]:
    """Those under `skills` in a manifest or an entry, as they are written."""
    value = fields.get("skills") if isinstance(fields, dict) else None
    return [it for it in (value if isinstance(value, list) else [value]) if isinstance(it, str)]


def _listed(fields: dict[str, Any], top: str) -> dict[str, str]:
    return {resolve(top, it): it for it in paths_in(fields)}


def resolve(folder: str, written: str) -> str:
    return os.path.normpath(os.path.join(folder, written.replace("\0", "")))
