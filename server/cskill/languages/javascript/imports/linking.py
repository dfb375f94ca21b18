"""Follows an exported name to its binding, as the language's ResolveExport does, but without recursion."""

from typing import Literal, NamedTuple

from cskill.languages.javascript.facts.summary import NAMESPACE
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.imports.resolution import Resolution


class Binding(NamedTuple):
    module: str
    """A real path or a `node:` name."""
    name: str
    """The variable in an ES module, otherwise the export's name."""


class Link(NamedTuple):
    state: Literal["found", "missing", "ambiguous", "circular", "unknown"]
    """`unknown` also where a re-export on the way is broken, since that is reported in its own place."""
    bindings: tuple[Binding, ...] = ()


_UNKNOWN = Link("unknown")


class Linker:
    """Short-lived: it remembers results without recording what they depend on."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._found: dict[tuple[str, str], Link] = {}

    def link(self, target: Resolution, name: str) -> Link:
        bindings: dict[Binding, None] = {}
        start = (target.target, name)
        pending, visited = [(target, name)], set()
        is_certain, has_dead_end, is_circular, is_straight = True, False, False, True
        while pending:
            target, name = pending.pop()
            key = (target.target, name)
            if key in visited:
                is_circular |= key == start
                continue
            visited.add(key)
            module = self._modules.get(target.target) if target.kind == "file" else None
            if key in self._found:
                bindings.update(dict.fromkeys(self._found[key].bindings))
            elif module is None or module.verdict.format != "module" or module.verdict.fault:
                names = self.names(target)
                is_certain &= names is not None
                if names is not None and name in names:
                    bindings[Binding(*key)] = None
            elif (export := module.summary.exports.get(name)) is None:
                is_certain &= module.summary.is_exact or not _may_export(module, name)
                targets = self._modules.targets(module)
                stars = [(targets[star], name) for star in module.summary.stars if name != "default"]
                is_straight &= len(stars) <= 1
                pending += stars
            elif export.request is None:
                bindings[Binding(module.path, export.name)] = None
            elif export.name == NAMESPACE:
                bindings[Binding(module.path, NAMESPACE)] = None
            else:
                has_dead_end = True  # This doubt matters only if no other module has the name.
                pending.append((self._modules.targets(module)[export.request], export.name))
        if len(bindings) > 1:
            # V8 versions differ on whether two exports of one namespace conflict.
            are_namespaces = all(binding.name == NAMESPACE for binding in bindings)
            return _UNKNOWN if are_namespaces else Link("ambiguous", tuple(bindings))
        if not is_certain:
            return _UNKNOWN
        if bindings:
            link = Link("found", tuple(bindings))
            self._found.update(dict.fromkeys(visited if is_straight else (start,), link))
            return link
        if has_dead_end:
            return Link("circular") if is_circular else _UNKNOWN
        return Link("missing")

    def names(self, target: Resolution) -> set[str] | None:
        """All that a module exports; None if that cannot be told."""
        if target.kind == "builtin":
            names = self._modules.node_helper.fact("builtin", target.target)
            return set(names) if names else None
        if target.kind != "file":
            return None
        module = self._modules.get(target.target)
        if module.verdict.fault:
            return None
        if module.verdict.format == "json":
            return {"default"}
        if module.verdict.format == "commonjs":
            return self._commonjs_names(module)
        return self._module_names(module) if module.verdict.format == "module" else None

    def is_hidden_by_bom(self, target: Resolution, name: str) -> bool:
        """For a name that a CommonJS module lacks."""
        return name in (self._commonjs_names(self._modules.get(target.target), as_saved=False) or ())

    def _module_names(self, module: Module) -> set[str] | None:
        names = set(module.summary.exports)
        pending, visited = [module], {module.path}
        while pending:
            module = pending.pop()
            names.update(module.summary.exports.keys() - {"default"})
            for star in module.summary.stars:
                target = self._modules.targets(module)[star]
                if target.target in visited:
                    continue
                visited.add(target.target)
                other = self._modules.get(target.target) if target.kind == "file" else None
                if other is not None and other.verdict.format == "module":
                    pending.append(other)
                else:
                    names.update((self.names(target) or set()) - {"default"})
        return names

    def _commonjs_names(self, start: Module, *, as_saved: bool = True) -> set[str] | None:
        names: set[str] = set()
        pending, visited = [start], {start.path}
        while pending:
            module = pending.pop()
            # No Node skips the mark in a file that is re-exported.
            sees_bom = (
                as_saved and module.has_bom and not (module is start and self._modules.skips_bom("names"))
            )
            found = module.commonjs_exports_after_bom if sees_bom else module.commonjs_exports
            if found is None or module.verdict.fault:
                return None
            own, reexports = found
            names.update(own)
            for specifier in reexports:
                target = self._modules.resolve(module.path, specifier, require=True)
                if target.kind not in ("file", "builtin"):
                    return None
                if target.kind == "file" and target.target not in visited:
                    visited.add(target.target)
                    other = self._modules.get(target.target)
                    if other.verdict.format in ("other", "unknown"):
                        return None
                    if other.verdict.format == "commonjs":
                        pending.append(other)
        return names


def _may_export(module: Module, name: str) -> bool:
    """For a file that the parser did not wholly understand."""
    data = module.data
    return name.encode("utf-8", "replace") in data or b"*" in data or b"\\u" in data
