"""Finds what a project's code still does for another version of the library, where no action leads.

A host or a test is given its agent in ways that cannot be followed, so names have to tell what is one.
This only advises.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from tree_sitter import Node

from cskill import contract
from cskill.base.diagnostics import Related
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import AGENT_FIELDS, ANY, Runtime
from cskill.languages.flow import solve
from cskill.languages.interface import SkillCode
from cskill.languages.javascript.facts.callees import Callees
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.facts.value_uses import JavaScriptReader, other_choices
from cskill.languages.javascript.fixes.callers import action_function, calls_through_computed_imports, uses_of
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.fixes.renaming import key_of, keys_named
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.syntax.scopes import is_assigned
from cskill.languages.javascript.syntax.source import FUNCTIONS, Source, arguments, call_of, parameters, parts
from cskill.languages.loading import OPTION_ARGUMENTS, ActionFacts, Use, Value

_CLASSES = [profile.agent_class for profile in ANY.profiles]
_AGENT_NAME = re.compile(rb"(?i)(?<![\w$])(?![\w$]*llm)[\w$]*agent(?![\w$])")
_TEST = re.compile(r"[/\\.]_*(tests?|spec|mocks?)_*[/\\.]")
_FINDS_A_SKILL = (b"executeSkill", b"getSkillRecord", b"findSkillFile", b"skillName")


def left_over(
    code: SkillCode, runtime: Runtime, actions: Sequence[ActionFacts], titles: Mapping[str, str]
) -> Iterator[Use | Related]:
    search = _Search(Project(code), runtime)
    for facts in actions:
        yield from search.calls_of(facts)
    words = (contract.ACTION, "execute", "complete", *contract.LIBRARY_NAMES, *search.telling)
    wanted = re.compile(rb"(?i:agent)|" + "|".join(map(re.escape, words)).encode())
    for module in search.project.matching(wanted):
        yield from search.in_module(module, titles)


class _Search:
    def __init__(self, project: Project, runtime: Runtime) -> None:
        self.project, self._runtime, self._profile = project, runtime, runtime.profiles[0]
        self._gone = runtime.lacks("agent")
        # A plain word, such as `user` or `registry`, may belong to anything.
        self.telling = sorted(it for it in self._gone | runtime.lacks("args") if not it.islower())
        self._one_object = f"takes one object, such as `{{ promptText, {self._profile.agent_field} }}`."
        self._is_own_function = cache(self._defines)
        self._is_own_key = cache(self._has_key)

    def calls_of(self, facts: ActionFacts) -> Iterator[Related]:
        home = self.project.modules.get(facts.path)
        function = action_function(home, facts)
        read = {use.name for use in facts.uses if use.owner == "args"}
        renamed = {"prompt": "promptText", "input": "promptText"}
        renamed |= dict.fromkeys(AGENT_FIELDS, self._profile.agent_field or "")
        for module, call, is_call in uses_of(self.project, home, function) if function else ():
            given, scopes = arguments(call) if is_call else [], module.scopes()
            if function and len(given) > (1 if facts.second_parameter else max(len(parameters(function)), 1)):
                yield _at(module, call, f"A skill's `{contract.ACTION}` {self._one_object}")
            first = scopes.follow(next(iter(given), None))
            for old, new in renamed.items() if first is not None and first.type == "object" else ():
                key = key_of(scopes.source, first, old)
                if key and new in read and old not in read and not key_of(scopes.source, first, new):
                    yield _at(module, key, f"This `{contract.ACTION}` reads `{new}`, and not `{old}`.")

    def in_module(self, module: Module, titles: Mapping[str, str]) -> Iterator[Use | Related]:
        reader = JavaScriptReader(module.scopes(), module.path, module.locator)
        yield from self._imports(module)
        yield from self._options(module, reader)
        yield from self._members(module)
        names_its_class = any(map(module.scopes().source.tokens, _CLASSES))
        for use in solve(reader, (), known=self._agents(module)).uses:
            if use.owner == "agent" and use.name in self._gone:
                is_doubtful = use.name.islower() or self._is_own_function(use.name)
                yield from [use] if names_its_class or not is_doubtful else ()
            elif use.owner in ("record", "descriptor", "result", "answer"):
                yield use
        for _, call, _ in calls_through_computed_imports(module, contract.ACTION):
            if len(arguments(call)) > 1:
                yield _at(module, call, f"A skill's `{contract.ACTION}` {self._one_object}")
        if titles and any(word in module.data for word in _FINDS_A_SKILL):
            yield from self._titles(module, titles)

    def _imports(self, module: Module) -> Iterator[Related]:
        scopes = module.scopes()
        for node, text, _ in specifiers(scopes.source):
            if text and not self._runtime.may_export(text):
                yield _at(module, node, f"The {self._runtime.name} library does not export `{text}`.")
        for name in set(_CLASSES) - {self._profile.agent_class}:
            tokens = [it for it in scopes.source.tokens(name) if "identifier" in it.type]
            for token in tokens[:1]:
                if not (scopes.follow(token) or token).type.startswith(("class", "function")):
                    message = f"`{name}` is gone. Use `{self._profile.agent_class}`, whose options differ."
                    yield _at(module, token, message)

    def _options(self, module: Module, reader: JavaScriptReader) -> Iterator[Use]:
        for (_, method), (owner, index) in OPTION_ARGUMENTS.items():
            for access in self._accesses(module, method):
                call = call_of(access)
                for name, span, value in reader.options(call, index) if call else ():
                    if owner == "agent-option" or value in MODEL_TIERS:
                        yield Use(owner, name, module.path, span, method=method, value=value)

    def _members(self, module: Module) -> Iterator[Use]:
        """Those whose name alone tells whose they are."""
        source = module.scopes().source
        for name in self.telling:
            for access in self._accesses(module, name) if name in self._gone else ():
                if call_of(access) and not self._is_own_function(name):
                    yield Use("agent", name, module.path, module.locator.span(parts(access)[-1].byte_range))
            for token in source.tokens(name) if name not in self._gone else ():
                holder = token.parent or token
                is_read = holder.type in ("object_pattern", "pair_pattern") or (
                    holder in self._accesses(module, name) and not any(other_choices(holder))
                )
                if is_read and self.project.is_skill_code(module) and not self._is_own_key(name):
                    yield Use("args", name, module.path, module.locator.span(token.byte_range))

    def _accesses(self, module: Module, name: str) -> Iterator[Node]:
        """Where a member is read from something that is not visibly the project's own."""
        scopes = module.scopes()
        for token in scopes.source.tokens(name):
            access = token.parent
            if token.type == "property_identifier" and access and access.type == "member_expression":
                is_own = Callees(scopes).function_of(access) or _is_made_here(module, parts(access)[0])
                yield from () if is_own or is_assigned(access) else [access]

    def _agents(self, module: Module) -> Iterator[tuple[Node, Value]]:
        source = module.scopes().source
        for found in _AGENT_NAME.finditer(module.data):
            token = source.root.descendant_for_byte_range(*found.span())
            holder = token.parent if token is not None else None
            if token is None or holder is None:
                continue
            is_new = holder.type == "new_expression" and source.text(token) in _CLASSES
            is_member = holder.type == "member_expression"
            if is_new or (is_member and token.type == "property_identifier"):
                yield holder, Value("agent")
            elif is_member and not _is_made_here(module, token):
                yield token, Value("agent")

    def _titles(self, module: Module, titles: Mapping[str, str]) -> Iterator[Related]:
        source = module.scopes().source
        for found in re.finditer(rb"""(?<=['"`])[^'"`\n]{1,100}(?=['"`])""", module.data):
            name = titles.get(contract.normalise_name(found[0].decode(errors="replace")))
            piece = source.root.descendant_for_byte_range(*found.span()) if name else None
            if piece is not None and piece.type == "string_fragment" and _may_name_a_skill(source, piece):
                message = f"The {self._runtime.name} runtime knows no skill by its title. Write `{name}`."
                yield _at(module, piece, message)

    def _defines(self, name: str) -> bool:
        """A test's stand-in for the agent does not count."""
        for path, module in self.project.spelling(name):
            scopes = module.scopes()
            for token in () if _TEST.search(path[len(self.project.top) :]) else scopes.source.tokens(name):
                holder = token.parent or token
                is_named = holder.type in FUNCTIONS or holder.type in ("pair", "variable_declarator")
                value = holder if holder.type in FUNCTIONS else scopes.follow(parts(holder)[-1])
                if is_named and token == parts(holder)[0] and value is not None and value.type in FUNCTIONS:
                    return True
        return False

    def _has_key(self, name: str) -> bool:
        return any(
            any(keys_named(module.scopes().source, name)) and self.project.is_skill_code(module)
            for _, module in self.project.spelling(name)
        )


def _is_made_here(module: Module, expression: Node) -> bool:
    """An object that is written out, or one of a class that is no agent of the library's."""
    value = module.scopes().follow(expression) or expression
    if value.type != "new_expression":
        return value.type == "object"
    made: Iterable[Node] = parts(value)[:1]
    return not any(module.scopes().source.text(it).endswith((*_CLASSES, "LLMAgent")) for it in made)


def _may_name_a_skill(source: Source, piece: Node) -> bool:
    """A title is also a text to show."""
    _, holder, around, *_ = source.ancestors(piece)
    if holder.type in ("arguments", "pair"):
        return "skill" in source.text(parts(around if holder.type == "arguments" else holder)[0]).lower()
    return holder.type in ("array", "variable_declarator", "ternary_expression", "assignment_pattern")


def _at(module: Module, node: Node, message: str) -> Related:
    return Related(module.path, module.locator.span(node.byte_range), message)
