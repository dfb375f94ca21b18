"""What the searches for leftovers share."""

from collections.abc import Iterator

from tree_sitter import Node

from cskill.base.diagnostics import Related
from cskill.contract.runtime import ANY
from cskill.languages.javascript.facts.callees import Callees
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.syntax.scopes import is_assigned
from cskill.languages.javascript.syntax.source import parts

AGENT_CLASSES = tuple(profile.agent_class for profile in ANY.profiles)


def at(module: Module, node: Node, message: str) -> Related:
    return Related(module.path, module.locator.span(node.byte_range), message)


def foreign_reads(module: Module, name: str) -> Iterator[Node]:
    """Where a member is read from something that is not visibly the project's own."""
    scopes = module.scopes()
    for token in scopes.source.tokens(name):
        access = token.parent
        if token.type == "property_identifier" and access and access.type == "member_expression":
            is_own = Callees(scopes).function_of(access) or is_made_here(module, parts(access)[0])
            yield from () if is_own or is_assigned(access) else [access]


def is_made_here(module: Module, expression: Node) -> bool:
    """An object that is written out, or one of a class that is no agent of the library's."""
    value = module.scopes().follow(expression) or expression
    if value.type != "new_expression":
        return value.type == "object"
    return not module.scopes().source.text(parts(value)[0]).endswith((*AGENT_CLASSES, "LLMAgent"))
