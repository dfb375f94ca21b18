"""The options of calls to the agent and to the model."""

from collections.abc import Iterator

from tree_sitter import Node

from cskill.base.diagnostics import Related
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import Runtime
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.leftovers.places import at, foreign_reads
from cskill.languages.javascript.syntax.objects import keys_named, value_of
from cskill.languages.javascript.syntax.scopes import is_assigned
from cskill.languages.javascript.syntax.source import arguments, call_of, operator_on, parts
from cskill.languages.loading import OPTION_ARGUMENTS, Use

_TIER = lazy_pattern(rf"""['"`]({"|".join(MODEL_TIERS)})['"`]""")


def in_calls(project: Project, module: Module, runtime: Runtime) -> Iterator[Use | Related]:
    scopes, profile = module.scopes(), runtime.profiles[0]
    reader = JavaScriptReader(scopes, module.path, module.locator)
    for (_, method), (owner, index) in OPTION_ARGUMENTS.items():
        for access in foreign_reads(module, method) if method != profile.skill_call else ():
            call, receiver = call_of(access), scopes.source.text(parts(access)[0]).lower()
            is_model, given = owner == "llm-option", list(reader.options(call, index) if call else ())
            if "llm" in receiver or "agent" in receiver:
                is_meant = ("llm" in receiver) == is_model
            else:  # Many a thing can `complete`.
                is_meant = method != "complete" or any(name == "prompt" for name, *_ in given)
            if not is_meant:
                continue
            for name, span, value in given:
                if not is_model or value in MODEL_TIERS:
                    yield Use(owner, name, module.path, span, method=method, value=value)
            if _is_in_plain_sight(access, call, index):
                continue
            names = {"mode", "tier"} - {profile.tier_option} if is_model else {"skillName"}
            for name in sorted(
                it for it in names - {name for name, *_ in given} if _is_set_nearby(project, module, it)
            ):
                advice = profile.tier_option if is_model else f"{profile.skill_call}(name, text)"
                lead = f"This call may be given `{name}`, which the {runtime.name} runtime ignores."
                yield at(module, access, f"{lead} Use `{advice}`.")


def _is_in_plain_sight(access: Node, call: Node | None, index: int) -> bool:
    """Whether all the options stand in the call."""
    if call is None:
        return bool(operator_on(access)) or (access.parent or access).type == "parenthesized_expression"
    options = arguments(call)[index : index + 1]
    given = (*arguments(call), *(part for it in options for part in parts(it)))
    return all(it.type == "object" for it in options) and all(it.type != "spread_element" for it in given)


def _is_set_nearby(project: Project, module: Module, name: str) -> bool:
    """In the module, or in one that it imports or that imports it."""
    targets = (
        project.target_of(module.path, it.text) for it in specifiers(module.scopes().source) if it.text
    )
    near = {module.path, *targets, *(it.path for it in project.importers(module.path))}
    return any(_sets(it, name) for _, it in project.spelling(name) if it.path in near)


def _sets(module: Module, name: str) -> bool:
    scopes = module.scopes()
    source = scopes.source
    members = (it.parent for it in source.tokens(name) if it.type == "property_identifier")
    assigned = (
        parts(it.parent)[-1] for it in members if it and it.type == "member_expression" and is_assigned(it)
    )
    values = map(scopes.follow, (*assigned, *map(value_of, keys_named(source, name))))
    return any(name != "mode" or _TIER.search(source.text(it)) for it in values if it)
