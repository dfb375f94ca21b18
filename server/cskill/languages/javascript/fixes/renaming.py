"""Renames a field or an option together with all that reads or writes it, or not at all."""

from collections.abc import Iterator

from tree_sitter import Node

from cskill.base.diagnostics import Edit
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import AGENT_FIELDS
from cskill.languages.interface import Obstacle, SkillCode
from cskill.languages.javascript.checks.following import function_called
from cskill.languages.javascript.facts.constants import Bound
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.fixes.callers import FunctionUse, action_uses, uses_of
from cskill.languages.javascript.fixes.names import node_at, renamed_uses
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.imports.modules import Module, modules_of
from cskill.languages.javascript.syntax.objects import key_of, keys_named, object_of, value_of
from cskill.languages.javascript.syntax.source import Source, arguments, operator, parts
from cskill.languages.loading import OPTION_ARGUMENTS, ActionFacts, Mention, Use
from cskill.languages.steps import Held, Operand, Passed, Read, Same, Tested

_MODEL_CALLS = [method for owner, method in OPTION_ARGUMENTS if owner == "llm"]


def rename_member(code: SkillCode, use: Use, new: str) -> Iterator[Edit]:
    """A member that is read, or an option of a model call."""
    module = modules_of(code).get(use.path)
    if (node := node_at(module, use.span)) is None:
        return
    if use.owner != "llm-option":
        yield from _renamed(module, node, new)
        return
    options = object_of(module.scopes().source, node)
    yield from _ObjectKey(module, use.name, new, _MODEL_CALLS).edits(options)


def _put_in_a_context(project: Project, name: str) -> Obstacle | None:
    for _, module in project.spelling(name, "context"):
        source = module.scopes().source
        for key in keys_named(source, name):
            if source.text(parts(object_of(source, key).parent)[0]) == "context":
                return obstacle(module, key, f"puts `{name}` in a context, from which `args` gets it")
    return None


def rename_field(code: SkillCode, facts: ActionFacts, old: str, new: str) -> Iterator[Edit]:
    """A field of `args`: each read, and what other code passes to the functions that read it."""
    project = Project(code)
    reads = [use for use in facts.uses if (use.owner, use.name) == ("args", old)]
    for read in reads:
        yield from rename_member(code, read, new)
    for path in {use.path for use in reads}:
        module = project.modules.get(path)
        for token in module.scopes().source.tokens(old):
            holder = module.scopes().source.ancestors(token)[1]
            is_loose = holder.type in ("array", "arguments") and old in AGENT_FIELDS
            if token.type == "string_fragment" and (is_loose or operator(holder) == "in"):
                raise obstacle(module, token, f"also has `{old}` in a string")
    if found := project.shared(("put in a context", old), lambda: _put_in_a_context(project, old)):
        raise found.with_traceback(None)
    for use in action_uses(project, facts):
        if project.is_skill_code(use.module):
            yield from _in_argument(use, 0, old, new)
    for path, export, position, value in facts.entered:
        module = project.modules.get(path)
        function = function_called(module.scopes(), export) if value.owner == "args" else None
        for use in uses_of(project, module, function) if function else ():
            yield from _in_argument(use, int(position), old, new)


def rename_called_skill(code: SkillCode, mention: Mention, name: str) -> Iterator[Edit]:
    module = modules_of(code).get(mention.path)
    node = node_at(module, mention.span)
    holder = module.scopes().source.ancestors(node)[1] if node else None
    if holder and holder.type == "variable_declarator" and module.scopes().references(parts(holder)[0])[1:]:
        raise obstacle(module, holder, "keeps the name in a variable that has other uses")
    yield Edit(mention.path, mention.span, name)


def obstacle(module: Module, node: Node, deed: str) -> Obstacle:
    return Obstacle(deed, module.path, module.locator.span(node.byte_range).line)


def _in_argument(use: FunctionUse, position: int, old: str, new: str) -> Iterator[Edit]:
    module, scopes = use.module, use.module.scopes()
    given = scopes.follow(next(iter(arguments(use.node)[position:]), None)) if use.is_call else None
    is_written_out = given is not None and given.type == "object"
    if given is not None and is_written_out and key_of(scopes.source, given, old):
        callee = scopes.source.text(parts(use.node)[0]).rpartition(".")[2]
        if not key_of(scopes.source, given, new):
            yield from _ObjectKey(module, old, new, [callee], may_lie_over=True).edits(given)
    elif not is_written_out or any(part.type == "spread_element" for part in parts(given)):
        for key in keys_named(scopes.source, old):
            if not _is_in_call_of_a_method(scopes.source, key):
                raise obstacle(module, key, f"may pass a `{old}` of its own")


