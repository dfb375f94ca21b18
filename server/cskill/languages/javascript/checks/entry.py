"""What loading a JavaScript entry would do."""

from cskill.base.text import FILE_START
from cskill.contract import ACTION
from cskill.languages.javascript.checks.following import with_flow
from cskill.languages.javascript.checks.graph import JavaScriptGraph
from cskill.languages.javascript.checks.proof import Proof
from cskill.languages.javascript.facts.summary import FUNCTION, NAMESPACE
from cskill.languages.javascript.imports.linking import Binding, Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.imports.resolution import Resolution
from cskill.languages.loading import Declaration, Fault, Loading

_MAX_ALIASES = 20


def load_entry(modules: Modules, graph: JavaScriptGraph) -> Loading:
    entry = graph.own[0]
    mentions = tuple(mention for module in graph.own for mention in module.mentions)
    loading = Loading(tuple(graph.faults), tuple(graph.modules), mentions=mentions)
    if entry.verdict.format == "other":
        message = "The entry is a symlink to this file, and Node cannot import a file with its extension."
        return loading._replace(faults=(Fault("module-format", message, entry.path, FILE_START),))
    linker = Linker(modules)
    target = Resolution("file", entry.path)
    link = linker.link(target, ACTION)
    # `await import(…)` calls an exported `then`, which can hand over any object.
    if link.state in ("unknown", "circular") or linker.link(target, "then").state == "found":
        return loading
    if link.state == "found":
        return _with_action(loading, modules, linker, link.bindings[0], graph.proof)
    as_commonjs = {
        entry.locator.span(use.place) for use in entry.summary.globals if use.name in ("module", "exports")
    }
    if any(it.path == entry.path and it.span in as_commonjs and not it.is_unproved for it in graph.faults):
        return loading  # It was written as CommonJS, which is the fault to fix.
    loading = loading._replace(declarations=_declarations(entry))
    return loading._replace(action="ambiguous" if link.state == "ambiguous" else "missing")


def _with_action(
    loading: Loading, modules: Modules, linker: Linker, binding: Binding, proof: Proof
) -> Loading:
    loading = loading._replace(action="found")
    for _ in range(_MAX_ALIASES):
        if binding.module.startswith("node:"):
            break
        module = modules.get(binding.module)
        if module.verdict.format == "json" or binding.name == NAMESPACE:
            value = "JSON data" if module.verdict.format == "json" else "a module's namespace"
            return loading._replace(action="not-function", action_value=value)
        if module.verdict.format == "commonjs":
            from cskill.languages.javascript.facts.definitions import COMMONJS_ACTION

            if binding.name != ACTION or module.in_package:
                break
            binding = binding._replace(name=COMMONJS_ACTION)
        definition = module.definition(binding.name)
        if not module.in_package:
            place = (module.path, module.locator.span(definition.place))
            facts = definition.facts and with_flow(modules, module, binding.name, definition.facts)
            loading = loading._replace(action_place=place, facts=facts)
        if definition.value not in (None, FUNCTION):
            # Any code that runs can reach the exports of a CommonJS module.
            is_unproved = module.verdict.format == "commonjs" and not proof.is_all_inert()
            return loading._replace(
                action="not-function", action_value=definition.value or "", is_action_unproved=is_unproved
            )
        alias = definition.alias_of
        if alias is None or alias.request is None:
            break
        if alias.name == NAMESPACE:
            binding = Binding(module.path, NAMESPACE)
            continue
        link = linker.link(modules.targets(module)[alias.request], alias.name)
        if link.state != "found":
            break
        binding = link.bindings[0]
    return loading


def _declarations(entry: Module) -> dict[str, Declaration]:
    from cskill.languages.javascript.facts.definitions import value_of

    scopes = entry.scopes()
    exported: dict[str, tuple[str, ...]] = {}
    for name, export in entry.summary.exports.items():
        if export.request is None:
            exported[export.name] = (*exported.get(export.name, ()), name)
    declarations = {}
    for name, (identifier, *_) in scopes.top_level.items():
        is_candidate = name in exported or name.lower() == ACTION or entry.verdict.format == "commonjs"
        value = value_of(scopes.follow(identifier)) if is_candidate else ""
        # An `action` that is imported or computed was surely meant to be one.
        is_function = value == FUNCTION or (value is None and name == ACTION)
        span = entry.locator.span(identifier.byte_range)
        declarations[name] = Declaration(span, is_function, exported.get(name, ()))
    return declarations
