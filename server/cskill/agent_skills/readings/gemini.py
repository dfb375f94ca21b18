"""Gemini CLI reads the front matter as YAML and, if that gives no name and description, line by line."""

import re

from cskill.agent_skills.bounded_yaml import NotYaml, is_text_to_javascript
from cskill.agent_skills.readings.javascript import fenced, parse_as_javascript
from cskill.agent_skills.readings.model import Dropped, Reading, lacking, unfenced
from cskill.skills.descriptor import JS_SPACE


def read(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace")
    if (front := fenced(text)) is None:
        return unfenced(text)
    fields = _as_yaml(front) or _by_line(front)
    if missing := [key for key in ("description", "name") if key not in fields]:
        return lacking(missing[0], front)
    return Reading(re.sub(r'[:\\/<>*?"|]', "-", fields["name"]), fields["description"])


def _as_yaml(front: str) -> dict[str, str]:
    try:
        root = parse_as_javascript(front)
    except NotYaml:
        return {}
    values = {key: value for key in ("name", "description") for value in root.values_of(key)}
    texts = {key: value.text or "" for key, value in values.items() if is_text_to_javascript(value)}
    return texts if len(texts) == 2 else {}


def _by_line(front: str) -> dict[str, str]:
    """Where YAML fails, the last line that starts with each key counts, however far it is indented."""
    fields: dict[str, str] = {}
    continues = False
    for line in re.split(r"\r?\n", front):
        if continues and re.match(r"[ \t]+\S", line):
            fields["description"] = f"{fields['description']} {line.strip(JS_SPACE)}".lstrip(" ")
        else:
            key, colon, value = line.lstrip(JS_SPACE).partition(":")
            fields |= {key: value.strip(JS_SPACE)} if colon else {}
            continues = bool(colon) and key == "description"
    return fields
