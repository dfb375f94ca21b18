"""The edits that fix faults in Python."""

import ast
import builtins
import os
import sys
from collections.abc import Iterable, Iterator, Sequence

from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import Span, closest, line_ending
from cskill.contract.profile import Profile
from cskill.languages.interface import (
    Remedy,
    SkillCode,
)
from cskill.languages.loading import (
    ActionFacts,
    Fault,
    Loading,
    Mention,
    Use,
)
from cskill.languages.python.constants import scope_of
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import PythonModule, read_module
from cskill.languages.python.moving import edits_for_move as edits_for_move
from cskill.languages.shared_fixes import awaiting, exporting, likeliest_action

_COMMON = {
    "pathlib": "Path",
    "typing": "Any NamedTuple Optional TypedDict",
    "dataclasses": "dataclass",
    "collections": "Counter defaultdict deque",
    "datetime": "timedelta timezone",
    "decimal": "Decimal",
    "functools": "partial",
}


def fix_missing_action(code: SkillCode, loading: Loading) -> Remedy:
    found = likeliest_action(loading, exported=True)
    if found is None:
        return Remedy("Add `def action(args):`.")
    name, declaration = found
    fixes = exporting(code.snapshot, loading.files[0], name, f"action = {name}")
    return Remedy(f"Rename `{name}`, or add `action = {name}`.", declaration.span, fixes)


def fix_import(code: SkillCode, fault: Fault) -> None:
    """The fault's own message says what to write."""


def fix_name(code: SkillCode, fault: Fault, loaded: Sequence[str]) -> Remedy | None:
    graph = PythonGraph(code, loaded[0])
    module, name = graph.module(fault.path), fault.subject
    fixes = [
        Fix(f"Add `{line}`", False, (_first_line(module, line),)) for line in _imports(graph, module, name)
    ]
    bound = {it.id for it in module.parents if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
    bound |= {it.arg for it in module.parents if isinstance(it, ast.arg)}
    meant = closest(name, sorted({*module.bindings, *bound, *dir(builtins)} - {name}))
    advice = f"{fixes[0].title}." if fixes else f"Did you mean `{meant}`?"
    fixes += [Fix(f"Change to `{meant}`", False, (Edit(fault.path, fault.span, meant),))] if meant else []
    return Remedy(advice, fixes=tuple(fixes)) if fixes else None


def fix_export(code: SkillCode, fault: Fault) -> tuple[Fix, ...]:
    """A misspelt import is corrected together with its uses."""
    graph = PythonGraph(code, fault.path)
    module, name, (line, column, *_) = graph.module(fault.path), fault.subject, fault.span
    offered = (
        graph.module(fault.imported).bindings if fault.imported and fault.imported.endswith(".py") else {}
    )
    meant = closest(name, offered)
    if meant is None:
        return ()
    edits = [Edit(fault.path, Span(line, column, line, column + len(name)), meant)]
    aliases = (it for it in module.parents if isinstance(it, ast.alias) and module.span(it) == fault.span)
    if any(alias.asname is None for alias in aliases):
        named = [
            it
            for it in module.parents
            if getattr(it, "id", None) in (name, meant) or getattr(it, "arg", None) in (name, meant)
        ]
        uses = [
            it for it in named if isinstance(it, ast.Name) and it.id == name and isinstance(it.ctx, ast.Load)
        ]
        if len(uses) == len(named) and meant not in module.bindings:
            edits += [Edit(fault.path, module.span(use), meant) for use in uses]
        else:
            edits = [edits[0]._replace(text=f"{meant} as {name}")]
    return (Fix(f"Change to `{meant}`", False, tuple(edits)),)


def add_await(code: SkillCode, fault: Fault) -> tuple[Fix, ...]:
    module, span = read_module(code.snapshot, fault.path, code.limits.file_size), fault.span
    call = next((it for it in module.parents if isinstance(it, ast.Call) and module.span(it) == span), None)
    if call is None or not isinstance(scope_of(module, call), ast.AsyncFunctionDef):
        return ()
    return awaiting(fault, is_in_brackets=isinstance(module.parents[call], ast.Attribute | ast.Subscript))


def rename_member(code: SkillCode, use: Use, name: str) -> Iterable[Edit]:
    return (Edit(use.path, use.span, name),)


def rename_field(code: SkillCode, facts: ActionFacts, old: str, new: str) -> Iterable[Edit]:
    return (Edit(use.path, use.span, new) for use in facts.uses if (use.owner, use.name) == ("args", old))


def rename_called_skill(code: SkillCode, mention: Mention, name: str) -> Iterable[Edit]:
    return (Edit(mention.path, mention.span, name),)


def upgrade_call(code: SkillCode, use: Use, profile: Profile) -> Iterable[Edit]:
    return ()  # A Python skill gets the agents of every version, so no call is out of date.


def join_parameters(code: SkillCode, facts: ActionFacts, agent_field: str) -> Iterable[Edit]:
    return ()  # Python cannot take a dictionary apart in a parameter.


def require_text_result(code: SkillCode, facts: ActionFacts) -> None:
    """No dynamic skill has a Python module."""


def edits_for_folder(code: SkillCode, folder: str, name: str) -> Iterable[Edit]:
    return ()  # No import leaves `src/`.


def _imports(graph: PythonGraph, module: PythonModule, name: str) -> Iterator[str]:
    for path, other in graph.modules.items():
        is_defined = any(
            not isinstance(it, ast.Import | ast.ImportFrom) for it in other.bindings.get(name, ())
        )
        if is_defined and path != module.path and os.path.dirname(path) == os.path.dirname(module.path):
            yield f"from .{os.path.basename(path).removesuffix('.py').removesuffix('__init__')} import {name}"
    if name in sys.stdlib_module_names:
        yield f"import {name}"
    yield from (f"from {source} import {name}" for source, names in _COMMON.items() if name in names.split())


def _first_line(module: PythonModule, statement: str) -> Edit:
    """Below the docstring and any `__future__` import."""
    body = module.tree.body if module.tree else []
    first = next(
        it
        for it in body
        if not (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))
        and getattr(it, "module", "") != "__future__"
    )
    line = min(it.lineno for it in (first, *getattr(first, "decorator_list", ()))) - 1
    return Edit(module.path, Span(line, 0, line, 0), statement + line_ending(module.lines.text))
