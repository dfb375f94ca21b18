"""A host drops this skill, or never finds it.

Claude Code, Codex, Gemini CLI, Copilot, OpenCode and `npx skills add` each search their own folders, and all
but Claude Code drop a `SKILL.md` whose front matter they cannot read. It is an error only if every host that
would meet the skill loses it. `skill-hosts` in `cskill.toml` names those hosts; without it, they follow from
where the skill lies.

It is a warning for a plugin's manifest whose `skills` names no folder of skills, and for a skill that has no
`SKILL.md` in a coding agent's folder, unless the project uses AchillesAgentLib.

Fix what the message names. A fix to the front matter is offered only if the hosts then read the file better.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Severity
from cskill.contract.coding_agents import AGENT_DESCRIPTOR
from cskill.files.letter_case import ignores_case
from cskill.languages.loading import Fault
from cskill.rules.helpers.edits import rename_descriptor
from cskill.rules.helpers.hosts import doing, front_matter_findings
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.discovery import host_root_of
from cskill.skills.model import agent_folder


@rule("host-refuses", "error", __doc__, applies_to=every_kind)
def check(context: Context) -> Iterator[Finding]:
    if not context.skill.traits.is_skill_md:
        yield from _for_the_library_alone(context)
        return
    from cskill.agent_skills.manifests import manifest_faults

    yield from map(Finding.of, manifest_faults(context.snapshot, context.skill))
    skill, readings = context.skill, context.readings
    if isinstance(readings, Fault | None):
        return
    is_doubtful = not skill.is_recognised and ignores_case(context.snapshot, skill.folder)
    severity: Severity = "error" if readings.header.is_lost and not is_doubtful else "warning"
    if overlooked := readings.overlooked.items():
        message = " ".join(
            f"{doing(titles, 'never find')} this skill, because {it}." for it, titles in overlooked
        )
        fixes = () if skill.is_recognised else (rename_descriptor(skill),)
        yield Finding(message, fixes=fixes, severity=severity)
    for finding in front_matter_findings(readings, refusals=True):
        yield finding._replace(severity=severity)


def _for_the_library_alone(context: Context) -> Iterator[Finding]:
    snapshot, folder = context.snapshot, context.skill.folder
    root = agent_folder(folder)
    if root is None or not context.runtime.is_any or host_root_of(snapshot, folder):
        return
    package = snapshot.find_upward(folder, "package.json")
    if package and contract.LIBRARY.lower() in (snapshot.text(package) or "").lower():
        return
    within = (it for it in paths.ancestors(folder) if paths.is_within(it, root))
    if not any(snapshot.is_file(paths.join(it, AGENT_DESCRIPTOR)) for it in within):
        yield Finding(
            f"A coding agent loads only folders with a `{AGENT_DESCRIPTOR}`, so it never finds this skill. "
            f"Write one, or move the skill to where {contract.LIBRARY} runs it.",
            severity="warning",
        )
