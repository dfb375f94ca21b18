"""A spec depends on a function that no spec describes.

Where a spec has both `Dependencies` and `Main Functions`, each line `- <path> - <function> : <reason>`
pulls that function's bullet from the other spec into the prompt. If it is not found, the model is told
`MISSING`. A bullet's name is its first word verbatim: `- f (a)` defines `f`, but `- f(a)` does not.
Packages and hand-written files are not reported.

Correct the path or the name, or add the bullet.
"""

import os
import re
from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.specs import Dependency, read_spec, resolve_dependency
from cskill.text import LineIndex, did_you_mean


@rule("unresolved-spec-dependency", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for spec in context.specs:
        parsed = read_spec(context.snapshot, spec) if spec.is_code else None
        for dependency in parsed.dependencies if parsed and parsed.is_linked else ():
            if found := _problem(context, dependency):
                message, offset, text = found
                yield Finding(
                    message,
                    spec.path,
                    LineIndex(parsed.text if parsed else "").span(offset, offset + len(text)),
                )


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
