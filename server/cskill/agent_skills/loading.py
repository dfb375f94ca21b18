"""Will it load? Compares what each host reads with what the author wrote."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from cskill import contract
from cskill.agent_skills.bounded_yaml import TooLarge, yaml_or_none
from cskill.agent_skills.front_matter import Entry, amendments, find_front_matter
from cskill.agent_skills.installation import installation_of
from cskill.agent_skills.placement import place
from cskill.agent_skills.readings import Dropped, Reading, read_as
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import FILE_START, LineIndex, Span, decode
from cskill.contract.coding_agents import CODING_AGENTS
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.skills.model import Skill

Cause = TypeVar("Cause")

_LONGEST_QUOTE = 60
_MOST_AMENDMENTS = 40


class Misreading(NamedTuple):
    what: str
    """Completes "… reads"."""
    why: str
    span: Span
    is_from_body: bool = False


class Header:
    """One text of a `SKILL.md`, as its author and as the hosts see it. Raises `TooLarge`."""

    def __init__(self, skill: Skill, data: bytes, hosts: list[str], is_for_library: bool) -> None:
        self.skill = skill
        self.data = data
        self.hosts = hosts
        self.is_for_library = is_for_library
        self.lines = LineIndex(decode(data))
        self.readings = {host: read_as(host, data, skill.name) for host in hosts}
        self.front = find_front_matter(self.lines)

    @cached_property
    def refusals(self) -> dict[Dropped, list[str]]:
        dropped = {host: it for host, it in self.readings.items() if isinstance(it, Dropped)}
        return _grouped({host: it for host, it in dropped.items() if not it.is_wanted})

    @cached_property
    def misreadings(self) -> dict[Misreading, list[str]]:
        """Each thing that goes wrong, and the hosts in which it does."""
        found: dict[Misreading, list[str]] = {}
        for host, reading in self.readings.items():
            for wrong in self._misread(reading) if isinstance(reading, Reading) else ():
                found.setdefault(wrong, []).append(CODING_AGENTS[host].title)
        if self.is_for_library and self.front and self.skill.traits.title_of:
            title = self.skill.traits.title_of(self.data.decode(errors="replace")) or ""
            for entry in self.front.named("name")[:1]:
                if entry.meant and contract.normalise_name(title) != contract.normalise_name(entry.meant):
                    wrong = Misreading(
                        f"the name as {_quote(title)}", "it goes line by line", entry.value_span
                    )
                    found.setdefault(wrong, []).append(contract.LIBRARY)
        return found

    @property
    def is_lost(self) -> bool:
        return not any(isinstance(reading, Reading) for reading in self.readings.values())

    @property
    def trouble(self) -> tuple[int, int]:
        return sum(map(len, self.refusals.values())), sum(map(len, self.misreadings.values()))

    def _misread(self, reading: Reading) -> Iterator[Misreading]:
        names, descriptions = (self.front.named(key) if self.front else [] for key in ("name", "description"))
        if reading.is_from_body:
            span = descriptions[0].value_span if descriptions else FILE_START
            yield Misreading(
                f"the description as {_quote(reading.description)}", self._why_unused(), span, True
            )
            return
        for entries, value in ((names, reading.name), (descriptions, reading.description)):
            read = " ".join(value.split())
            # A host that falls back on the folder's name loses nothing.
            is_harmless = entries is names and read == self.skill.name
            if entries and entries[0].meant and not (is_harmless or _is_as_meant(entries[0], read)):
                yield _difference(entries, read)

    def _why_unused(self) -> str:
        front = self.front
        if front is None:
            return "the file has no front matter"
        if front.first or not front.is_closed:
            return "`---` is not the first line" if front.first else "no `---` line closes the front matter"
        if not any(entry.meant and entry.key == "description" for entry in front.entries):
            return "the front matter has no `description`"
        if early := next((at for at in range(1, front.last) if "---" in self.lines.line(at)), None):
            return f"it ends the front matter at the `---` in line {early + 1}"
        if yaml_or_none("\n".join(map(self.lines.line, range(1, front.last)))) is None:
            return "the front matter is not valid YAML"
        return "YAML does not give it one as text"


class Readings(NamedTuple):
    header: Header
    overlooked: dict[str, list[str]]
    """Each reason for never opening the file, with the hosts that have it."""
    fixes: list[tuple[Fix, Header]]
    """Each with what it leaves."""
    made_for: str | None
    """The title of the host in whose folder or plugin the skill lies."""


def read_header(snapshot: Snapshot, skill: Skill, data: bytes, *, is_for_library: bool) -> Readings | Fault:
    hosts, overlooked = place(snapshot, skill)
    try:
        header = Header(skill, data, [host for host in hosts if host not in overlooked], is_for_library)
        if not any(header.trouble):
            return Readings(header, _grouped(overlooked), [], None)
        installation = installation_of(snapshot, skill)
        is_made_for = hosts and (installation.is_plugin or installation.project)
        made_for = CODING_AGENTS[hosts[0]].title if is_made_for else None
        return Readings(header, _grouped(overlooked), list(_fixes(header)), made_for)
    except TooLarge as error:
        message = f"The front matter was not checked: it {error}."
        return Fault("limit-exceeded", message, skill.descriptor_path, FILE_START)


def _fixes(header: Header) -> Iterator[tuple[Fix, Header]]:
    """Each amendment that leaves less trouble, with what it leaves."""
    lines, skill = header.lines, header.skill
    body = header.data.removeprefix(BOM_UTF8)
    if lines.text.encode() != body:
        return
    mark = header.data[: len(header.data) - len(body)]
    candidates = {Fix("Remove the byte order mark", True, unmarks=(skill.descriptor_path,)): body}
    for title, is_safe, span, text in islice(amendments(lines, header.front, skill.name), _MOST_AMENDMENTS):
        amended = lines.text[: lines.offset(*span[:2])] + text + lines.text[lines.offset(*span[2:]) :]
        fix = Fix(title, is_safe, (Edit(skill.descriptor_path, span, text),))
        candidates[fix] = mark + amended.encode(errors="replace")
    for fix, data in candidates.items():
        after = Header(skill, data, header.hosts, header.is_for_library)
        if after.trouble < header.trouble:
            yield fix, after


def _is_as_meant(entry: Entry, read: str) -> bool:
    """A name loses nothing with its capitals, spaces and signs, and a description if its quotes are kept."""
    if entry.key == "name":
        return re.sub(r"[\W_]", "", read.lower()) == re.sub(r"[\W_]", "", entry.meant.lower())
    return read == entry.meant or (read == entry.written and not read.startswith(("|", ">")))


def _difference(entries: list[Entry], read: str) -> Misreading:
    entry = entries[0]
    key, lost = entry.key.lower(), entry.meant.removeprefix(read).lstrip() if read else ""
    if len(entries) > 1:
        return Misreading(f"the {key} as {_quote(read)}", "the key is there twice", entry.value_span)
    if lost.startswith("#"):
        return Misreading(
            f"the {key} only up to ` #`",
            "that starts a comment unless the value is in quotes",
            entry.value_span,
        )
    if lost.startswith("---"):
        return Misreading(f"the {key} only up to `---`", "it ends the front matter there", entry.value_span)
    return Misreading(f"the {key} as {_quote(read)}, not as it is written", "", entry.value_span)


def _grouped(by_host: Mapping[str, Cause]) -> dict[Cause, list[str]]:
    found: dict[Cause, list[str]] = {}
    for host, reason in by_host.items():
        found.setdefault(reason, []).append(CODING_AGENTS[host].title)
    return found


def _quote(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'
