"""A skill's modules, opened so that any expression can be followed. Only a rename needs that."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.paths import is_in_package
from cskill.base.text import LineIndex
from cskill.ide.probe import ways_in
from cskill.languages.flow import FollowImport
from cskill.languages.loading import Position, Value
from cskill.languages.python.language import PYTHON
from cskill.languages.steps import Handle, Reader


class OpenModule(NamedTuple):
    reader: Reader
    lines: LineIndex
    entries: list[tuple[Handle, Position, Value]]
    follow_import: FollowImport
    calls: list[Handle]
    arguments: list[Handle]
    objects_with: Callable[[str], list[Handle]]
    """Those that are written out with this key."""
    strings: list[tuple[Handle, Handle]]
    """Each with the list that it is an item of, or else with itself."""


def read_modules(context: Context) -> list[OpenModule]:
    """Those that the action's arguments reach."""
    if (facts := context.loading.facts) is None:
        return []
    paths = dict.fromkeys([facts.path, *sorted(it.path for it in facts.entered)])
    read = _python if context.language is PYTHON else _javascript
    return [read(context, path) for path in paths if not is_in_package(path)]


def _javascript(context: Context, path: str) -> OpenModule:
    from cskill.languages.javascript.completion import entries_of, follower_of
    from cskill.languages.javascript.facts.value_uses import JavaScriptReader
    from cskill.languages.javascript.imports.modules import modules_of
    from cskill.languages.javascript.syntax.objects import keys_named, object_of

    module = modules_of(context.code).get(path)
    scopes = module.scopes()
    source, nodes = scopes.source, [scopes.source.root]
    for node in nodes:
        nodes += node.named_children
    strings = [it for it in nodes if it.type in ("string", "template_string")]
    return OpenModule(
        JavaScriptReader(scopes, path, module.locator),
        context.snapshot.lines(path),
        entries_of(scopes, *ways_in(context, path)),
        follower_of(context.code, path),
        [it for it in nodes if it.type in ("call_expression", "new_expression")],
        [given for it in nodes if it.type == "arguments" for given in it.named_children],
        lambda name: [object_of(source, key) for key in keys_named(source, name)],
        [(it, it.parent if it.parent and it.parent.type == "array" else it) for it in strings],
    )


def _python(context: Context, path: str) -> OpenModule:
    from cskill.languages.python.completion import entries_of, follower_of
    from cskill.languages.python.modules import read_module
    from cskill.languages.python.value_uses import PythonReader

    module = read_module(context.snapshot, path, context.settings.limits.file_size)
    calls = [it for it in module.parents if isinstance(it, ast.Call)]
    strings = [it for it in module.parents if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    keys = [
        (it.value, holder)
        for it in strings
        if isinstance(holder := module.parents[it], ast.Dict) and it in holder.keys
    ]
    return OpenModule(
        PythonReader(module),
        context.snapshot.lines(path),
        entries_of(module, *ways_in(context, path)),
        follower_of(context.code, module),
        list(calls),
        [given for it in calls for given in (*it.args, *(keyword.value for keyword in it.keywords))],
        lambda name: [holder for key, holder in keys if key == name],
        [
            (it, module.parents[it] if isinstance(module.parents[it], ast.List | ast.Tuple | ast.Set) else it)
            for it in strings
        ],
    )
