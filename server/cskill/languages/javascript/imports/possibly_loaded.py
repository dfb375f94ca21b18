"""All that a skill might load, and whether that code seems to define a global. This only spares warnings."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TypeVar

from cskill.base.paths import is_in_package
from cskill.languages.javascript.facts import effects
from cskill.languages.javascript.imports.modules import Modules
from cskill.languages.javascript.syntax.places import as_node_reads
from cskill.languages.javascript.syntax.recent_trees import scopes_of
from cskill.languages.javascript.syntax.source import Source

T = TypeVar("T")


def possibly_loaded(modules: Modules, starts: Iterable[str], *, packages: bool = True) -> list[str]:
    """These files and all that they ask for by a constant name, under any condition."""
    found = list(starts)
    seen = set(found)
    for path in found:
        for target in requested_files(modules, path) if len(seen) < modules.limits.modules else ():
            if target not in seen and (packages or not is_in_package(target)):
                seen.add(target)
                found.append(target)
    return found


def requested_files(modules: Modules, path: str) -> list[str]:
    def constant_specifiers(source: Source) -> list[tuple[str, bool]]:
        return [(text, is_require) for _, text, is_require in effects.specifiers(source) if text]

    requests = _ask(modules, path, "specifiers", constant_specifiers) or ()
    targets = (modules.resolve(path, text, require=is_require) for text, is_require in requests)
    return [target.target for target in targets if target.kind == "file"]


def defines_global(modules: Modules, files: Collection[str], name: str) -> bool:
    """Whether one of the files sets it on the global object, under any name for that object."""
    naming_global = _global_effects(modules, files, name, "global").values()
    if any(found.sets_it for found in naming_global):
        return True
    # Every CommonJS file sets `exports` on something, so that proves nothing.
    if name == "exports" or not any(found.passes_global_on for found in naming_global):
        return False
    return any(found.sets_it_on_something for found in _global_effects(modules, files, name, name).values())


def may_define_global(modules: Modules, files: Collection[str], name: str) -> bool:
    """Also where the name is computed. A package that does so must spell the name somewhere in that file."""
    return defines_global(modules, files, name) or any(
        found.sets_a_computed_name and (found.spells_it or not is_in_package(path))
        for path, found in _global_effects(modules, files, name, "global").items()
    )


def _global_effects(
    modules: Modules, files: Iterable[str], name: str, word: str
) -> dict[str, effects.GlobalEffects]:
    """Of the files that hold `word`."""
    found = {
        path: _ask(modules, path, ("global", name), lambda source: effects.global_effects(source, name))
        for path in files
        if word.encode() in _code(modules, path)
    }
    return {path: answer for path, answer in found.items() if answer}


def _code(modules: Modules, path: str) -> bytes:
    data = modules.snapshot.read(path) if not path.endswith((".json", ".node", ".py")) else None
    return data if isinstance(data, bytes) and len(data) <= modules.limits.file_size else b""


def _ask(modules: Modules, path: str, topic: Hashable, question: Callable[[Source], T]) -> T | None:
    """Parses the file for a question that few checks need, and keeps the answer alone."""

    def answer() -> T | None:
        data = _code(modules, path)
        if not data or b"\0" in data[:8000]:
            return None
        source = scopes_of(as_node_reads(data)).source
        return None if source.is_deeper_than(modules.limits.nesting) else question(source)

    return modules.snapshot.memo(("effects", topic, path, modules.limits), answer)
