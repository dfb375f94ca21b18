"""A file in `specs/` does not describe a module.

The library's generator takes every `.md` and `.mds` file there for code, and drops that extension to get
the target: `index.md` gives `src/index`, which is no entry. `cskill generate` passes over such files. Where
the skill has an entry they are probably design notes, and get one hint.

Name a spec after its target, such as `index.mjs.md`, and keep notes outside `specs/`.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("spec-not-code", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    others = [spec for spec in context.specs if not spec.makes_code]
    if context.entry is None:
        for spec in others:
            stem = spec.name.rpartition(".")[0]
            advice = f"Rename it to `{stem}.mjs.md` if it describes a module, or move it out of `specs/`."
            yield Finding(
                f"This spec would generate `{spec.target}`, which Node cannot import. {advice}", spec.path
            )
    elif others:
        spec = others[0]
        message = (
            f"The library's generator takes notes in `specs/` for code, and would write `{spec.target}`."
        )
        yield Finding(message, spec.path, severity="hint")
