"""Where the rest of a descriptor names a field. The planner reads all of it, not only Input Format."""

import re
from collections.abc import Iterator

from cskill.base.json_keys import Keys, json_words
from cskill.base.lazy_pattern import lazy_pattern
from cskill.skills.descriptor import Descriptor
from cskill.skills.input_format.model import InputFormat

_OF_THE_RESULT = lazy_pattern(r"(?i)\b(outputs?|returns?|results?|responses?)\b")
_BRACES = lazy_pattern(r'"(?:\\.|[^"\\\n])*"|[{}]')
_QUOTED_NAME = lazy_pattern(r"`([\w$-]+)`")
_LOOK_BACK = 300


def mentions(descriptor: Descriptor, input_format: InputFormat) -> Iterator[tuple[Keys, int]]:
    """The keys of objects that look like prompts, and names in backticks that only one field has."""
    top = {field.name for field in input_format.members()}
    by_name: dict[str, list[Keys]] = {}
    for field in input_format.fields:
        by_name.setdefault(field.name, []).append(field.keys)
    for text, start, end in _sections(descriptor):
        for opening, closing in _objects(text, start, end):
            keys = [word for word in json_words(text[opening:closing]) if word.is_key]
            is_prompt = all(word.text in top for word in keys if not word.within)
            if is_prompt and not _is_of_the_result(text, start, opening):
                yield from (((*word.within, word.text), opening + word.offset) for word in keys)
        for name in _QUOTED_NAME.finditer(text, start, end):
            if len(by_name.get(name[1], ())) == 1 and not _is_of_the_result(text, start, name.start()):
                yield by_name[name[1]][0], name.start(1)


def _sections(descriptor: Descriptor) -> Iterator[tuple[str, int, int]]:
    """But for those on the result, and what is under them."""
    skipped_level = None
    for heading in descriptor.headings:
        if skipped_level is None or heading.level <= skipped_level:
            skipped_level = (
                heading.level if heading.level > 1 and _OF_THE_RESULT.search(heading.text) else None
            )
        if skipped_level is None:
            yield heading.source, heading.line.end, heading.end


def _objects(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    opened: list[int] = []
    for token in _BRACES.finditer(text, start, end):
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            opening = opened.pop()
            yield from () if opened else [(opening, token.end())]


def _is_of_the_result(text: str, start: int, at: int) -> bool:
    """By the sentence that leads up to this place, or to its fence."""
    before = re.sub(r"\s*(?:```|~~~)\w*\s*\Z", "", text[max(start, at - _LOOK_BACK) : at])
    return bool(_OF_THE_RESULT.search(re.split(r"\. |(?<![:\r])\r?\n", before)[-1]))
