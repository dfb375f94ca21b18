"""Where a module's comments and imports stand."""

from tree_sitter import Query, QueryCursor

from cskill.base.text import Locator
from cskill.languages.javascript.syntax.grammar import LANGUAGE
from cskill.languages.javascript.syntax.source import Source
from cskill.languages.loading import Commentary


def commentary(text: str) -> Commentary:
    source = Source(text.encode())
    locator = Locator(source.data)
    comments = QueryCursor(Query(LANGUAGE, "(comment) @comment")).captures(source.root).get("comment", [])
    statements = (
        node for node in source.root.named_children if node.child_by_field_name("source") is not None
    )
    imports = [locator.span(node.byte_range) for node in statements]
    return Commentary(
        [locator.span(node.byte_range) for node in comments], {span.line: span.end_line for span in imports}
    )
