"""Reads half-typed Python."""

import ast
import re
from collections.abc import Iterable

from cskill.languages.flow import solve
from cskill.languages.interface import DRAFT_STRING
from cskill.languages.loading import PLACEHOLDER, Entered, Position, Use, Value
from cskill.languages.python.modules import parse
from cskill.languages.python.value_uses import PythonReader
from cskill.settings.project import Limits

DRAFT_TOKENS = rf"""(?P<comment>\#[^\r\n]*|(?P<long>'''|\"\"\")(?:(?!(?P=long)).)*+(?P<ended>(?P=long))?)
    |{DRAFT_STRING}|[()\[\]{{}}]"""
DRAFT_ENDINGS: tuple[str, ...] = ("", ":", ": pass")


def uses_in_draft(
    text: str, path: str, actions: list[str], entered: Iterable[Entered], limits: Limits
) -> tuple[list[Use], bool]:
    """Tries the text, and then just the function being typed in: an error elsewhere would hide everything."""
    at = text.find(PLACEHOLDER)
    starts = [match.start() for match in re.finditer(r"(?m)^(?:async\s+)?def\s", text)]
    start = max((start for start in starts if start < at), default=0)
    named: list[tuple[str, Position, Value]] = [
        *((name, 0, Value("args")) for name in actions),
        *(it[1:] for it in entered),
    ]
    for part in (text, text[start : min((start for start in starts if start > at), default=len(text))]):
        module = parse(path, part.encode("utf-8", "replace"))
        if module.tree:
            reader = PythonReader(module)
            entries = [
                (function, position, value)
                for name, position, value in named
                for function in [
                    reader.function_called(name) or next(iter(module.bindings.get(name, ())), None)
                ]
                if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
            ]
            return list(solve(reader, entries).judged_uses), True
    return [], False


def as_library_spells(code: str) -> str:
    """A Python skill may write methods and options in snake case."""
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), code)


def other_member_shape(before: str) -> str:
    """A key in quotes, or else a keyword argument."""
    return '"{}"' if re.search(r"(?:\[|\.get\()\s*$", before) else "{}=None"
