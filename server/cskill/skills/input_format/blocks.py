"""Splits Input Format into bullets, table rows, fences and prose, each with the words that introduce it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.skills.descriptor import Line, fence_after

_BULLET = lazy_pattern(r"(\s*)(?:[-*+•]|\d+[.)])\s+")


class Block(NamedTuple):
    kind: Literal["bullet", "row", "fence", "prose"]
    text: str
    """Line ends are spaces, except in a fence, so that offsets hold."""
    offset: int
    lead_in: str
    """The prose or the bullet before it."""
    indent: int = 0
    head: str = ""
    """For a row: the first of its table."""
    line: int = 0


def blocks_of(lines: Sequence[Line]) -> list[Block]:
    blocks: list[Block] = []
    prose = ""
    for block in _plain_blocks(lines):
        last = blocks[-1] if blocks else None
        is_under_bullet = block.kind == "fence" and last and last.kind == "bullet"
        is_next_row = last and last.kind == "row" and block.line == last.line + 1
        head = "" if block.kind != "row" else last.head if last and is_next_row else block.text
        blocks.append(block._replace(lead_in=last.text if last and is_under_bullet else prose, head=head))
        prose = block.text if block.kind == "prose" else prose
    return blocks


def _plain_blocks(lines: Sequence[Line]) -> Iterator[Block]:
    block: Block | None = None
    fence = ""
    for number, (offset, text) in enumerate(lines):
        trimmed, was_fenced = text.strip(), bool(fence)
        if trimmed.startswith(("```", "~~~")):
            fence = fence_after(trimmed, fence)
        bullet, indent = _BULLET.match(text), len(text) - len(text.lstrip())
        if fence and was_fenced:
            block = _continued(block, offset, text, "\n") if block else Block("fence", text, offset, "")
        elif block and trimmed and not (bullet or fence) and _runs_on(block, trimmed, indent):
            block = _continued(block, offset, text, " ")
        else:
            yield from [block] if block else ()
            if fence or was_fenced or not trimmed:
                block = None
            elif bullet:
                depth = len(bullet[1].expandtabs(4))
                block = Block("bullet", text[bullet.end() :], offset + bullet.end(), "", depth)
            else:
                block = Block(
                    "row" if trimmed[0] == "|" else "prose", text[indent:], offset + indent, "", line=number
                )
    yield from [block] if block else ()


def _runs_on(block: Block, line: str, indent: int) -> bool:
    """Whether a bullet, a sentence or a sample with no fence was wrapped."""
    if block.kind != "prose":
        return block.kind == "bullet" and indent > 0
    is_item = re.match(r"\||[`*]+[\w.]+[`*]+\s*[:(]", line)
    is_open = block.text.count("{") > block.text.count("}")
    return is_open or not (is_item or block.text.rstrip("* ").endswith((".", ":", "}")))


def _continued(block: Block, offset: int, text: str, line_end: str) -> Block:
    gap = offset - block.offset - len(block.text)
    return block._replace(text=block.text + line_end.rjust(gap, "\r" if line_end == "\n" else " ") + text)
