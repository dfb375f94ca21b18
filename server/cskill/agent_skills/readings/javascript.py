"""What the hosts that are written in JavaScript share."""

import json
import re

from cskill.agent_skills.bounded_yaml import (
    NotYaml,
    YamlNode,
    is_text_to_javascript,
    parse_yaml,
    yaml_or_none,
)
from cskill.agent_skills.readings.model import Dropped, Reading, lacking, not_text

_STANDARD_TAG = "tag:yaml.org,2002:"


def fenced(text: str) -> str | None:
    match = re.match(r"(?s)---\r?\n(.*?)\r?\n---", text)
    return match and match[1]


def joined_pairs(front: str) -> str:
    """JavaScript reads an emoji that is escaped as two halves, which libyaml refuses."""
    if "\\u" not in front or yaml_or_none(front):
        return front
    return re.sub(
        r"(?i)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}", lambda it: json.loads(f'"{it[0].lower()}"'), front
    )


def parse_as_javascript(front: str, *, allows_any_tag: bool = False) -> YamlNode:
    """As js-yaml and yaml read it. Raises `NotYaml`."""
    # To them, a tab may stand before nothing or before a comment.
    root = parse_yaml(joined_pairs(re.sub(r"(?m)^\t[ \t]*(?=#|\r?$)", "", front)) + "\n")
    root.refuse_repeated_keys()
    for node in () if allows_any_tag else root.walk():
        if node.tag not in (None, "!") and _STANDARD_TAG not in str(node.tag):
            raise NotYaml(f"`{node.tag}` is read as a tag", node.line)
    return root


def texts_of(root: YamlNode, front: str, *, knows_dates: bool = True) -> Reading | Dropped:
    """For a host that needs both a name and a description."""
    texts = {}
    for key in ("description", "name"):
        if not (values := root.values_of(key)):
            return lacking(key, front)
        if not is_text_to_javascript(values[0], knows_dates=knows_dates):
            return not_text(key, values[0], front)
        texts[key] = values[0].text or ""
    return Reading(texts["name"], texts["description"])
