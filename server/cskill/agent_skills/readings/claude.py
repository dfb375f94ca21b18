"""Claude Code never drops a skill. What it cannot read, it takes from the folder and the body."""

import re

from cskill.agent_skills.bounded_yaml import YamlNode, yaml_or_none
from cskill.agent_skills.readings.javascript import joined_pairs
from cskill.agent_skills.readings.model import Reading
from cskill.base.lazy_pattern import lazy_pattern

_LONGEST_FALLBACK = 100
_ENTRY = lazy_pattern(r"(?m)^([A-Za-z_-]+):[ \t]+(\S[^\r\n]*)$")
_DOUBTFUL = lazy_pattern(r"""^["'|>!]|^[*&]\S|^\[(?!.*\]\s*$)| #""")
_LEAD = "\ue000"


def read(data: bytes, folder_name: str) -> Reading:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    # The closing `---` need not start a line.
    match = re.match(r"(?s)---\s*\n(.*?)---\s*", text) if text.find("---", 3) > 0 else None
    front, body = (match[1], text[match.end() :]) if match else ("", text)
    root = _parse(front) or _second_try(front) or YamlNode(0)
    name, description = (
        next(
            ("" if it.is_null else (it.text or "").lstrip(_LEAD) for it in reversed(root.values_of(key))), ""
        )
        for key in ("name", "description")
    )
    name = name if re.fullmatch(r"[\w.:-]+", name) else folder_name
    if description.strip():
        return Reading(name, description.strip())
    first = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip()) or "Skill"
    limit = _LONGEST_FALLBACK
    return Reading(name, first if len(first) <= limit else f"{first[: limit - 3]}...", is_from_body=True)


def _parse(front: str) -> YamlNode | None:
    # Its parser lets a plain value start with these signs, and ours only with a letter before them.
    return yaml_or_none(re.sub(r"(?m)^([\w-]+ *:\s+)(?=[],}])", rf"\1{_LEAD}", joined_pairs(front)))


def _second_try(front: str) -> YamlNode | None:
    """It forgives tabs, and quotes each value that has a sign of YAML's, even the `>` of a block."""
    spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), front)
    root = _parse(_ENTRY.sub(_quoted, spaced))
    if root or "\r" not in front:
        return root
    # That passes over lines that end in CR LF. It quotes those too, unless that could change their meaning.
    spaced = spaced.replace("\r\n", "\n")
    if any(_DOUBTFUL.search(it[2]) and _quoted(it) != it[0] for it in _ENTRY.finditer(spaced)):
        return None
    return _parse(_ENTRY.sub(_quoted, spaced))


def _quoted(entry: re.Match[str]) -> str:
    key, value = entry.groups()
    is_quoted = value.startswith(("'", '"')) and value.endswith(value[0])
    is_list = value.startswith("[") and value.endswith("]") and yaml_or_none(value)
    if is_quoted or is_list or not re.search(r"[][{}*&#!|>%@`]|: ", value):
        return entry[0]
    return f"{key}: '" + value.replace("'", "''") + "'"
