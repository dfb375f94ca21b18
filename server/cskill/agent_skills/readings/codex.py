"""Codex reads the front matter into a typed record, and tries again with values quoted."""

import re

from cskill.agent_skills.bounded_yaml import NotYaml, YamlNode, parse_yaml, yaml_or_none
from cskill.agent_skills.readings.model import (
    Dropped,
    Reading,
    lacking,
    line_of,
    not_text,
    not_yaml,
    unfenced,
)

_LONGEST_NAME = 64


class _WrongShape(NotYaml):
    """It is YAML, but does not fit the record."""


def read(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace")
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    end = next((at for at, line in enumerate(lines) if at and line.strip() == "---"), 0)
    if lines[0].strip() != "---" or end < 2:
        return unfenced(text)
    if text.encode() != data:
        return Dropped("the file is not UTF-8", text[: text.index("\ufffd")].count("\n"))
    front = "\n".join(lines[1:end])
    reading = _fields(front)
    if isinstance(reading, Dropped):
        second = _fields("\n".join(_repaired(lines[1:end])))
        if isinstance(second, Dropped):
            return reading
        reading = second
    name = reading.name or " ".join(folder_name.split())
    if len(name) > _LONGEST_NAME:
        return Dropped(f"its name has more than {_LONGEST_NAME} characters", line_of("name", front))
    return Reading(name, reading.description) if reading.description else lacking("description", front)


def _fields(front: str) -> Reading | Dropped:
    try:
        root = _record(parse_yaml(front), "its front matter")
        metadata = _record(_field(root, "metadata"), "`metadata`")
        fields = {key: _field(root, key) for key in ("name", "description")}
        fields["short-description"] = _field(metadata, "short-description")
    except _WrongShape as error:
        return Dropped(str(error), error.line + 1)
    except NotYaml as error:
        return not_yaml(error, front)
    for key, node in fields.items():
        if node.text is None:
            return not_text(key, node, front)
    name, description, _ = ("" if it.is_null else " ".join((it.text or "").split()) for it in fields.values())
    return Reading(name, description)


def _field(parent: YamlNode, key: str) -> YamlNode:
    first, *others = parent.values_of(key) or [YamlNode(0, "", is_plain=True)]
    if others:
        raise NotYaml(f"`{key}` is there twice", others[0].line)
    return first


def _record(node: YamlNode, name: str) -> YamlNode:
    if not node.is_mapping and not (node.is_plain and node.text == ""):
        raise _WrongShape(f"{name} is not a table of keys", node.line)
    if odd := next((key for key, _ in node.pairs if key.text is None), None):
        raise _WrongShape("a key is not text", odd.line)
    return node


def _repaired(lines: list[str]) -> list[str]:
    """Its second try quotes each value that has a colon, or that starts like broken YAML."""
    fixed, block_indent = [], None
    for line in lines:
        indent = len(line) - len(line.lstrip(" "))
        if block_indent is None or (line.strip() and indent <= block_indent):
            key, colon, rest = line.partition(":")
            value = re.split(r"\s#", rest)[0].strip() if key.strip() and rest[:1].isspace() else ""
            block_indent = indent if value.startswith(("|", ">")) else None
            is_broken = value.startswith(tuple("[{@`")) and yaml_or_none(value) is None
            if not value.startswith(tuple("|>'\"")) and (is_broken or re.search(r":\s", value)):
                line = key + colon + rest.replace(value, "'" + value.replace("'", "''") + "'", 1)
        fixed.append(line)
    return fixed
