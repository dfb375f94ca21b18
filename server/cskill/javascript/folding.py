"""Finds function bodies that the parser can skip. They are most of a module, and seldom matter to a check.

A body is folded only if its end is certain. So this knows the plain forms of each literal, and leaves alone
a body that has any other.
"""

import re
from collections.abc import Iterable, Iterator

from cskill.javascript.places import Place, find_word

_MINIMUM = 120
"""Bytes below which parsing is as quick as folding."""
_MAX_BRACE_DEPTH = 40
_OPENING = re.compile(rb"\n(?:export )?(?:(?:async )?function\b[^\n]*\)|const [^\n]*=>) ?\{(?=\r?\n)")
_LITERAL = re.compile(
    rb"""
      '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+"
    | `(?:[^`\\$]|\\.|\$(?!\{)|\$\{(?:[^`'"/{}]|'[^'\\\n]*+')*+\})*+`
    | //[^\r\n]*+ | /\*(?s:.*?)\*/
    # After these, a slash can only start a regular expression.
    | /(?:(?<=[(,=:\[!&|?;{>]/)|(?<=[(,=:\[!&|?;{>][ ]/)|(?<=[ ]return[ ]/))
      (?!\*)(?:[^/\\\[\r\n]|\\.|\[(?:[^\]\\\r\n]|\\.)*+\])++/
    # With no other on its line, it can only divide.
    | /(?!\*)(?=[^/\r\n]*+[\r\n])
    """,
    re.VERBOSE,
)
_STARTS_OR_ENDS_A_COMMENT = (b"<!--", b"-->", "\u2028".encode(), "\u2029".encode())
_UNREMARKABLE = bytes(byte for byte in range(256) if byte not in b"{}'\"`/")


def foldable_bodies(data: bytes, kept_words: Iterable[str]) -> Iterator[Place]:
    """The text between the braces of what look like top-level functions, unless one has a kept word.

    The caller must confirm that each opening brace is code, and not text in a comment or a template.
    """
    if not _OPENING.search(data) or any(mark in data for mark in _STARTS_OR_ENDS_A_COMMENT):
        return
    present = [word for word in map(str.encode, kept_words) if word in data]
    end = 0
    while (opening := _OPENING.search(data, end)) and (end := data.find(b"\n}", opening.end()) + 1):
        start = opening.end()
        is_wanted = end - start < _MINIMUM or any(
            next(find_word(data, word, opening.start(), end), 0) for word in present
        )
        if not is_wanted and _is_balanced(data[start:end]):
            yield start, end


def _is_balanced(code: bytes) -> bool:
    # A quote or a slash that is left over starts something that was not understood.
    rest = _LITERAL.sub(b"", code).translate(None, _UNREMARKABLE)
    for _ in range(_MAX_BRACE_DEPTH):
        if b"{}" not in rest:
            break
        rest = rest.replace(b"{}", b"")
    return not rest
