"""A module lies beside a descriptor, and the runtime never loads it.

For a dynamic skill, the recursive runtime runs `<folder>.mjs` or `<folder>.js` in place of asking a model.
Main always asks the model. Where the runtime is not known, this is a hint.

Neither runtime loads a module for an orchestrator, though early commits of the library did, and none reads
a `Module` section. For every kind but Code Skills and `SKILL.md`, a module is reported if it lies beside
the descriptor or is `src/index.mjs` or `.js`, and exports `action`. So is one that a `Module` section names,
or that has the folder's name and a default export.

Make it a Code Skill: rename the descriptor to `cskill.md`, and move the module to `src/index.mjs`. For the
module that the recursive runtime loads, an unsafe fix does both. If the model is to do the work, delete the
module.
"""

import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.languages.known import language_of
from cskill.rules.helpers.misplaced_entry import as_code_skill
from cskill.rules.rule import Finding, rule
from cskill.skills.discovery import skills_in

_SUFFIXES = (".mjs", ".js", ".cjs")


@rule("ignored-module", "warning", __doc__, applies_to=lambda kind: not (kind.has_code or kind.is_skill_md))
def check(context: Context) -> Iterator[Finding]:
    skill, runtime = context.skill, context.runtime
    if not skill.is_recognised or not runtime.reads(skill.descriptor_name):
        return
    if context.side_module:
        if profile := runtime.first_with(lambda profile: not profile.loads_side_modules):
            finding = Finding(
                f"The {profile.name} runtime asks a model, and never loads `{context.side_module}`. "
                f"Make this a Code Skill.",
                severity="hint" if runtime.is_any else None,
            )
            yield as_code_skill(context).with_finding(finding)
        return
    # The commits that loaded an orchestrator's module fit no known version.
    if runtime.doubt or any(
        it.traits.may_load_code for it in skills_in(context.snapshot, skill.folder) if it != skill
    ):
        return
    for name in _would_be_entries(context):
        yield Finding(
            f"The runtime never loads `{name}` for `{skill.descriptor_name}`, so that code does not run. "
            "Make it a Code Skill, or delete it."
        )


def _would_be_entries(context: Context) -> Iterator[str]:
    """Helpers and tests may lie there too, and nobody expects the runtime to load those."""
    snapshot, skill = context.snapshot, context.skill
    words = re.findall(r"[\w./-]*\w", context.descriptor.sections.get("module", ""))
    named = [word.removeprefix("./") for word in words if not word.startswith(("/", "../"))]
    for name in dict.fromkeys((*named, *sorted(snapshot.names(skill.folder)), *contract.JAVASCRIPT_ENTRIES)):
        data = snapshot.read(skill.path(name)) if name.endswith(_SUFFIXES) else None
        if not isinstance(data, bytes) or len(data) > context.settings.limits.file_size:
            continue
        is_default = name.rpartition(".")[0] == skill.name and re.search(rb"(?m)^export default\b", data)
        if name in named or is_default or language_of(name).loader.defines_action(data):
            yield name
