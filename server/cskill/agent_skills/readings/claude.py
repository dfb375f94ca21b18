"""Claude Code never drops a skill. What it cannot read, it takes from the folder and the body."""

import re

from cskill.agent_skills.bounded_yaml import (
    YamlNode,
    yaml_or_none,
)
from cskill.agent_skills.readings.model import (
    Reading,
)

_LONGEST_FALLBACK = 100


def read(data: bytes, folder_name: str) -> Reading:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    # The closing `---` need not start a line.
    match = re.match(r"(?s)---\s*\n(.*?)---\s*", text) if text.find("---", 3) > 0 else None
    front, body = (match[1], text[match.end() :]) if match else ("", text)
    root = yaml_or_none(front) or yaml_or_none(_repaired(front)) or YamlNode(0)
    name, description = (
        next(("" if it.is_null else it.text or "" for it in reversed(root.values_of(key))), "")
        for key in ("name", "description")
    )
    name = name if re.fullmatch(r"[\w.:-]+", name) else folder_name
    if description.strip():
        return Reading(name, description.strip())
    first = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip()) or "Skill"
    limit = _LONGEST_FALLBACK
    return Reading(name, first if len(first) <= limit else f"{first[: limit - 3]}...", is_from_body=True)


def _repaired(front: str) -> str:
    """Its second try forgives tabs, and quotes each value that has a character with a meaning in YAML."""

    def quoted(match: re.Match[str]) -> str:
        value = match[2].rstrip()
        is_quoted = value.startswith(("'", '"')) and value.endswith(value[0])
        if is_quoted or not re.search(r"[][{}*&#!|>%@`]|: ", value):
            return match[0]
        return match[1] + "'" + value.replace("'", "''") + "'"

    spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), front)
    return re.sub(r"(?m)^([A-Za-z_-]+:[ \t]+)(\S[^\r\n]*)", quoted, spaced)
