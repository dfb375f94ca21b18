"""The programs that load `SKILL.md`, and where each looks for it."""

from collections.abc import Iterable
from typing import NamedTuple

AGENT_DESCRIPTOR = "SKILL.md"
INSTALLER = "installer"
_ANY_DEPTH = 1000


class Search(NamedTuple):
    """How a host goes through a folder of skills."""

    depth: int
    """How many levels down a skill's own folder may be."""
    reads_root: bool = True
    """It takes a `SKILL.md` that lies directly in the folder."""
    enters_skills: bool = True
    """It looks for more skills below a `SKILL.md`."""
    skips_hidden: bool = True


class PluginFormat(NamedTuple):
    manifests: tuple[str, ...]
    """From the plugin's top. The first that is there counts. Only those written for this host are listed."""
    search: Search
    """For the plugin's `skills` folder, and each that a manifest lists."""
    marketplace: str | None = None
    """A file whose entries are plugins, even without a manifest."""
    lists_skills: bool = True
    adds_listed: bool = False
    """It searches `skills` besides what is listed, and not instead."""
    needs_dot: bool = True
    """A listed path must start with `./`."""
    may_be_one_skill: bool = True
    """With no `skills` folder and nothing listed, it takes the `SKILL.md` at the top."""


class CodingAgent(NamedTuple):
    title: str
    folders: tuple[str, ...]
    """What it searches, in a project or in the home folder. The first is the usual one."""
    search: Search
    plugins: PluginFormat | None = None
    loads_plugins_in_folder: bool = False
    """A plugin that has a manifest needs no installing if it lies directly in one of its `folders`."""
    enters_hidden_in: tuple[str, ...] = ()
    """The folders in which it skips no hidden folder, though its `search` does."""
    follows_linked_file: bool = True
    keeps_one_of_a_name: bool = True
    reserved_folder: str | None = None
    """It keeps skills of its own below this name, so no skill can have it."""


CODING_AGENTS = {
    "claude": CodingAgent(
        "Claude Code",
        (".claude/skills",),
        Search(1, reads_root=False, skips_hidden=False),
        PluginFormat(
            (".claude-plugin/plugin.json",),
            Search(1, enters_skills=False, skips_hidden=False),
            ".claude-plugin/marketplace.json",
            adds_listed=True,
        ),
        loads_plugins_in_folder=True,
        reserved_folder="synced",
    ),
    "codex": CodingAgent(
        "Codex",
        (".agents/skills", ".codex/skills"),
        Search(6),
        PluginFormat((".codex-plugin/plugin.json",), Search(6), may_be_one_skill=False),
        follows_linked_file=False,
        keeps_one_of_a_name=False,
        reserved_folder=".system",
    ),
    "gemini": CodingAgent(
        "Gemini CLI",
        (".agents/skills", ".gemini/skills"),
        Search(1),
        PluginFormat(("gemini-extension.json",), Search(1), lists_skills=False, may_be_one_skill=False),
    ),
    "copilot": CodingAgent(
        "Copilot",
        (".github/skills", ".claude/skills", ".agents/skills", ".copilot/skills"),
        Search(_ANY_DEPTH, enters_skills=False),
        PluginFormat(
            (".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json"),
            Search(_ANY_DEPTH, enters_skills=False),
            needs_dot=False,
        ),
    ),
    "opencode": CodingAgent(
        "OpenCode",
        (".opencode/skills", ".opencode/skill", ".claude/skills", ".agents/skills"),
        Search(_ANY_DEPTH),
        enters_hidden_in=(".claude/skills", ".agents/skills"),
    ),
    # It copies skills from a repository to the agents, and this is its search of last resort there.
    INSTALLER: CodingAgent("`npx skills add`", (), Search(5, skips_hidden=False)),
}
"""As recorded from Claude Code 2.1.358, Codex 0.177.3, Gemini CLI 0.61.0, Copilot CLI 1.0.102,
OpenCode 1.19.5 and skills 1.5.18."""
AGENT_FOLDERS = {
    *(folder for host in CODING_AGENTS.values() for folder in host.folders),
    *(f"{name}/skills" for name in (".agent", ".cursor", ".kiro", ".windsurf")),
}
"""Each belongs to a coding agent, whether or not cskill knows how that one loads."""


def folders_reaching(hosts: Iterable[str]) -> list[str]:
    """The fewest folders in which these hosts all find a skill. With no agent among them, those for all."""
    left = [CODING_AGENTS[name].folders for name in hosts if name != INSTALLER]
    left = left or [host.folders for host in CODING_AGENTS.values() if host.folders]
    chosen = []
    while left:
        candidates = [folder for folders in left for folder in folders]
        chosen.append(max(candidates, key=candidates.count))
        left = [folders for folders in left if chosen[-1] not in folders]
    return sorted(chosen)
