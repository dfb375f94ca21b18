"""The lists of skills in a descriptor, such as an orchestrator's."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.skills.descriptor import JS_SPACE, Descriptor
from cskill.skills.kind import Section

_BULLET = lazy_pattern(rf"[{JS_SPACE}]*(?:[-*+][{JS_SPACE}]*)?")
_DECORATION = "`*\"'"


class AllowedName(NamedTuple):
    text: str
    """All of the line but its bullet and any marks around it, which the runtime's comparison drops too."""
    offset: int


def allowed_names(descriptor: Descriptor, sections: Iterable[Section]) -> Iterator[AllowedName]:
    for section in sections:
        key = descriptor.first_key(section.keys)
        for line in descriptor.lines_of(key) if key else ():
            bullet = _BULLET.match(line.text)
            rest = line.text[bullet.end() if bullet else 0 :].lstrip(_DECORATION)
            text = rest.rstrip(JS_SPACE + _DECORATION)
            if re.search("[a-zA-Z0-9_]", text) and not text.startswith("<!--"):
                yield AllowedName(text, line.end - len(rest))
