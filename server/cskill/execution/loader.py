"""The one loader's first half: which file to import, or why the runtime would refuse.

A child does the rest.
"""

import re
from typing import Any, NamedTuple

from cskill import contract
from cskill.base.advice import Wording
from cskill.base.text import utf16_codec
from cskill.contract.runtime import Runtime
from cskill.execution.catalogue import record_of
from cskill.execution.outcome import Failure, Frame, Phase
from cskill.files.disk import Unreadable
from cskill.files.snapshot import Snapshot
from cskill.languages.known import DEFAULT_LANGUAGE, language_of
from cskill.skills.descriptor import read_descriptor
from cskill.skills.library import find_entry
from cskill.skills.model import Skill


class Target(NamedTuple):
    """A skill that is fit to be loaded."""

    language: str
    entry: str
    """For a skill with no code, its descriptor."""
    record: dict[str, Any]


def target_of(snapshot: Snapshot, skill: Skill, runtime: Runtime, wording: Wording) -> Target | Failure:
    def refuse(phase: Phase, message: str) -> Failure:
        return Failure(phase, message, frames=(Frame(skill.descriptor_path, 0, 0),))

    if skill.is_agent:
        record = {"type": skill.traits.record_type, "shortName": skill.name, "skillDir": skill.folder}
        return Target(DEFAULT_LANGUAGE.name, skill.descriptor_path, record)
    if problem := _descriptor_problem(snapshot, skill, runtime):
        return refuse("descriptor", problem)
    if not skill.traits.has_code:
        return Target(DEFAULT_LANGUAGE.name, skill.descriptor_path, record_of(snapshot, skill, runtime))
    entry = find_entry(snapshot, skill, runtime)
    if entry is None:
        has_specs = snapshot.is_dir(skill.path(contract.SPECS_FOLDER))
        advice = wording.sentence("generate" if has_specs else "check")
        return refuse(
            "load", f"The skill has no entry: none of {', '.join(runtime.entries)} is a file. {advice}."
        )
    special = re.search(r"[#?%]", skill.folder)
    if special and runtime.certainly(lambda profile: not profile.escapes_entry_path):
        return refuse(
            "load",
            f"The {runtime.name} runtime cannot load a skill with `{special[0]}` in its path, "
            "because it takes the path for a URL without escaping it. Rename the folder.",
        )
    return Target(language_of(entry).name, skill.path(entry), record_of(snapshot, skill, runtime))


def _descriptor_problem(snapshot: Snapshot, skill: Skill, runtime: Runtime) -> str | None:
    if not snapshot.is_file(skill.path(skill.traits.descriptor)):
        return f"The runtime ignores {skill.descriptor_name}. Rename it to {skill.traits.descriptor}."
    data = snapshot.read(skill.descriptor_path)
    if isinstance(data, Unreadable):
        return f"Cannot read {skill.descriptor_name}: {data.reason}."
    if not skill.traits.has_code:
        return None
    is_required = not runtime.doubt and runtime.certainly(lambda profile: profile.requires_input_format)
    if not is_required or contract.INPUT_FORMAT in read_descriptor(snapshot, skill).sections:
        return None
    if utf16_codec(data):
        advice = "The file is saved as UTF-16; save it as UTF-8."
    elif b"\r" in data and b"\n" not in data:
        advice = "Its lines end in a lone CR; save it with LF or CRLF."
    else:
        advice = "Add a `## Input Format` heading with text right below it."
    return f"The runtime finds no Input Format text in {contract.DESCRIPTOR}, and refuses the skill. {advice}"
