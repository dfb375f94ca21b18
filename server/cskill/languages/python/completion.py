"""Reads half-typed Python."""

import ast
import re
from collections.abc import Iterable
from functools import partial

from cskill.languages.flow import MAX_IMPORTS_FOLLOWED, FollowImport, OpenModule, solve
from cskill.languages.interface import DRAFT_STRING, SkillCode
from cskill.languages.loading import PLACEHOLDER, Entered, Position, Use, Value
from cskill.languages.python.following import follow_import
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import PythonModule, parse, read_module
from cskill.languages.python.value_uses import PythonReader
from cskill.languages.steps import Handle

DRAFT_TOKENS = rf"""(?P<comment>\#[^\r\n]*|(?P<long>'''|\"\"\")(?:(?!(?P=long)).)*+(?P<ended>(?P=long))?)
    |{DRAFT_STRING}|[()\[\]{{}}]"""
DRAFT_ENDINGS: tuple[str, ...] = ("", ":", ": pass")


def uses_in_draft(
    text: str, path: str, actions: list[str], entered: Iterable[Entered], code: SkillCode
) -> tuple[list[Use], bool]:
    """Tries the text, and then just the function being typed in: an error elsewhere would hide everything."""
    at = text.find(PLACEHOLDER)
    starts = [match.start() for match in re.finditer(r"(?m)^(?:async\s+)?def\s", text)]
    start = max((start for start in starts if start < at), default=0)
    for part in (text, text[start : min((start for start in starts if start > at), default=len(text))]):
        module = parse(path, part.encode("utf-8", "replace"))
        if module.tree:
            flow = solve(PythonReader(module), _entries(module, actions, entered), _follower(code, module))
            return [use for use in flow.judged_uses if use.path == path], True
    return [], False


def open_module(code: SkillCode, path: str, actions: list[str], entered: Iterable[Entered]) -> OpenModule:
    module = read_module(code.snapshot, path, code.limits.file_size)
    calls = [it for it in module.parents if isinstance(it, ast.Call)]
    strings = [it for it in module.parents if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    keys = [
        (it.value, holder)
        for it in strings
        if isinstance(holder := module.parents[it], ast.Dict) and it in holder.keys
    ]
    return OpenModule(
        PythonReader(module),
        code.snapshot.lines(path),
        _entries(module, actions, entered),
        _follower(code, module),
        list(calls),
        [given for it in calls for given in (*it.args, *(keyword.value for keyword in it.keywords))],
        lambda name: [holder for key, holder in keys if key == name],
        [
            (it, module.parents[it] if isinstance(module.parents[it], ast.List | ast.Tuple | ast.Set) else it)
            for it in strings
        ],
    )


def _entries(
    module: PythonModule, actions: list[str], entered: Iterable[Entered]
) -> list[tuple[Handle, Position, Value]]:
    named: list[tuple[str, Position, Value]] = [
        *((name, 0, Value("args")) for name in actions),
        *(it[1:] for it in entered),
    ]
    reader = PythonReader(module)
    return [
        (function, position, value)
        for name, position, value in named
        for function in [reader.function_called(name) or next(iter(module.bindings.get(name, ())), None)]
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
    ]


def _follower(code: SkillCode, module: PythonModule) -> FollowImport:
    return partial(follow_import, PythonGraph(code, module.path), module, MAX_IMPORTS_FOLLOWED)


def as_library_spells(code: str) -> str:
    """A Python skill may write methods and options in snake case."""
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), code)


def other_member_shape(before: str) -> str:
    """A key in quotes, or else a keyword argument."""
    return '"{}"' if re.search(r"(?:\[|\.get\()\s*$", before) else "{}=None"
