"""Copilot reads strict YAML, and drops a skill if a field that it knows has another type or is too long."""

import re

from cskill.agent_skills.bounded_yaml import NotYaml, YamlNode, is_text_to_javascript, parse_yaml
from cskill.agent_skills.readings.model import Dropped, Reading, line_of, not_text, not_yaml, unfenced

_LONGEST = {"name": 64, "description": 1024}
_SWITCHES = ("user-invocable", "disable-model-invocation")
_FALLBACK_LINES = 3


def read(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    match = re.match(r"(?ms)---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", text)
    if match is None:
        return unfenced(text)
    front = match[1].removesuffix("\n").removesuffix("\r")
    try:
        root = parse_yaml(front)
        root.refuse_repeated_keys()
    except NotYaml as error:
        return not_yaml(error, front)
    fields = {key.text or "": value for key, value in root.pairs}
    for key, node in fields.items():
        if dropped := _refusal(key, node, front):
            return dropped
    name, description = ((fields[key].text or "") if key in fields else None for key in _LONGEST)
    if name is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 _.:-]*", name.strip()):
        allowed = "letters, digits, spaces and `-_.:`, with a letter or digit first"
        return Dropped(f"a name may have only {allowed}", line_of("name", front))
    name = "-".join((name or folder_name).split())
    if description is not None:
        return Reading(name, description)
    lines = (line.strip() for line in text[match.end() :].split("\n"))
    prose = [line for line in lines if line and not line.startswith("#")]
    return Reading(name, " ".join(prose[:_FALLBACK_LINES]), is_from_body=True)


def _refusal(key: str, node: YamlNode, front: str) -> Dropped | None:
    if key in _SWITCHES:
        is_switch = node.is_plain and (node.text or "").lower() in ("true", "false")
        return None if is_switch else Dropped(f"`{key}` is neither `true` nor `false`", line_of(key, front))
    if key == "allowed-tools" and node.text is None and not node.is_mapping:
        odd = next(
            (tool for tool in node.children if not is_text_to_javascript(tool, knows_dates=False)), None
        )
        return odd and Dropped(f"an item of `{key}` is not text", odd.line + 1)
    if key not in (*_LONGEST, "allowed-tools", "argument-hint") or (key == "argument-hint" and node.is_null):
        return None
    if not is_text_to_javascript(node, knows_dates=False):
        return not_text(key, node, front)
    if key in _LONGEST and len((node.text or "").encode("utf-16-le")) // 2 > _LONGEST[key]:
        return Dropped(f"its {key} has more than {_LONGEST[key]:,} characters", line_of(key, front))
    return None
