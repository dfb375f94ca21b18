"""OpenCode reads the front matter with js-yaml, and tries again with each value that has a colon as text."""

import re

from cskill.agent_skills.bounded_yaml import NotYaml, YamlNode
from cskill.agent_skills.readings.javascript import fenced, parse_as_javascript, texts_of
from cskill.agent_skills.readings.model import Dropped, Reading, not_yaml, unfenced

_KEY_AFTER_QUOTES = r"""(?m)^([\w-]+ *: +(?:"[^"\\\n]*"|'[^'\n]*')) *(?=\w.*:(?:\s|$))"""


def read(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace")
    # Without a closing line, the whole file is taken for YAML.
    match = re.match(r"(?s)\ufeff?---[ \t]*\r?\n(.*?)(?:^---|\Z)", text, re.MULTILINE)
    if match is None:
        return unfenced(text)
    front = match[1]
    try:
        root = _parse(front.removesuffix("\n"))
    except NotYaml as error:
        try:
            root = _parse(_repaired(fenced(text) or "", error))
        except NotYaml:
            return not_yaml(error, front) if match[0].endswith("\n---") else unfenced(text)
    # It keeps a skill that has no description, but does not tell the model of it.
    return texts_of(root, front)


def _parse(front: str) -> YamlNode:
    """To its old js-yaml, a tab is no indentation, and a key may follow a quoted value on the same line."""
    try:
        return parse_as_javascript(front)
    except NotYaml as error:
        apart = re.sub(_KEY_AFTER_QUOTES, "\\1\n", front)
        try:
            return parse_as_javascript(re.sub(r"(?m)^\t[ \t]*", "", apart))
        except NotYaml:
            raise error from None


def _repaired(front: str, error: NotYaml) -> str:
    def as_block(match: re.Match[str]) -> str:
        value = match[2].strip()
        return (
            f"{match[1]}: |-\n  {value}"
            if ":" in value and not value.startswith(("'", '"', "? "))
            else match[0]
        )

    if not front:
        raise error
    return re.sub(r"(?ma)^([A-Za-z_]\w*)[ \t]*:(.*)", as_block, front.replace("\r\n", "\n"))
