"""Members of the agent, of `args` and of what the agent gives, found by the names around them."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.runtime import Runtime
from cskill.languages.flow import solve
from cskill.languages.javascript.facts.value_uses import JavaScriptReader, other_choices
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.leftovers.places import AGENT_CLASSES, foreign_reads, is_made_here
from cskill.languages.javascript.syntax.objects import keys_named
from cskill.languages.javascript.syntax.source import FUNCTIONS, Source, call_of, is_field, parts
from cskill.languages.loading import Use, Value

_AGENT_NAME = lazy_pattern(rb"(?i)(?<![\w$])(?![\w$]*llm)[\w$]*agent(?![\w$])")


class AgentUses:
    def __init__(self, project: Project, runtime: Runtime) -> None:
        self._project, self._runtime = project, runtime
        self._gone = runtime.lacks("agent")
        self.telling = sorted(it for it in self._gone | runtime.lacks("args") if not it.islower())
        """A plain word, such as `user` or `registry`, may belong to anything."""
        self._is_own_function = cache(self._defines)
        self._is_own_key = cache(self._has_key)

    def in_module(self, module: Module) -> Iterator[Use]:
        source = module.scopes().source
        reader = JavaScriptReader(module.scopes(), module.path, module.locator)
        names_its_class = any(map(source.tokens, AGENT_CLASSES))
        for use in solve(reader, (), known=self._agents(module)).uses:
            if use.owner == "agent" and use.name in self._gone:
                is_doubtful = use.name.islower() or self._is_own_function(use.name)
                yield from [use] if names_its_class or not is_doubtful else ()
            elif use.owner in ("record", "descriptor", "result", "answer"):
                yield use
        for name in self._gone.intersection(self.telling):
            for access in filter(call_of, foreign_reads(module, name)):
                if not self._is_own_function(name):
                    yield Use("agent", name, module.path, reader.span(parts(access)[-1]))
        for name in self._runtime.lacks("args"):
            for token in self._reads(module, name):
                holder = token.parent or token
                is_of_args = name in self.telling or _is_of_args(source, holder)
                if is_of_args and self._project.is_skill_code(module) and not self._is_own_key(name):
                    yield Use("args", name, module.path, reader.span(token))
        calls_skills = source.tokens(self._runtime.profiles[0].skill_call) or source.tokens("skillName")
        for name in self._runtime.lacks("result") - self._runtime.lacks("args") if calls_skills else ():
            if not any(keys_named(source, name)):
                yield from (
                    Use("result", name, module.path, reader.span(it)) for it in self._reads(module, name)
                )

    def _reads(self, module: Module, name: str) -> Iterator[Node]:
        """With no alternative."""
        yield from (parts(it)[-1] for it in foreign_reads(module, name) if not any(other_choices(it)))
        for token in module.scopes().source.tokens(name):
            holder = token.parent or token
            is_key = holder.type == "pair_pattern" and is_field(holder, "key", token)
            yield from [token] if is_key or holder.type == "object_pattern" else ()

    def _agents(self, module: Module) -> Iterator[tuple[Node, Value]]:
        source = module.scopes().source
        for found in _AGENT_NAME.finditer(module.data):
            token = source.root.descendant_for_byte_range(*found.span())
            holder = token.parent if token is not None else None
            if token is None or holder is None:
                continue
            is_new = holder.type == "new_expression" and source.text(token) in AGENT_CLASSES
            is_member = holder.type == "member_expression"
            if is_new or (is_member and token.type == "property_identifier"):
                yield holder, Value("agent")
            elif is_member and not is_made_here(module, token):
                yield token, Value("agent")

    def _defines(self, name: str) -> bool:
        """A test's stand-in for the agent does not count."""
        for _, module in self._project.spelling(name):
            scopes = module.scopes()
            for token in () if self._project.is_test(module.path) else scopes.source.tokens(name):
                holder = token.parent or token
                is_named = holder.type in FUNCTIONS or holder.type in ("pair", "variable_declarator")
                value = holder if holder.type in FUNCTIONS else scopes.follow(parts(holder)[-1])
                if is_named and token == parts(holder)[0] and value is not None and value.type in FUNCTIONS:
                    return True
        return False

    def _has_key(self, name: str) -> bool:
        return any(
            any(keys_named(module.scopes().source, name)) and self._project.is_skill_code(module)
            for _, module in self._project.spelling(name)
        )


def _is_of_args(source: Source, holder: Node) -> bool:
    """For a field with a plain name: by what it is read from, or beside."""
    text = source.text(holder)
    if holder.type == "object_pattern":
        return bool(re.search(r"\b(promptText|llmAgent|attachments)\b", text))
    return text.startswith(("this.", "args."))
