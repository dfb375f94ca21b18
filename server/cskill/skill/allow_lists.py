"""The lists of skills in an orchestrator's `oskill.md`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.skill.descriptor import JS_SPACE, Descriptor

ALLOWED_KEYS = ("allowed-skills", "skill-allowlist", "skill-allow-list", "skills")
PREPARATION_KEYS = ("allowed-prep-skills", "allowed-preparation-skills", "prep-skills")
"""Of each list's spellings, the runtime reads the first that has any text."""

_BULLET = re.compile(rf"[{JS_SPACE}]*(?:[-*+][{JS_SPACE}]*)?")
_DECORATION = "`*\"'"


class AllowedName(NamedTuple):
    text: str
    """All of the line but its bullet and any marks around it, which the runtime's comparison drops too."""
    offset: int


def list_key(descriptor: Descriptor, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key in descriptor.sections), None)


def allowed_names(descriptor: Descriptor) -> Iterator[AllowedName]:
    for keys in (ALLOWED_KEYS, PREPARATION_KEYS):
        key = list_key(descriptor, keys)
        for line in descriptor.lines_of(key) if key else ():
            bullet = _BULLET.match(line.text)
            rest = line.text[bullet.end() if bullet else 0 :].lstrip(_DECORATION)
            text = rest.rstrip(JS_SPACE + _DECORATION)
            if re.search("[a-zA-Z0-9_]", text) and not text.startswith("<!--"):
                yield AllowedName(text, line.end - len(rest))
