"""Rewrites code that was written for one version of the library into what another expects."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from cskill import contract
from cskill.base.diagnostics import Edit
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.members import Rewrite
from cskill.contract.profile import Profile
from cskill.languages.interface import Obstacle, SkillCode
from cskill.languages.javascript.facts.value_uses import is_tested
from cskill.languages.javascript.fixes.callers import FunctionUse, action_function, action_uses
from cskill.languages.javascript.fixes.names import node_at
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.fixes.renaming import obstacle
from cskill.languages.javascript.imports.modules import Module, modules_of
from cskill.languages.javascript.syntax.objects import key_of, value_of
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source, arguments, call_of, has_token, is_field, parts
from cskill.languages.loading import ActionFacts, Use

_HAVE_EFFECTS = ("call_expression", "await_expression", "subscript_expression")
_PLAIN_RECEIVER = lazy_pattern(r"[\w$]+(\??\.[\w$]+)*")


def join_parameters(code: SkillCode, facts: ActionFacts, agent_field: str) -> Iterator[Edit]:
    """`action(agent, prompt)`, with the skills' calls of it. A parameter's name tells what it is to get."""
    project = Project(code)
    module = project.modules.get(facts.path)
    source = module.scopes().source
    if facts.second_parameter is None or (second := node_at(module, facts.second_parameter)) is None:
        return
    listed, function, *_ = source.ancestors(second)
    meanings = {
        r"llm(agent)?": "llmAgent",
        r"\w*agent": agent_field,
        "context|ctx": "context",
        r"\w*(prompt|input|(?<!con)text|message|query)\w*": "promptText",
    }
    fields: list[str] = []
    for parameter in parts(listed):
        name = source.text(parameter.child_by_field_name("left") or parameter).lower()
        field = next((it for pattern, it in meanings.items() if re.fullmatch(pattern, name)), None)
        if field is None or field in fields:
            raise obstacle(module, parameter, "has a parameter whose name does not tell what it is to get")
        fields.append(field)
    for token in source.tokens("arguments", function):
        if token.type == "identifier":
            raise obstacle(module, token, "reads `arguments`")
    yield from _as_one_object(module, parts(listed), fields)
    for use in action_uses(project, facts):
        if project.is_skill_code(use.module):
            yield from _with_one_argument(use, fields)


def _with_one_argument(use: FunctionUse, fields: list[str]) -> Iterator[Edit]:
    module, call, is_call = use
    given = arguments(call)
    if not is_call:
        raise obstacle(module, call, "passes `action` on, to where its calls cannot be changed")
    if not 0 < len(given) <= len(fields) or any(it.type == "spread_element" for it in given):
        raise obstacle(module, call, "calls `action` with other arguments than it declares")
    if len(given) > 1 or not (given[0].type == "object" or module.scopes().source.text(given[0]) == "args"):
        yield from _as_one_object(module, given, fields)


def _as_one_object(module: Module, items: list[Node], fields: list[str]) -> Iterator[Edit]:
    """It only inserts, so that the items may be rewritten too."""
    for item, field in zip(items, fields, strict=False):
        key = "" if module.scopes().source.text(item) == field else f"{field}: "
        if before := "{ " * (item == items[0]) + key:
            yield Edit(module.path, module.locator.span((item.start_byte, item.start_byte)), before)
    yield Edit(module.path, module.locator.span((items[-1].end_byte, items[-1].end_byte)), " }")


def require_text_result(code: SkillCode, facts: ActionFacts) -> None:
    """A dynamic skill's result reaches its caller as text, and a Code Skill's as it is."""
    project, name = Project(code), contract.normalise_name(code.skill.name)
    home = project.modules.get(facts.path)
    scopes, function = home.scopes(), action_function(home, facts)
    returns = (it.parent for it in scopes.source.tokens("return", function))
    own = (it for it in returns if it and scopes.function_at(it.start_byte) == function)
    body = function.child_by_field_name("body") if function else None
    results = map(scopes.follow, (body, *(part for it in own for part in parts(it))))
    if any(it is not None and it.type in ("object", "array") for it in results):
        for _, module in project.spelling(code.skill.name):
            for mention in (it for it in module.mentions if contract.normalise_name(it.name) == name):
                raise Obstacle(
                    "gets its result as JSON text, and would get an object", module.path, mention.span.line
                )


def upgrade_call(code: SkillCode, use: Use, profile: Profile) -> Iterable[Edit]:
    module = modules_of(code).get(use.path)
    node = node_at(module, use.span)
    if node is not None and use.name in profile.rewrites:
        return _rewrite_call(module, node, profile.rewrites[use.name])
    is_by_name = use.name in ("skillName", "executeWithReviewMode") and profile.skill_call != "executePrompt"
    return _call_by_name(module, node, profile.skill_call) if node and is_by_name else ()


def _call_by_name(module: Module, node: Node, method: str) -> Iterator[Edit]:
    """From `agent.any(text, { skillName })` to `agent.method(name, text)`. The node is in that call."""
    source = module.scopes().source
    call = next((it for it in source.ancestors(node) if it.type == "call_expression"), node)
    given = arguments(call)
    key = key_of(source, given[1], "skillName") if len(given) > 1 and given[1].type == "object" else None
    member = source.member_name(parts(call)[0]) if key else None
    is_this_call = member is not None and node in (key, *parts(key), parts(parts(call)[0])[-1])
    if key is None or member is None or not is_this_call or given[0].type == "spread_element":
        raise obstacle(module, node, "does not write `skillName` out in the call")
    if any(source.string(extra) != "none" for extra in given[2:]):
        raise obstacle(module, node, "asks for a review, which has no equivalent")
    options, pair = given[1], key.parent if key.parent and key.parent.type == "pair" else key
    name, value = source.text(value_of(key)), module.scopes().follow(value_of(key))
    if any(source.tokens(word, value) for word in ("null", "undefined")):
        raise obstacle(module, node, "may give no `skillName`, to have the model plan")
    if value_of(key).type in _HAVE_EFFECTS and any(
        source.data.count(it, *given[0].byte_range) for it in (b"(", b"++")
    ):
        raise obstacle(module, node, "computes the name after the text, and the new call would before it")
    changes = [(member[1], method), ((given[0].start_byte,) * 2, f"{name}, ")]
    has_comments = any(
        part.is_extra for part in (*options.children, *(options.parent.children if options.parent else ()))
    )
    if len(parts(options)) == 1 and not has_comments:
        changes.append(((given[0].end_byte, given[-1].end_byte), ""))
    else:
        changes.append((_with_its_comma(source, pair), ""))
        changes += [(_with_its_comma(source, extra), "") for extra in given[2:]]
    yield from (Edit(module.path, module.locator.span(place), text) for place, text in changes)


def _rewrite_call(module: Module, node: Node, rewrite: Rewrite) -> Iterator[Edit]:
    """The node is the method's name."""
    scopes = module.scopes()
    access, source = node.parent, scopes.source
    if access is None or access.type != "member_expression" or (call := call_of(access)) is None:
        raise obstacle(module, node, "does not call the method on the spot")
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
            raise obstacle(module, node, "has no room for the expression that replaces the call")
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
    yield Edit(module.path, module.locator.span(call.byte_range), text)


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


def _with_its_comma(source: Source, item: Node) -> tuple[int, int]:
    """What goes with an item of a list: its comma, and the space that it leaves."""
    start, end = item.byte_range
    if after := re.compile(rb"[ \t]*,\s*").match(source.data, end):
        return start, after.end()
    before = source.data[:start].rstrip()
    is_after_comma = item.prev_sibling is not None and item.prev_sibling.type == ","
    return len(before) - 1 if is_after_comma else start, end
