"""The little that reading a model's reply needs to know about each kind of file."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_javascript


class Language(NamedTuple):
    name: str
    tags: tuple[str, ...]
    """What a fence around it may be labelled; the first is usual."""
    statement: re.Pattern[str]
    """The start of a line that is code rather than prose."""
    comment: re.Pattern[str]
    export: re.Pattern[str]
    """Tells a module from a snippet that shows its use."""
    parses: Callable[[str], bool]
    """Good enough to find where code ends. The checker gives the verdict."""


@cache
def _javascript_grammar() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_javascript.language())


def _is_javascript(text: str) -> bool:
    source = text.encode()
    root = tree_sitter.Parser(_javascript_grammar()).parse(source).root_node
    # A fenced block is, by accident, a valid run of template strings.
    return not root.has_error and not any(source.startswith(b"``", node.start_byte) for node in root.children)


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


_CALL_OR_ASSIGNMENT = r"[\w$.]+(?:\(|\[|\s*=)"

JAVASCRIPT = Language(
    "JavaScript",
    ("js", "javascript", "mjs", "cjs", "jsx", "node", "nodejs", "ecmascript", "ts", "typescript"),
    re.compile(
        r"(?:import|export|const|let|var|class|function|async|await|if|for|while|try|throw)\b"
        rf"""|["']use strict|{_CALL_OR_ASSIGNMENT}"""
    ),
    re.compile(r"//|/\*|#!"),
    re.compile(r"(?m)^[ \t]*export\b|\bmodule\.exports\b|^[ \t]*exports\."),
    _is_javascript,
)
PYTHON = Language(
    "Python",
    ("python", "py", "python3"),
    re.compile(
        r"(?:import|from|def|async|class|if|for|while|try|with|raise)\b"
        rf"|@\w|\w+: [^=]+=|{_CALL_OR_ASSIGNMENT}"
    ),
    re.compile(r"#|r?\"\"\"|r?'''"),
    re.compile(r"(?m)^(?:def|async def|class) |^from \.\S* import |^action\b"),
    _is_python,
)
JSON = Language("JSON", ("json", "jsonc"), re.compile(r"[\[{]"), re.compile(r"//"), re.compile(""), _is_json)


def language_of(target: str) -> Language:
    return PYTHON if target.endswith(".py") else JSON if target.endswith(".json") else JAVASCRIPT
