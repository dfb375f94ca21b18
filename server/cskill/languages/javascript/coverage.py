"""Where a module's statements start, and how much of each line ran."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from tree_sitter import Node, Parser

from cskill.base.text import LineIndex
from cskill.languages.interface import Counted, Reach
from cskill.languages.javascript.syntax.grammar import LANGUAGE

_NOT_RUN = ("statement_block", "empty_statement", "import_statement")
_NO_CODE = ("comment", "hash_bang_line", "empty_statement")
_PUNCTUATION = ("statement_block", "formal_parameters", "arguments", "class_body", "switch_body")


def runnable_lines(text: str) -> dict[int, int]:
    """For each line that has one, the offset of the first, in UTF-16 units as V8 counts."""
    data = text.encode(errors="replace")
    nodes, starts = [Parser(LANGUAGE).parse(data).root_node], []
    for node in nodes:
        nodes += node.named_children
        body = node.child_by_field_name("body") if node.type == "arrow_function" else None
        if body and body.type != "statement_block":
            starts.append(body.start_byte)
        elif node.type.endswith(("_statement", "_declaration")) and node.type not in _NOT_RUN:
            starts.append(node.start_byte)
    found: dict[int, int] = {}
    lines, last, points, units = LineIndex(text), 0, 0, 0
    for start in sorted(starts):
        between = data[last:start].decode(errors="replace")
        last, points, units = start, points + len(between), units + len(between.encode("utf-16-le")) // 2
        found.setdefault(lines.position(points)[0], units)
    return found


def reach(text: str, runs: Sequence[Counted]) -> dict[int, Reach]:
    """V8 counts the branches within a line, so each name and literal is judged.

    It misses a parameter's unused default, and at times the rest of a block after a call whose error was
    caught. Those count as run.
    """
    data = text.encode("utf-16-le", errors="replace")
    nodes = [Parser(LANGUAGE).parse(data, encoding="utf16").root_node]
    for node in nodes:
        nodes += (child for child in node.named_children if child.type not in _NO_CODE)
    lines = text.split("\n")
    starts = list(accumulate((_units(line) + 1 for line in lines), initial=0))
    places: dict[int, list[int]] = {}
    for node in nodes[1:]:
        if node.type.endswith("_statement") or not (node.named_children or node.type in _PUNCTUATION):
            first, end = _span(node)
            # The text of a template can span lines.
            last = first if node.children else end - 1
            for line in range(bisect_right(starts, first) - 1, bisect_right(starts, last)):
                places.setdefault(line, []).append(first)
    offsets = sorted({offset for on_line in places.values() for offset in on_line})
    tries = [node for node in nodes if node.type == "try_statement"]
    counted: set[int] = set()
    certain: set[int] = set()
    for run in runs:
        thrown = [
            nodes[0].descendant_for_byte_range(at, at)
            for line, column in run.thrown_at
            if line < len(lines) and (at := 2 * (starts[line] + _units(lines[line][:column])))
        ]
        blocks = _blocks(offsets, run.ranges)
        ran = {offset for offset, (_, _, count) in blocks.items() if count}
        counted |= ran
        certain |= ran - _after_throws(blocks, run.ranges, tries, filter(None, thrown))
    return {
        line: "whole"
        if certain.issuperset(on_line)
        else "none"
        if counted.isdisjoint(on_line)
        else "doubtful"
        for line, on_line in places.items()
    }


def _blocks(offsets: list[int], ranges: Iterable[Sequence[int]]) -> dict[int, Sequence[int]]:
    """The innermost range around each of the sorted offsets."""
    innermost: dict[int, Sequence[int]] = {}
    for block in sorted(ranges, key=lambda it: it[0] - it[1]):
        within = offsets[bisect_left(offsets, block[0]) : bisect_left(offsets, block[1])]
        innermost |= dict.fromkeys(within, block)
    return innermost


def _after_throws(
    blocks: dict[int, Sequence[int]],
    ranges: Sequence[Sequence[int]],
    tries: list[Node],
    thrown: Iterable[Node],
) -> set[int]:
    """V8 counts a block as it is entered, and so also what follows a call that threw."""

    def block_of(node: Node) -> Sequence[int]:
        start = _span(node)[0]
        return _blocks([start], ranges).get(start, (0, 0, 0))

    # Each is a statement that may have thrown every time, and where the stretch that it cut short ends.
    cuts = []
    for node in thrown:
        while node.parent and not node.type.endswith(("_statement", "_declaration")):
            node = node.parent
        if (block := block_of(node))[2] == 1:
            cuts.append((node, block[1]))
    for node in tries:
        body, handler = node.child_by_field_name("body"), node.child_by_field_name("handler")
        if body and handler and block_of(handler)[2] >= block_of(body)[2]:
            statements = [child for child in body.named_children if child.type not in _NO_CODE]
            cuts += [(first, _span(body)[1]) for first in statements[:1]]
    doubtful: set[int] = set()
    for statement, end in cuts:
        start, own = _span(statement)[1], block_of(statement)
        doubtful.update(offset for offset, block in blocks.items() if start <= offset < end and block == own)
    return doubtful


def _span(node: Node) -> tuple[int, int]:
    return node.start_byte // 2, node.end_byte // 2


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2
