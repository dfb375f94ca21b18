"""An Agent Skill: instructions in the format that coding agents read too."""

import re

from cskill.contract.coding_agents import AGENT_DESCRIPTOR
from cskill.skills.kind import Kind


def _title(text: str) -> str | None:
    """The library knows no YAML. Any line of the front matter that starts with `name:` counts."""
    lines = [line.strip("\ufeff \t\r") for line in text.lstrip("\ufeff \t\r\n").split("\n")]
    end = lines.index("---", 1) if lines[0] == "---" and "---" in lines[1:] else 0
    names = [match[1].strip() for line in lines[:end] if (match := re.fullmatch(r"name\s*:(.*)", line))]
    headings = (line[1:].strip() for line in lines[end:] if re.match(r"#\s", line))
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", "".join(names[-1:])) or next(headings, None)


KIND = Kind(
    "skill",
    AGENT_DESCRIPTOR,
    "anthropic",
    rank=6,
    is_split_at_headings=False,
    is_skill_md=True,
    can_run=True,
    has_template=True,
    title_of=_title,
)
