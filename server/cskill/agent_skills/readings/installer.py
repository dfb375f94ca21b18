"""The `skills` installer passes over a skill unless strict YAML gives it a name and a description."""

import re

from cskill.agent_skills.bounded_yaml import NotYaml
from cskill.agent_skills.readings.javascript import fenced, parse_as_javascript, texts_of
from cskill.agent_skills.readings.model import Dropped, Reading, lacking, not_yaml, unfenced
from cskill.skills.descriptor import JS_SPACE


def read(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace")
    if (front := fenced(text)) is None:
        return unfenced(text)
    try:
        root = parse_as_javascript(front, allows_any_tag=True)
    except NotYaml as error:
        return not_yaml(error, front)
    for internal in (it for metadata in root.values_of("metadata") for it in metadata.values_of("internal")):
        if internal.is_plain and internal.text in ("true", "True", "TRUE"):
            return Dropped("it is marked `internal`", internal.line + 1, is_wanted=True)
    reading = texts_of(root, front, knows_dates=False)
    if isinstance(reading, Dropped):
        return reading
    if not (reading.name and reading.description):
        return lacking("name" if reading.description else "description", front)
    name, description = (re.sub(r"[\r\n]+", " ", it).strip(JS_SPACE) for it in reading[:2])
    return Reading(name, description)
