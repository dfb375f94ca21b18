"""Where a module's comments and imports stand."""

import io
import tokenize
from contextlib import suppress

from cskill.base.text import Span
from cskill.languages.loading import Commentary


def commentary(text: str) -> Commentary:
    """Of a module that does not compile, as far as Python can read it."""
    comments, imports, first = [], {}, None
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        for kind, word, start, end, _ in tokenize.generate_tokens(io.StringIO(text, None).readline):
            if kind == tokenize.COMMENT:
                comments.append(Span(start[0] - 1, start[1], end[0] - 1, end[1]))
            elif kind == tokenize.NEWLINE:
                if first and first[0] in ("import", "from"):
                    imports[first[1]] = end[0] - 1
                first = None
            elif first is None and word.strip():
                first = word, start[0] - 1
    return Commentary(comments, imports)
