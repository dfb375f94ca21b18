"""The names that a module uses, and that neither it nor Node defines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.languages.javascript.checks.proof import Throw
from cskill.languages.javascript.facts.evaluation import AtLoad
from cskill.languages.javascript.facts.load_time import COMMONJS_GLOBALS, is_in_outer_try
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.syntax.source import Source, operator, operator_on, parts
from cskill.languages.loading import Fault

_OF_OTHER_HOSTS = lazy_pattern(
    r"window|document|self|navigator|location|history|screen|(local|session)Storage|indexedDB|Deno|Bun|define"
    r"|alert|confirm|getComputedStyle|(request|cancel)(AnimationFrame|IdleCallback)|importScripts|postMessage"
    r"|Image|Node|Worker|WebSocket|XMLHttpRequest|ActiveXObject|FileReader\w*|DOMParser|CSS|chrome|jQuery|\$"
    r"|(HTML|SVG)\w*|Element|\w+Observer|(Mouse|Keyboard|Pointer)Event|__\w+__"
)
"""Code that runs in a browser too, or is sent to one, is right to use these."""
_GLOBAL_COMMENT = lazy_pattern(rb"/\*\s*globals?\s(.*?)\*/", re.DOTALL)
_MOST_REPORTED = 200


class Undefined(NamedTuple):
    name: str
    span: Span
    at_load: bool
    is_declared_elsewhere: bool

    def throw(self, path: str) -> Throw:
        what = (
            "is declared in another scope, and is not visible here"
            if self.is_declared_elsewhere
            else "is not defined"
        )
        fault = Fault("undefined-name", f"`{self.name}` {what}", path, self.span, subject=self.name)
        return Throw(fault, global_name=self.name)


def undefined_names(modules: Modules, module: Module) -> tuple[Undefined, ...]:
    """Another module may still put one on the global object."""
    free = module.summary.names.free
    known = modules.node_helper.fact("globals") if free else None
    unknown = [name for name in free if name not in known and name not in COMMONJS_GLOBALS] if known else []
    if not unknown or module.verdict.fault:
        return ()
    path = module.path
    return modules.snapshot.memo(
        ("undefined", path, modules.key), lambda: tuple(_find(modules.get(path), unknown))
    )


def assigns_global(module: Module, name: str) -> bool:
    """Outside strict mode, to assign an undeclared name makes it global."""
    if name not in module.summary.names.free or module.verdict.format != "commonjs":
        return False
    scopes = module.scopes()
    return any(scopes.source.text(node) == name and scopes.scope_of(node) is None for node in scopes.assigned)


def _find(module: Module, names: list[str]) -> Iterator[Undefined]:
    scopes = module.scopes()
    source, is_sloppy = scopes.source, module.verdict.format == "commonjs"
    makes_scopes = (token for word in ("with", "eval") for token in source.tokens(word))
    if is_sloppy and any(token.type in ("with", "identifier") for token in makes_scopes):
        return
    at_load, made_global = AtLoad(scopes), set(scopes.assigned if is_sloppy else ())
    vouched = {
        word
        for match in _GLOBAL_COMMENT.findall(module.data)
        for word in re.findall(r"[\w$]+", match.decode())
    }
    for name in names[:_MOST_REPORTED]:
        nodes = scopes.identifiers(name)
        uses = [node for node in nodes if scopes.scope_of(node) is None and node not in made_global]
        declared = [node for node in nodes if scopes.declaration_of(node) == node]
        # Outside strict mode, a function that is declared in a block is visible around it.
        if is_sloppy and any(node.parent and node.parent.type == "function_declaration" for node in declared):
            continue
        is_probed = name in vouched or any(map(_is_typeof, uses)) or _is_read_from_global(source, name)
        for node in uses[:_MOST_REPORTED]:
            is_reached = node in at_load and name not in vouched
            is_expected = is_probed or _OF_OTHER_HOSTS.fullmatch(name) or is_in_outer_try(node)
            if not _is_typeof(node) and (is_reached or not (is_expected or _is_switched_off(source, node))):
                yield Undefined(name, module.locator.span(node.byte_range), is_reached, bool(declared))


def _is_typeof(node: Node) -> bool:
    return operator_on(node) in ("typeof", "delete")


def _is_switched_off(source: Source, node: Node) -> bool:
    """Compilers show Node a module's exports with `0 && (module.exports = { name })`."""
    conditions = (parts(outer)[0] for outer in source.ancestors(node) if operator(outer) == "&&")
    return any(source.text(condition) in ("0", "false") for condition in conditions)


def _is_read_from_global(source: Source, name: str) -> bool:
    """As in `if (globalThis.name)` or `'name' in globalThis`."""
    for token in source.tokens(name):
        holder = token.parent.parent if token.type == "string_fragment" and token.parent else token.parent
        others = parts(holder) if token.type in ("string_fragment", "property_identifier") else []
        if any(source.text(other) in ("globalThis", "global", "window", "self", "root") for other in others):
            return True
    return False