def _is_in_call_of_a_method(source: Source, key: Node) -> bool:
    """As `prompt` is in `llmAgent.complete({ prompt })`."""
    _, holder, call, *_ = (*(it for it in source.ancestors(key) if it.type != "pair"), None, None)
    is_argument = holder is not None and call is not None and holder.type == "arguments"
    member = source.member_name(parts(call)[0]) if is_argument else None
    return member is not None and member[0] in _MODEL_CALLS


def _renamed(module: Module, node: Node, new: str) -> Iterator[Edit]:
    """A member that is read, a key of a pattern, or a key of an object."""
    scopes = module.scopes()
    if node.type == "string":
        node = parts(node)[0]
    span = module.locator.span(node.byte_range)
    if node.type == "shorthand_property_identifier_pattern" and not scopes.identifiers(new):
        yield Edit(module.path, span, new)
        yield from renamed_uses(module, node, new)
    else:
        is_shorthand = node.type.startswith("shorthand")
        yield Edit(module.path, span, f"{new}: {scopes.source.text(node)}" if is_shorthand else new)


class _ObjectKey:
    """Follows an object to all that reads its key. It may go to no calls but those that are `meant`."""

    def __init__(
        self, module: Module, old: str, new: str, meant: list[str], *, may_lie_over: bool = False
    ) -> None:
        """With `may_lie_over`, the key may replace one that is spread into the object, as in `args`."""
        self._module, self._old, self._new, self._meant = module, old, new, meant
        self._may_lie_over = may_lie_over
        self._scopes = module.scopes()
        self._source = self._scopes.source
        self._reader = JavaScriptReader(self._scopes, module.path, module.locator)
        self._holders: list[Node | Bound] = []

    def edits(self, start: Node) -> Iterator[Edit]:
        self._holders = [start]
        for holder in self._holders:
            node = holder.pattern if isinstance(holder, Bound) else holder
            if node.type == "object":
                yield from self._in_object(node)
            elif node is not holder and self._source.ancestors(node)[2:3] == [self._export_around(node)]:
                raise obstacle(self._module, node, "exports the object")
            yield from self._in_uses(holder, node)

    def _export_around(self, node: Node) -> Node | None:
        return next((it for it in self._source.ancestors(node) if it.type == "export_statement"), None)

    def _hold(self, holder: Node | Bound | None) -> None:
        if holder is not None and holder not in self._holders:
            self._holders.append(holder)

    def _in_object(self, written: Node) -> Iterator[Edit]:
        for name in (self._new, "tier") if self._old == "mode" else (self._new,):
            if other := key_of(self._source, written, name):
                raise obstacle(self._module, other, f"also gives `{name}`")
        if key := key_of(self._source, written, self._old):
            self._require_tier(value_of(key))
            yield from _renamed(self._module, key, self._new)
        for part in parts(written):
            spread = self._scopes.follow(parts(part)[0]) if part.type == "spread_element" else None
            if spread is not None and spread.type == "object":
                self._hold(spread)
            elif spread is not None and not self._may_lie_over and parts(part)[0] not in self._holders:
                raise obstacle(self._module, part, f"adds options that may hold `{self._old}`")

    def _require_tier(self, value: Node) -> None:
        """Any other word would be taken for the name of a model, and fail."""
        tier = self._source.string(self._scopes.follow(value))
        is_doubtful = tier is not None or self._old == "mode"
        if self._meant is _MODEL_CALLS and tier not in MODEL_TIERS and is_doubtful:
            raise obstacle(self._module, value, "gives a value that may not be a tier")

    def _in_uses(self, holder: Node | Bound, node: Node) -> Iterator[Edit]:
        for step in self._reader.steps(holder):
            match step:
                case Same(to, "plainly" | "awaited") | Held(to, None):
                    self._hold(to)
                case Read(self._old, span, to, is_supplied=is_supplied):
                    if is_supplied:
                        self._require_tier(parts(to.parent)[-1])
                    yield from _renamed(self._module, node_at(self._module, span) or node, self._new)
                case Read(name) | Tested(name) if name not in (self._old, self._new):
                    pass
                case Operand(None):
                    pass
                case Passed(call) if self._source.text(parts(call)[0]).rpartition(".")[2] in self._meant:
                    pass
                case Passed(call) if (callee := self._reader.callee(call)) and callee.kind == "shows":
                    pass
                case _:
                    raise obstacle(self._module, node, "also uses the object in another way")
