"""Code that calls a skill's `action` itself, or imports its module."""

from collections.abc import Iterator

from cskill.base.diagnostics import Related
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract import ACTION
from cskill.contract.runtime import AGENT_FIELDS, Runtime
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.fixes.callers import action_function, calls_through_computed_imports, uses_of
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.leftovers.places import at
from cskill.languages.javascript.syntax.objects import key_of, keys_named, object_of
from cskill.languages.javascript.syntax.scopes import is_assigned
from cskill.languages.javascript.syntax.source import arguments, parameters
from cskill.languages.loading import ActionFacts

_EMPTY_STORE = lazy_pattern(r"new (Map|Set)\(\)|\{\s*\}|\[\s*\]")


def calls_of(project: Project, facts: ActionFacts, runtime: Runtime) -> Iterator[Related]:
    home = project.modules.get(facts.path)
    if (function := action_function(home, facts)) is None:
        return
    read = {use.name for use in facts.uses if use.owner == "args"}
    renamed = dict.fromkeys(("prompt", "input"), "promptText") | dict.fromkeys(AGENT_FIELDS, _field(runtime))
    most = 1 if facts.second_parameter else max(len(parameters(function)), 1)
    for module, call, is_call in uses_of(project, home, function):
        given, scopes = arguments(call) if is_call else [], module.scopes()
        if len(given) > most:
            yield at(module, call, _one_object(runtime))
        first = scopes.follow(next(iter(given), None))
        for old, new in ((old, new) for old, new in renamed.items() if new in read and old not in read):
            key = key_of(scopes.source, first, old) if first is not None and first.type == "object" else None
            # No other object has the agent's field, so it may be made anywhere in the module.
            keys = keys_named(scopes.source, old) if old in AGENT_FIELDS else filter(None, [key])
            yield from (
                at(module, it, _renamed(old, new))
                for it in keys
                if not key_of(scopes.source, object_of(scopes.source, it), new)
            )


def unresolved_calls(module: Module, runtime: Runtime) -> Iterator[Related]:
    """Through a computed import, which may lead to any skill."""
    calls = [use.node for use in calls_through_computed_imports(module, ACTION)]
    yield from (at(module, call, _one_object(runtime)) for call in calls if len(arguments(call)) > 1)
    source = module.scopes().source
    for old in runtime.lacks("args").intersection(AGENT_FIELDS) if calls else ():
        if not any(keys_named(source, _field(runtime))):
            yield from (at(module, key, _renamed(old, _field(runtime))) for key in keys_named(source, old))


def shared_state(project: Project, facts: ActionFacts, runtime: Runtime) -> Iterator[Related]:
    """Where the runtime imports an entry under a URL of its own, an importer gets a second copy."""
    home = project.modules.get(facts.path)
    importers = [it for it in project.importers(home.path) if not project.is_test(it.path)]
    if not importers or not runtime.certainly(lambda it: it.escapes_entry_path) or not project.is_entry(home):
        return
    scopes = home.scopes()
    has_state = any(
        any(map(is_assigned, scopes.references(name)))
        or _EMPTY_STORE.fullmatch(scopes.source.text(scopes.constant_value(name) or name))
        for name, *_ in scopes.top_level.values()
    )
    message = (
        f"The {runtime.name} runtime loads its own copy of this entry, so the two no longer share its "
        "variables. Move those to another module."
    )
    for module in importers if has_state else ():
        for node, text, _ in specifiers(module.scopes().source):
            if text and project.target_of(module.path, text) == home.path:
                yield at(module, node, message)


def _field(runtime: Runtime) -> str:
    return runtime.profiles[0].agent_field or ""


def _one_object(runtime: Runtime) -> str:
    return f"A skill's `{ACTION}` takes one object, such as `{{ promptText, {_field(runtime)} }}`."


def _renamed(old: str, new: str) -> str:
    return f"The `{ACTION}` that this is for reads `{new}`, and not `{old}`."
