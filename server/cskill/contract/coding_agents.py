"""The coding agents that load `SKILL.md`, and where each looks for it."""

from typing import NamedTuple

AGENT_DESCRIPTOR = "SKILL.md"


class CodingAgent(NamedTuple):
    title: str
    folders: tuple[str, ...]
    """What it searches, in a project and in the home folder."""
    depth: int
    """How many levels below such a folder a skill's own folder may be."""
    follows_linked_file: bool = True
    skips_hidden: bool = True
    reads_root: bool = True
    """It takes a `SKILL.md` that lies directly in the folder that it searches."""
    keeps_one_of_a_name: bool = True


CODING_AGENTS = {
    "claude": CodingAgent("Claude Code", (".claude/skills",), 1, skips_hidden=False, reads_root=False),
    "codex": CodingAgent(
        "Codex", (".agents/skills",), 6, follows_linked_file=False, keeps_one_of_a_name=False
    ),
    "gemini": CodingAgent("Gemini CLI", (".agents/skills", ".gemini/skills"), 1),
}
"""As recorded from Claude Code 2.1.358, Codex 0.177.3 and Gemini CLI 0.61.0."""
AGENT_FOLDERS = {
    *(folder.partition("/")[0] for host in CODING_AGENTS.values() for folder in host.folders),
    *(".agent", ".codex", ".copilot", ".cursor", ".github", ".kiro", ".opencode", ".windsurf"),
}
"""A `skills` folder in one of these belongs to a coding agent, whether or not cskill knows how it loads."""
