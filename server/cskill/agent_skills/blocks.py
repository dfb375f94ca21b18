"""The blocks of a Markdown page, as CommonMark finds them. What is inside HTML tags is Markdown too."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from cskill.base.lazy_pattern import lazy_pattern

_DEEP_NESTING = lazy_pattern(rb"(\n[-+*>\d.) \t]{150})[^\n]")
"""The parser's time grows with the depth of lists, for each later line. So what lies deeper is prose."""
_AS_LETTERS = bytes.maketrans(b"<[&\\\0\x0b\x0c", b"x" * 7)
"""With these hidden, there is no block of HTML and no definition of a link, which would swallow lines."""
_FENCE = lazy_pattern(r"`+|~+")
_BLOCK_EDGES = frozenset(("Paragraph", "Heading", "BlockQuote", "List", "Item", "CodeBlock", "Rule"))


class Block(NamedTuple):
    line: int
    text: str
    """Whole lines. In code, what a list or a quotation puts before each line has become spaces."""
    is_code: bool = False
    fence: str = ""
    """With a space for each character before it."""
    info: str = ""
    """What follows the opening fence."""


def blocks(page: str) -> Iterator[Block]:
    """Each paragraph, heading and block of code. Lines must end with LF."""
    line = counted = 0
    for start, end, code in _places(page):
        first, last = page.rfind("\n", 0, start) + 1, page.find("\n", max(start, end - 1))
        line += page.count("\n", counted, first)
        counted, text = first, page[first : last if last >= 0 else None]
        if code is None:
            yield Block(line, text)
            continue
        (is_fenced, content), (head, _, rest) = code, text.partition("\n")
        if opening := is_fenced and _FENCE.search(head, start - first):
            fence = opening[0].rjust(opening.end())
            yield Block(line + 1, _aligned(content, rest), True, fence, head[opening.end() :].strip())
        else:
            yield Block(line, _aligned(content, text), True)


def _aligned(content: str, written: str) -> str:
    content = content.removesuffix("\n")
    if written.startswith(content) and "\t" not in content:
        return content
    lines = zip(content.split("\n"), written.split("\n"), strict=False)
    return "\n".join([own.lstrip().rjust(len(whole)) for own, whole in lines])


def _places(page: str) -> Iterator[tuple[int, int, tuple[bool, str] | None]]:
    """Where each block starts and ends, and for code whether it is fenced, and its content."""
    # One byte for each character, so that the parser's offsets are the page's.
    plain = b"\n" + page.encode("ascii", "replace").translate(_AS_LETTERS)
    events: Iterator[tuple[Any, Any]] = pyromark.events_with_range(
        _DEEP_NESTING.sub(rb"\1x", plain)[1:].decode()
    )
    # An item of a tight list has no paragraph, so prose is whatever stands between the edges of blocks.
    first = last = None
    for event, place in events:
        name: Any = (event.get("Start") or event.get("End")) if type(event) is dict else event
        if type(name) is dict:
            (name,) = name
        if name not in _BLOCK_EDGES:
            first, last = first or place, place
            continue
        if first and last:
            yield first["start"], last["end"], None
            first = None
        if name == "CodeBlock":
            pieces = []
            for inner, at in events:
                if "End" in inner:
                    break
                pieces.append(page[at["start"] : at["end"]])
            yield place["start"], place["end"], (event["Start"][name] != "Indented", "".join(pieces))
