"""Edits that several rules' fixes make."""

from cskill.diagnostics import Edit, Fix, Move
from cskill.skill import contract
from cskill.skill.model import Skill
from cskill.text import line_ending
from cskill.workspace.snapshot import Snapshot


def append_line(snapshot: Snapshot, path: str, text: str) -> Edit:
    """Add text after a blank line at the end of a file, with the file's own line ends."""
    lines = snapshot.lines(path)
    gap = "" if not lines.text else "\n" if lines.text.endswith(("\n", "\r")) else "\n\n"
    end = len(lines.text)
    return Edit(path, lines.span(end, end), f"{gap}{text}\n".replace("\n", line_ending(lines.text)))


def rename_descriptor(skill: Skill) -> Fix:
    name = contract.KINDS[skill.kind].descriptor
    return Fix(f"Rename to `{name}`", False, moves=(Move(skill.descriptor_path, skill.path(name)),))
