"""Finds the prompts that Input Format gives as examples."""

import re
from collections.abc import Iterator

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.strict_json import parse_json
from cskill.skills.input_format.blocks import Block
from cskill.skills.input_format.model import Sample

EXAMPLES = lazy_pattern(r"(?i)\b(examples?|samples?|usage)\b[^.]*$")
OF_A_RESULT = lazy_pattern(r"(?i)\b(returns?|outputs?|responds?|responses?|gives)\b|→|[=-]>")
_GAP = lazy_pattern(r"\.\.\.|…|<[\w -]+>")
_OBJECT = lazy_pattern(r"\s*\{\s*(?:\}|//|[\"']?[\w$-]+[\"']?\s*[?:,}])")
_OPENING = lazy_pattern(r"`([^`]+)`|\"([^\"]+)\"\s*$")
_ONE = lazy_pattern(r'`[^`]+`|"[^"]+"')
_SEVERAL = lazy_pattern(
    rf"(?i:\bexamples?|\be\.g\.|such as)[,:]?\s+((?:{_ONE.pattern})(?:(?:,|,? or) (?:{_ONE.pattern}))*)"
)
_INLINE = lazy_pattern(
    r"`(\{[^`]*\})`|(?:^|\. )(?:Example|For example)[,:]?\s+`([^`]+)`|(?:^|: )(\{.*\})\.?$"
)


def samples_in(block: Block, has_fields: bool) -> Iterator[Sample]:
    """For a block that describes no field. Where there are fields, a quoted word may be a mere value."""
    text = block.text
    if block.kind == "fence":
        lines = list(re.finditer(r"[^\r\n]*\S[^\r\n]*", text))
        is_list = all(_OBJECT.match(it[0]) and it[0].rstrip().endswith("}") for it in lines) or (
            re.search(r"(?i)\b(examples|commands?|prompts)\b", block.lead_in)
            and not (_OBJECT.match(text) or re.match(r"[\w-]+: ", text))
        )
        parts = lines if is_list else re.finditer(r"(?ms)^\{.*?^\}(?=\s*^\{|\s*\Z)|\S.*", text)
        yield from (_sample(it[0], block.offset + it.start()) for it in parts)
    elif block.kind == "bullet" and EXAMPLES.search(block.lead_in) and not text.endswith(":"):
        opening = _OPENING.match(text) or re.search(r": `([^`]+)`", text)
        group = opening.lastindex or 0 if opening else 0
        yield _sample(
            opening[group] if opening else text, block.offset + (opening.start(group) if opening else 0)
        )
    elif not has_fields and block.kind == "bullet" and re.fullmatch(r"`[^`]+`", text.strip()):
        yield _sample(text.strip()[1:-1], block.offset + 1)
    elif (
        not has_fields
        and (several := _SEVERAL.search(text))
        and not OF_A_RESULT.search(text[: several.start()])
    ):
        yield from (
            _sample(it[0][1:-1], block.offset + it.start() + 1)
            for it in _ONE.finditer(text, *several.span(1))
        )
    else:
        for found in _INLINE.finditer(text):
            if OF_A_RESULT.search(text[: found.start()].rpartition(". ")[2]):
                break
            yield _sample(found[found.lastindex or 0], block.offset + found.start(found.lastindex or 0))


def _sample(text: str, offset: int) -> Sample:
    offset += len(text) - len(text.lstrip())
    text, is_json = text.strip(), bool(_OBJECT.match(text))
    is_complete = not _GAP.search(text)
    try:
        is_complete = is_complete and (not is_json or isinstance(parse_json(text), dict))
    except ValueError:
        is_complete = False
    return Sample(text, offset, is_json, is_complete)
