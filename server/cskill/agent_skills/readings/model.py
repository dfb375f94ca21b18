"""What a host makes of a file. Hosts that drop it for one fault give the same reason."""

import re
from typing import NamedTuple

from cskill.agent_skills.bounded_yaml import NotYaml, YamlNode


class Reading(NamedTuple):
    name: str
    description: str
    is_from_body: bool = False
    """The description is the body's first line, for want of a usable one."""


class Dropped(NamedTuple):
    reason: str
    """Completes "… drops this skill, because"."""
    line: int = 0
    is_wanted: bool = False
    """The author asked for it."""


def unfenced(text: str) -> Dropped:
    if text.startswith("\ufeff"):
        return Dropped("the file starts with a byte order mark")
    if "\0" in text[:8]:
        return Dropped("the file is saved as UTF-16")
    if "\r" in text and "\n" not in text:
        return Dropped("its lines end in CR alone")
    if not text.lstrip().startswith("---"):
        return Dropped("it has no front matter")
    if not re.match(r"---\r?\n", text):
        return Dropped("its first line is not exactly `---`")
    if re.match(r"---\r?\n---", text):
        return Dropped("its front matter is empty")
    return Dropped("no `---` line closes its front matter")


def not_yaml(error: NotYaml, front: str) -> Dropped:
    """The front matter starts on the file's second line."""
    lines = front.rstrip().split("\n")
    at = min(error.line, len(lines) - 1)
    plain = re.match(r"""([\w-]+):\s+[^\s'"|>].*:(\s|$)""", lines[at])
    if plain and "mapping values" in str(error):
        return Dropped(
            f"YAML does not allow a colon and a space in the {plain[1]}, unless it is in quotes", at + 1
        )
    keys = re.findall(r"(?m)^([\w-]+):", "\n".join(lines[: at + 1]))
    where = f" at `{keys[-1]}`" if keys else ""
    return Dropped(f"its front matter is not valid YAML{where} ({error})", at + 1)


def lacking(key: str, front: str) -> Dropped:
    return Dropped(f"it has no `{key}`", line_of(key, front))


def not_text(key: str, node: YamlNode, front: str) -> Dropped:
    if node.is_null:
        return (
            lacking(key, front)
            if key in ("name", "description")
            else Dropped(f"`{key}` is empty", node.line + 1)
        )
    shape = "a table" if node.is_mapping else "a list" if node.text is None else "a number, date or boolean"
    return Dropped(f"YAML reads `{key}` as {shape}, and not as text", line_of(key, front))


def line_of(key: str, front: str) -> int:
    lines = enumerate(front.lower().split("\n"), 1)
    return next((at for at, line in lines if line.startswith(f"{key}:")), 0)
