"""Where a module's statements start."""

from tree_sitter import Parser

from cskill.base.text import LineIndex
from cskill.languages.javascript.syntax.grammar import LANGUAGE

_NOT_RUN = ("statement_block", "empty_statement", "import_statement")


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
