"""What code takes from the library itself, and gives to its agent's constructor."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from cskill import contract
from cskill.base.diagnostics import Related
from cskill.contract.runtime import Runtime
from cskill.languages.javascript.facts.callees import Callees
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.leftovers.places import AGENT_CLASSES, at
from cskill.languages.javascript.syntax.scopes import Scopes


def imports(module: Module, runtime: Runtime) -> Iterator[Related]:
    scopes, agent_class = module.scopes(), runtime.profiles[0].agent_class
    requested = [(node, text) for node, text, _ in specifiers(scopes.source) if text]
    for node, text in requested:
        if not runtime.may_export(text):
            yield at(module, node, f"The {runtime.name} library does not export `{text}`.")
    for name in runtime.lacks("export"):
        tokens = (it for it in scopes.source.tokens(name) if _is_the_librarys(scopes, it))
        for token in islice(tokens, 1):
            advice = f" Use `{agent_class}`." * (name in AGENT_CLASSES)
            yield at(module, token, f"The {runtime.name} library has no `{name}`.{advice}")
    reader = JavaScriptReader(scopes, module.path, module.locator)
    ignored = runtime.lacks("constructor")
    for made in (token.parent for name in AGENT_CLASSES for token in scopes.source.tokens(name)):
        for name, span, _ in reader.options(made, 0) if made and made.type == "new_expression" else ():
            if name in ignored:
                ignored.remove(name)  # A test makes many agents, and one place in the file will do.
                yield Related(module.path, span, f"`{agent_class}` ignores the option `{name}`.")


def _is_the_librarys(scopes: Scopes, token: Node) -> bool:
    if "identifier" not in token.type:
        return False
    if scopes.source.text(token) in AGENT_CLASSES:
        return not (scopes.follow(token) or token).type.startswith(("class", "function"))
    imported = Callees(scopes).imported_as(token.parent if token.type == "property_identifier" else token)
    return imported is not None and imported.specifier in contract.LIBRARY_NAMES
