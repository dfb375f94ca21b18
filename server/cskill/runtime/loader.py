"""The one loader's first half: which file to import, or why the runtime would refuse. Hosts do the rest."""

import re
from typing import Any, Literal, NamedTuple

from cskill.runtime.catalogue import record_of
from cskill.runtime.outcome import Failure, Frame, Phase
from cskill.skill import contract
from cskill.skill.contract import Runtime
from cskill.skill.model import Skill, find_entry, read_descriptor
from cskill.text import utf16_codec
from cskill.workspace.disk import Unreadable
from cskill.workspace.snapshot import Snapshot

Language = Literal["javascript", "python"]


class Target(NamedTuple):
    """A skill that is fit to be loaded."""

    language: Language
    entry: str
    record: dict[str, Any]


def target_of(snapshot: Snapshot, skill: Skill, runtime: Runtime) -> Target | Failure:
    def refuse(phase: Phase, message: str) -> Failure:
        return Failure(phase, message, frames=(Frame(skill.descriptor_path, 0, 0),))

    if problem := _descriptor_problem(snapshot, skill):
        return refuse("descriptor", problem)
    entry = find_entry(snapshot, skill)
    if entry is None:
        has_specs = snapshot.is_dir(skill.path(contract.SPECS_FOLDER))
        advice = (
            "`cskill generate` writes it from the specs." if has_specs else "`cskill check` may tell why."
        )
        return refuse(
            "load", f"The skill has no entry: none of {', '.join(contract.ENTRIES)} is a file. {advice}"
        )
    if runtime == "recursive" and (special := re.search(r"[#?%]", skill.folder)):
        return refuse(
            "load",
            f"The recursive runtime cannot load a skill with `{special[0]}` in its path, "
            "because it takes the path for a URL without escaping it. Rename the folder.",
        )
    language: Language = "python" if entry == contract.PYTHON_ENTRY else "javascript"
    return Target(language, skill.path(entry), record_of(snapshot, skill, runtime))


def _descriptor_problem(snapshot: Snapshot, skill: Skill) -> str | None:
    if not snapshot.is_file(skill.path(contract.DESCRIPTOR)):
        return f"The runtime ignores {skill.descriptor_name}. Rename it to {contract.DESCRIPTOR}."
    data = snapshot.read(skill.descriptor_path)
    if isinstance(data, Unreadable):
        return f"Cannot read {contract.DESCRIPTOR}: {data.reason}."
    if contract.INPUT_FORMAT in read_descriptor(snapshot, skill).sections:
        return None
    if utf16_codec(data):
        advice = "The file is saved as UTF-16; save it as UTF-8."
    elif b"\r" in data and b"\n" not in data:
        advice = "Its lines end in a lone CR; save it with LF or CRLF."
    else:
        advice = "Add a `## Input Format` heading with text right below it."
    return f"The runtime finds no Input Format text in {contract.DESCRIPTOR}, and refuses the skill. {advice}"
