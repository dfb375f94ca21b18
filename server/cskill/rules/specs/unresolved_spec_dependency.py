"""A spec depends on a function that no spec describes.

Where a spec has both `Dependencies` and `Main Functions`, each line `- <path> - <function> : <reason>`
pulls that function's bullet from the other spec into the prompt. If it is not found, the model is told
`MISSING`. A bullet's name is its first word verbatim: `- f (a)` defines `f`, but `- f(a)` does not.
Packages and hand-written files are not reported, but a relative path that leads to no file and no spec is.

Correct the path or the name, or add the bullet.
"""

import os
import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.text import LineIndex, did_you_mean
from cskill.rules.rule import Finding, rule
from cskill.skills.specs import Dependency, Spec, SpecText, read_spec, resolve_dependency


@rule("unresolved-spec-dependency", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for spec in context.specs:
        parsed = read_spec(context.snapshot, spec) if spec.makes_code else None
        yield from _vanished(context, spec, parsed) if parsed else ()
        for dependency in parsed.dependencies if parsed and parsed.is_linked else ():
            if found := _problem(context, dependency):
                message, offset, text = found
                yield Finding(
                    message,
                    spec.path,
                    LineIndex(parsed.text if parsed else "").span(offset, offset + len(text)),
                )


def _vanished(context: Context, spec: Spec, parsed: SpecText) -> Iterator[Finding]:
    """Authors write such a path from the module, from the spec, from the skill or from the project."""
    judged = {it.path_offset for it in parsed.dependencies} if parsed.is_linked else set()
    homes = (os.path.dirname(context.skill.path(spec.target)), *paths.ancestors(os.path.dirname(spec.path)))
    for offset, path in parsed.needed_files:
        places = (os.path.normpath(os.path.join(home, path)) for home in homes)
        targets = {context.skill.path(other.target) for other in context.specs}
        if judged.isdisjoint(range(offset - 2, offset + 1)) and not any(
            it in targets or context.snapshot.is_file(it) for it in places
        ):
            message = f"There is no file `{path}`, so the model would be told to import what is gone."
            yield Finding(message, spec.path, LineIndex(parsed.text).span(offset, offset + len(path)))


def _problem(context: Context, dependency: Dependency) -> tuple[str, int, str] | None:
    path, function = dependency.path, dependency.function
    other = resolve_dependency(context.specs, path)
    if other is None:
        if _is_package_or_handwritten(context, path):
            return None
        hint = did_you_mean(path, [spec.target for spec in context.specs])
        return (
            f"No spec describes `{path}`, so the model is told nothing about it.{hint}",
            dependency.path_offset,
            path,
        )
    functions = read_spec(context.snapshot, other).functions
    if function in functions:
        return None
    glued = next((name for name in functions if name.strip("`*").startswith(function)), None)
    hint = (
        f" Its bullet starts with `{glued}`, and the whole first word is the name."
        if glued
        else did_you_mean(function, list(functions))
    )
    return (
        f"`specs/{other.name}` lists no `{function}` under Main Functions.{hint}",
        dependency.function_offset,
        function,
    )


def _is_package_or_handwritten(context: Context, path: str) -> bool:
    name = path.strip("`")
    if not re.search(r"^\.|^(src|specs)/|\.(m?js|cjs|py|mds?)$", name) or name.startswith(contract.LIBRARY):
        return True
    homes = (context.skill.folder, context.skill.path("src"))
    has_spec = resolve_dependency(context.specs, name) is not None
    return not has_spec and any(
        context.snapshot.is_file(os.path.normpath(os.path.join(home, name))) for home in homes
    )
