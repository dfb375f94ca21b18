"""The name and description that each coding agent takes from a `SKILL.md`, or why it drops the skill."""

import re
from collections.abc import Callable
from typing import NamedTuple

from cskill.agent_skills.bounded_yaml import (
    NotYaml,
    YamlNode,
    is_text_to_javascript,
    parse_yaml,
    yaml_or_none,
)
from cskill.skills.descriptor import JS_SPACE

_CODEX_NAME_LIMIT = 64
_CLAUDE_FALLBACK_LIMIT = 100
_STANDARD_TAG = "tag:yaml.org,2002:"


class Reading(NamedTuple):
    name: str
    description: str
    is_from_body: bool = False
    """The description is the body's first line, for want of a usable one."""


class Dropped(NamedTuple):
    reason: str
    """Completes "… drops this skill, because"."""
    line: int = 0


def read_as(host: str, data: bytes, folder_name: str) -> Reading | Dropped:
    """Raises `TooLarge`."""
    return _READERS[host](data, folder_name)


def _unfenced(text: str) -> Dropped:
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


def _codex(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace")
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    end = next((at for at, line in enumerate(lines) if at and line.strip() == "---"), 0)
    if lines[0].strip() != "---" or end < 2:
        return _unfenced(text)
    if text.encode() != data:
        return Dropped("the file is not UTF-8", text[: text.index("\ufffd")].count("\n"))
    try:
        name, description = _codex_fields("\n".join(lines[1:end]))
    except NotYaml as error:
        try:
            name, description = _codex_fields("\n".join(_as_codex_repairs(lines[1:end])))
        except NotYaml:
            return Dropped(str(error), min(error.line + 1, end - 1))
    name = name or " ".join(folder_name.split())
    if len(name) > _CODEX_NAME_LIMIT:
        return Dropped(f"its name has more than {_CODEX_NAME_LIMIT} characters", _line_of("name", lines))
    if not description:
        return Dropped("it has no `description`", _line_of("description", lines))
    return Reading(name, description)


def _line_of(key: str, lines: list[str]) -> int:
    return next((at for at, line in enumerate(lines) if line.lower().startswith(f"{key}:")), 0)


def _codex_fields(front: str) -> tuple[str, str]:
    """Codex reads into a typed record, so a field of another shape is as bad as broken YAML."""

    def field(parent: YamlNode, key: str) -> YamlNode:
        first, *others = parent.values_of(key) or [YamlNode(0, "", is_plain=True)]
        if others:
            raise NotYaml(f"`{key}` is there twice", others[0].line)
        return first

    def record(node: YamlNode, name: str) -> YamlNode:
        if not node.is_mapping and not (node.is_plain and node.text == ""):
            raise NotYaml(f"{name} is not a table of keys", node.line)
        if odd := next((key for key, _ in node.pairs if key.text is None), None):
            raise NotYaml("a key is not text", odd.line)
        return node

    def words(parent: YamlNode, key: str) -> str:
        node = field(parent, key)
        if node.text is None:
            raise NotYaml(f"YAML reads `{key}` as a {'table' if node.is_mapping else 'list'}", node.line)
        return "" if node.is_null else " ".join(node.text.split())

    try:
        root = parse_yaml(front)
    except NotYaml as error:
        raise NotYaml(f"its front matter is not valid YAML ({error})", error.line) from None
    words(record(field(record(root, "its front matter"), "metadata"), "`metadata`"), "short-description")
    return words(root, "name"), words(root, "description")


def _as_codex_repairs(lines: list[str]) -> list[str]:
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


def _gemini(data: bytes, folder_name: str) -> Reading | Dropped:
    text = data.decode(errors="replace")
    fenced = re.match(r"(?s)---\r?\n(.*?)\r?\n---", text)
    if fenced is None:
        return _unfenced(text)
    fields = _gemini_yaml(fenced[1]) or _gemini_lines(fenced[1])
    if missing := [f"`{key}`" for key in ("name", "description") if key not in fields]:
        return Dropped(f"it has no {' or '.join(missing)}")
    return Reading(re.sub(r'[:\\/<>*?"|]', "-", fields["name"]), fields["description"])


def _gemini_yaml(front: str) -> dict[str, str]:
    # To js-yaml, a tab may stand before nothing or before a comment.
    root = yaml_or_none(re.sub(r"(?m)^\t[ \t]*(?=#|\r?$)", "", front) + "\n")
    if root is None:
        return {}
    for node in root.walk():
        keys = [key.text for key, _ in node.pairs]
        if len(set(keys)) < len(keys) or (node.tag not in (None, "!") and _STANDARD_TAG not in str(node.tag)):
            return {}
    values = {key: value for key in ("name", "description") for value in root.values_of(key)}
    texts = {key: value.text or "" for key, value in values.items() if is_text_to_javascript(value)}
    return texts if len(texts) == 2 else {}


def _gemini_lines(front: str) -> dict[str, str]:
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


def _claude(data: bytes, folder_name: str) -> Reading:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    fenced = re.match(r"(?ms)---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", text)
    front, body = (fenced[1], text[fenced.end() :]) if fenced else ("", text)
    root = yaml_or_none(front) or yaml_or_none(_as_claude_repairs(front)) or YamlNode(0)
    name, description = (
        next(("" if it.is_null else (it.text or "").strip() for it in reversed(root.values_of(key))), "")
        for key in ("name", "description")
    )
    name = name if len(name.split()) == 1 else folder_name
    if description:
        return Reading(name, description)
    first = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip()) or "Skill"
    limit = _CLAUDE_FALLBACK_LIMIT
    return Reading(name, first if len(first) <= limit else f"{first[: limit - 3]}...", is_from_body=True)


def _as_claude_repairs(front: str) -> str:
    """Its second try forgives tabs, and quotes each value that has a character with a meaning in YAML."""

    def quoted(match: re.Match[str]) -> str:
        value = match[2].rstrip()
        is_quoted = value.startswith(("'", '"')) and value.endswith(value[0])
        if is_quoted or re.fullmatch(r"[|>][-+\d]*", value) or not re.search(r"[][{}*&#!|>%@`]|: ", value):
            return match[0]
        return match[1] + "'" + value.replace("'", "''") + "'"

    spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), front)
    return re.sub(r"(?m)^([A-Za-z_-]+:[ \t]+)(\S[^\r\n]*)", quoted, spaced)


_READERS: dict[str, Callable[[bytes, str], Reading | Dropped]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
}
