"""Rewrites code that was written for one version of the library into what another expects."""

import re

from tree_sitter import Node

from cskill.base.diagnostics import Edit
from cskill.base.text import Span
from cskill.contract.members import Rewrite
from cskill.contract.profile import Profile
from cskill.languages.interface import (
    Edits,
    SkillCode,
)
from cskill.languages.javascript.facts.value_uses import is_tested
from cskill.languages.javascript.fixes.names import node_at, renamed_uses
from cskill.languages.javascript.imports.modules import Module, modules_of
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source, arguments, call_of, has_token, is_field, parts
from cskill.languages.loading import (
    Use,
)

_PLAIN_RECEIVER = re.compile(r"[\w$]+(\??\.[\w$]+)*")


def rename_member(code: SkillCode, use: Use, new: str) -> Edits:
    """A member that is read, a key of a pattern, or a key of an object."""
    module, span = modules_of(code).get(use.path), use.span
    node, scopes = node_at(module, span), module.scopes()
    if node is None:
        return None
    old, around = scopes.source.text(node), scopes.source.ancestors(node)
    if node.type == "shorthand_property_identifier_pattern" and not scopes.identifiers(new):
        return (Edit(module.path, span, new), *renamed_uses(module, node, new))
    holder = next(
        (it for it in around[:3] if it.type in ("object", "member_expression", "subscript_expression")), None
    )
    if holder is not None and holder.type == "object" and _pair(scopes.source, holder, new):
        return None
    return (Edit(module.path, span, f"{new}: {old}" if node.type.startswith("shorthand") else new),)


def join_parameters(code: SkillCode, path: str, second: Span, agent_field: str) -> Edits:
    """`action(agent, prompt)`. The names tell what each parameter was meant to get."""
    module = modules_of(code).get(path)
    node, scopes = node_at(module, second), module.scopes()
    declared = parts(node.parent) if node is not None else []
    function = node.parent.parent if node is not None and node.parent is not None else None
    name = function.child_by_field_name("name") if function is not None else None
    if any(part.type != "identifier" for part in declared) or (
        name and any(map(call_of, scopes.references(name)))
    ):
        return None
    meanings = {
        r"llm(agent)?": "llmAgent",
        r"\w*agent": agent_field,
        "context|ctx": "context",
        r"\w*(prompt|input|(?<!con)text|message|query)\w*": "promptText",
    }
    fields = {}
    for text in map(scopes.source.text, declared):
        field = next((it for pattern, it in meanings.items() if re.fullmatch(pattern, text.lower())), None)
        if field is None or field in fields:
            return None
        fields[field] = text if text == field else f"{field}: {text}"
    edits = []
    for number, (parameter, text) in enumerate(zip(declared, fields.values(), strict=True)):
        text = "{ " * (number == 0) + text + " }" * (number == len(declared) - 1)
        edits.append(Edit(module.path, module.locator.span(parameter.byte_range), text))
    return tuple(edits)


def upgrade_call(code: SkillCode, use: Use, profile: Profile) -> Edits:
    module = modules_of(code).get(use.path)
    if use.name in profile.rewrites:
        return _rewrite_call(module, use.span, profile.rewrites[use.name])
    is_by_name = use.name in ("skillName", "executeWithReviewMode") and profile.skill_call != "executePrompt"
    return _call_by_name(module, use.span, profile.skill_call) if is_by_name else None


def _call_by_name(module: Module, span: Span, method: str) -> Edits:
    """From `agent.any(text, { skillName })` to `agent.method(name, text)`. The span is in that call."""
    node, source = node_at(module, span), module.scopes().source
    call = next((it for it in source.ancestors(node) if it.type == "call_expression"), None) if node else None
    member = source.member_name(parts(call)[0]) if call is not None else None
    given = arguments(call) if call is not None else []
    if member is None or len(given) < 2 or given[1].type != "object" or given[0].type == "spread_element":
        return None
    options, pair = given[1], _pair(source, given[1], "skillName")
    # Any review but `none` has no equivalent.
    if pair is None or any(source.string(extra) != "none" for extra in given[2:]):
        return None
    name = source.text(pair.child_by_field_name("value") or pair)
    changes = [(member[1], method), ((given[0].start_byte,) * 2, f"{name}, ")]
    has_comments = any(
        part.is_extra for part in (*options.children, *(options.parent.children if options.parent else ()))
    )
    if len(parts(options)) == 1 and not has_comments:
        changes.append(((given[0].end_byte, given[-1].end_byte), ""))
    else:
        changes.append((_with_its_comma(source, pair), ""))
        changes += [(_with_its_comma(source, extra), "") for extra in given[2:]]
    return tuple(Edit(module.path, module.locator.span(place), text) for place, text in changes)


def _rewrite_call(module: Module, span: Span, rewrite: Rewrite) -> Edits:
    """The span is that of the method's name."""
    node, scopes = node_at(module, span), module.scopes()
    access, source = node.parent if node is not None else None, scopes.source
    if access is None or access.type != "member_expression" or (call := call_of(access)) is None:
        return None
    agent, template = source.text(parts(access)[0]), rewrite.exact
    if rewrite.plain and _reads_only(scopes, call, rewrite.alike):
        template = rewrite.plain
    is_optional, starts_plainly = has_token(access, "optional_chain"), template.startswith("$agent.")
    if not starts_plainly:
        statement = next(
            it for it in source.ancestors(call) if it.type.endswith(("statement", "declaration", "program"))
        )
        # With no semicolon above it, a bracket would continue the line before.
        if statement.start_byte == call.start_byte or not _PLAIN_RECEIVER.fullmatch(agent):
            return None
        template = f"($agent && {template})" if is_optional and "$agent" in template else template
    elif is_optional:
        template = template.replace("$agent.", "$agent?.", 1)
    given = arguments(call)
    first = source.text(given[0]) if given else "undefined"
    words = {
        "$agent": agent,
        "$arguments": source.text(parts(call)[-1])[1:-1],
        "$first": first
        if _PLAIN_RECEIVER.fullmatch(first) or given[0].type == "call_expression"
        else f"({first})",
    }
    text = re.sub(r"\$(agent|arguments|first)", lambda word: words[word[0]], template)
    return (Edit(module.path, module.locator.span(call.byte_range), text),)


def _reads_only(scopes: Scopes, result: Node, members: tuple[str, ...]) -> bool:
    """Whether a result is unused, or is only tested and asked for these members."""
    holder = result.parent
    if holder is None or holder.type == "expression_statement":
        return True
    if holder.type in ("await_expression", "parenthesized_expression"):
        return _reads_only(scopes, holder, members)
    if holder.type == "variable_declarator" and parts(holder)[0].type == "identifier":
        uses = scopes.references(parts(holder)[0])
        return all(
            use.parent and use.parent.type != "variable_declarator" and _reads_only(scopes, use, members)
            for use in uses
        )
    member = scopes.source.member_name(holder) if is_field(holder, "object", result) else None
    return bool(members) and (member[0] in members if member else is_tested(result))


def _pair(source: Source, options: Node, name: str) -> Node | None:
    return next(
        (it for it in parts(options) if source.name(it.child_by_field_name("key") or it) == name), None
    )


def _with_its_comma(source: Source, item: Node) -> tuple[int, int]:
    """What goes with an item of a list: its comma, and the space that it leaves."""
    start, end = item.byte_range
    if after := re.compile(rb"[ \t]*,\s*").match(source.data, end):
        return start, after.end()
    before = source.data[:start].rstrip()
    is_after_comma = item.prev_sibling is not None and item.prev_sibling.type == ","
    return len(before) - 1 if is_after_comma else start, end
